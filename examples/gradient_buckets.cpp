// Trains the model of gradient_buckets.hpp, with a thread that moves the buckets meanwhile.

#include "gradient_buckets.hpp"

#include <cstdio>

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  const hnbc::Engine engine{MPI_COMM_WORLD, {.progress = hnbc::ProgressBy::thread}};
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  training::Model model{8, 100'000};
  training::Averager averager{engine};
  for (int step = 0; step < 20; ++step) model.step(rank, averager);

  std::size_t wrong = 0;
  for (std::size_t layer = 0; layer < model.weights.size(); ++layer) {
    for (std::size_t at = 0; at < model.weights[layer].size(); ++at) {
      const float best = (training::target(0, layer, at) + training::target(ranks - 1, layer, at)) / 2;
      wrong += std::abs(model.weights[layer][at] - best) < 1e-3F ? 0 : 1;
    }
  }
  std::future<std::size_t> total = hnbc::to_future(hnbc::iallreduce(wrong, std::plus{}, MPI_COMM_WORLD));
  wrong = total.get();
  if (rank == 0) std::printf("%zu weights have not converged\n", wrong);
  MPI_Finalize();
  return wrong == 0 ? 0 : 1;
}
