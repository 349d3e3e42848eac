// The two kernels of the model in gradient_buckets.hpp.

#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace training {

/// CUDA loads a kernel at its first launch, and may then wait for all streams. That is better done early.
cudaError_t load_kernels();

void backward_on(cudaStream_t stream, float* gradient, const float* weights, std::size_t width,
                 float first_target);
void descend_on(cudaStream_t stream, float* weights, const float* gradient, std::size_t width);

}  // namespace training
