#include "interpose/gpu.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "device/gpu.hpp"
#include "interpose/shared_objects.hpp"

namespace hnbc::interpose {
namespace {

enum class Vendor : bool { nvidia, other };

/// A sign of GPU support: a library that is loaded and, unless that says it all, the MPI library's word.
struct Sign {
  Vendor vendor;
  const char* library;
  const char* query = nullptr;
};

// Open MPI 4 answers for how it was built, on a host without a driver too.
constexpr std::array<Sign, 9> signs{{{Vendor::nvidia, "libcuda.so", "MPIX_Query_cuda_support"},
                                     {Vendor::other, "libamdhip64.so", "MPIX_Query_rocm_support"},
                                     {Vendor::other, "libamdhip64.so", "MPIX_Query_hip_support"},
                                     {Vendor::other, "libze_loader.so", "MPIX_Query_ze_support"},
                                     // UCX's GPU transports, and Cray MPICH's.
                                     {Vendor::nvidia, "libuct_cuda.so"},
                                     {Vendor::other, "libuct_rocm.so"},
                                     {Vendor::nvidia, "libmpi_gtl_cuda"},
                                     {Vendor::other, "libmpi_gtl_hsa"},
                                     {Vendor::other, "libmpi_gtl_ze"}}};

bool is_there(const Sign& sign) {
  if (shared_objects_called(sign.library).empty()) return false;
  if (sign.query == nullptr) return true;
  void* query = dlsym(RTLD_DEFAULT, sign.query);
  return query != nullptr && reinterpret_cast<int (*)()>(query)() != 0;
}

}  // namespace

bool mpi_takes_memory_that_hnbc_cannot() {
  return std::ranges::any_of(signs, [](const Sign& sign) {
    return (sign.vendor == Vendor::other || !detail::GpuDriver::is_built_in()) && is_there(sign);
  });
}

}  // namespace hnbc::interpose
