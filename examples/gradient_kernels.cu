#include "gradient_kernels.hpp"

namespace training {
namespace {

constexpr unsigned threads = 256;

unsigned blocks_for(std::size_t width) { return static_cast<unsigned>((width + threads - 1) / threads); }

__global__ void backward(float* gradient, const float* weights, std::size_t width, float first_target) {
  const std::size_t at = std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (at < width) gradient[at] = weights[at] - (first_target + static_cast<float>(at % 8));
}

__global__ void descend(float* weights, const float* gradient, std::size_t width) {
  const std::size_t at = std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (at < width) weights[at] -= 0.5F * gradient[at];
}

}  // namespace

cudaError_t load_kernels() {
  cudaFuncAttributes unused;
  const cudaError_t error = cudaFuncGetAttributes(&unused, backward);
  return error != cudaSuccess ? error : cudaFuncGetAttributes(&unused, descend);
}

void backward_on(cudaStream_t stream, float* gradient, const float* weights, std::size_t width,
                 float first_target) {
  backward<<<blocks_for(width), threads, 0, stream>>>(gradient, weights, width, first_target);
}

void descend_on(cudaStream_t stream, float* weights, const float* gradient, std::size_t width) {
  descend<<<blocks_for(width), threads, 0, stream>>>(weights, gradient, width);
}

}  // namespace training
