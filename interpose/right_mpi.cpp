#include "interpose/right_mpi.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "engine/library/mpi_name.hpp"
#include "interpose/shared_objects.hpp"

namespace hnbc::interpose {
namespace {

using detail::MpiName;

/// Empty if it is no MPI library and depends on none.
MpiName mpi_of(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return MpiName{""};
  // MPI_MAX_LIBRARY_VERSION_STRING differs between them, and is 8192 in MPICH.
  std::vector<char> description(1 << 16);
  int length = 0;
  if (void* function = dlsym(library, "PMPI_Get_library_version"))
    reinterpret_cast<int (*)(char*, int*)>(function)(description.data(), &length);
  dlclose(library);
  return MpiName{description.data()};
}

}  // namespace

// The drop-in brings its own MPI library along, so under another both are loaded.
void stop_under_wrong_mpi() noexcept {
  for (const std::string& path : shared_objects_called("libmpi")) {
    const MpiName loaded = mpi_of(path);
    if (loaded.fits(MpiName::built_for())) continue;
    std::fprintf(stderr,
                 "hnbc: this libhnbc_mpi.so is built for %s, but the program uses %s. Build hnbc with that "
                 "library's -DMPI_CXX_COMPILER, or run without the preload.\n",
                 MpiName::built_for().text().c_str(), loaded.text().c_str());
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace hnbc::interpose
