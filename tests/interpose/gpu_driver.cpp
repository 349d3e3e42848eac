// Stands in for CUDA's driver, and for the answer of an MPI library that may use it.

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int MPIX_Query_cuda_support() { return std::getenv("TEST_CUDA_AWARE") != nullptr ? 1 : 0; }
