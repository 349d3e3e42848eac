// Trains the model of gradient_buckets.hpp on a GPU. Each layer has a stream, on which its gradient is
// computed, averaged over the ranks and applied. The host waits only at the end of a step.

#include <cstdio>
#include <span>

#include "gradient_buckets.hpp"
#include "gradient_kernels.hpp"

namespace {

constexpr std::size_t width = 100'000;

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

struct Layer {
  Layer() {
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (float** vector : {&weights, &gradient})
      check(cudaMalloc(reinterpret_cast<void**>(vector), width * sizeof(float)));
    check(cudaMemsetAsync(weights, 0, width * sizeof(float), stream));
  }
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  ~Layer() {
    for (float* vector : {weights, gradient}) cudaFree(vector);
    cudaStreamDestroy(stream);
  }

  cudaStream_t stream = nullptr;
  float* weights = nullptr;
  float* gradient = nullptr;
};

void step(std::span<Layer> layers, int rank) {
  std::vector<hnbc::Request> requests;
  for (std::size_t number = layers.size(); number-- > 0;) {
    const Layer& layer = layers[number];
    training::backward_on(layer.stream, layer.gradient, layer.weights, width,
                          training::target(rank, number, 0));
    requests.push_back(hnbc::iallreduce(hnbc::in_place, std::span{layer.gradient, width}, hnbc::average,
                                        MPI_COMM_WORLD, {.stream = layer.stream}));
    training::descend_on(layer.stream, layer.weights, layer.gradient, width);
  }
  check(cudaGetLastError());
  // A stream goes on after a failure too, so only the requests can tell of one.
  hnbc::wait_all(requests);
}

/// Gives the number of weights that have not converged.
std::size_t train(int rank, int ranks) {
  int gpus = 0;
  check(cudaGetDeviceCount(&gpus));
  check(cudaSetDevice(rank % gpus));
  check(training::load_kernels());
  std::vector<Layer> layers(4);
  for (int steps = 0; steps < 20; ++steps) step(layers, rank);

  check(cudaDeviceSynchronize());
  std::size_t wrong = 0;
  training::Bucket weights(width);
  for (std::size_t number = 0; number < layers.size(); ++number) {
    check(cudaMemcpy(weights.data(), layers[number].weights, width * sizeof(float), cudaMemcpyDeviceToHost));
    for (std::size_t at = 0; at < width; ++at) {
      const float best = (training::target(0, number, at) + training::target(ranks - 1, number, at)) / 2;
      wrong += std::abs(weights[at] - best) < 1e-3F ? 0 : 1;
    }
  }
  return wrong;
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  const hnbc::Engine engine{MPI_COMM_WORLD, {.progress = hnbc::ProgressBy::thread}};
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const std::size_t wrong = hnbc::iallreduce(train(rank, ranks), std::plus{}, MPI_COMM_WORLD).get();
  if (rank == 0) std::printf("%zu weights have not converged\n", wrong);
  MPI_Finalize();
  return wrong == 0 ? 0 : 1;
}
