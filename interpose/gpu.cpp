#include "interpose/gpu.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "interpose/shared_objects.hpp"

namespace hnbc::interpose {
namespace {

/// A sign of GPU support: a library that is loaded and, unless that says it all, the MPI library's word.
struct Sign {
  const char* library;
  const char* query = nullptr;
};

// Open MPI 4 answers for how it was built, on a host without a driver too.
constexpr std::array<Sign, 7> signs{{{"libcuda.so", "MPIX_Query_cuda_support"},
                                     {"libamdhip64.so", "MPIX_Query_rocm_support"},
                                     {"libamdhip64.so", "MPIX_Query_hip_support"},
                                     {"libze_loader.so", "MPIX_Query_ze_support"},
                                     // UCX's GPU transports, and Cray MPICH's.
                                     {"libuct_cuda.so"},
                                     {"libuct_rocm.so"},
                                     {"libmpi_gtl_"}}};

bool is_there(const Sign& sign) {
  if (shared_objects_called(sign.library).empty()) return false;
  if (sign.query == nullptr) return true;
  void* query = dlsym(RTLD_DEFAULT, sign.query);
  return query != nullptr && reinterpret_cast<int (*)()>(query)() != 0;
}

}  // namespace

bool mpi_takes_gpu_memory() { return std::ranges::any_of(signs, is_there); }

}  // namespace hnbc::interpose
