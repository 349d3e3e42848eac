#include "interpose/symbols.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "interpose/right_mpi.hpp"

namespace hnbc::interpose {
namespace {

/// Behind the MPI library no call would come here, and nothing else would say so.
[[gnu::constructor]] void check_link_order() {
  if (dlsym(RTLD_NEXT, "PMPI_Init") != nullptr) return;
  std::fputs(
      "hnbc: libhnbc_mpi.so serves nothing, because it is loaded after the MPI library; link it first\n",
      stderr);
}

}  // namespace

void* next_definition(const char* symbol) noexcept {
  if (void* found = dlsym(RTLD_NEXT, symbol)) return found;
  stop_under_wrong_mpi();
  std::fprintf(stderr, "hnbc: no library after libhnbc_mpi.so defines %s\n", symbol);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace hnbc::interpose
