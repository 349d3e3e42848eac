// There are just two kernels, which choose their types at run time, so that both are loaded before any
// stream is held: loading one later may wait for all of the device's work.

#include "device/kernel_bodies.hpp"

namespace {

__device__ hnbc::detail::ThreadShare own_share() {
  return {std::size_t{blockIdx.x} * blockDim.x + threadIdx.x, std::size_t{gridDim.x} * blockDim.x};
}

}  // namespace

extern "C" __global__ void hnbc_fold(const __grid_constant__ hnbc::detail::DeviceFold fold) {
  fold_share(fold, own_share());
}

extern "C" __global__ void hnbc_copy(const __grid_constant__ hnbc::detail::DeviceCopy copy) {
  copy_share(copy.runs[blockIdx.y], own_share());
}
