// Collectives that nothing waits for: one starts the next, and one cleans up after itself.

#include <cstdio>
#include <functional>
#include <hnbc/hnbc.hpp>
#include <optional>
#include <vector>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  hnbc::Engine engine{MPI_COMM_WORLD};

  const auto lengths = hnbc::owned(std::vector<int>(ranks));
  hnbc::iallreduce(rank + 1, hnbc::max, MPI_COMM_WORLD)
      .on_complete([=](const std::optional<hnbc::Error>& error, int longest) {
        if (error) return void(std::puts(error->what()));
        hnbc::iallgather(hnbc::owned(std::vector{longest}), lengths, MPI_COMM_WORLD).detach();
      });
  while (engine.poll().pending) {
    // Run the host's other tasks here.
  }

  const bool right = *lengths == std::vector<int>(ranks, ranks);
  if (rank == 0) std::printf("every rank has %d\n", lengths->back());
  MPI_Finalize();
  return right ? 0 : 1;
}
