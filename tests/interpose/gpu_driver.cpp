// Stands in for the GPU libraries of NVIDIA and AMD, and for the answer of an MPI library that may use them.

#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int MPIX_Query_cuda_support() { return std::getenv("TEST_CUDA_AWARE") != nullptr ? 1 : 0; }
extern "C" int MPIX_Query_rocm_support() { return 1; }
// NOLINTEND(readability-identifier-naming)
