// Sums a vector over all ranks, with room to compute while the sum is under way.

#include <algorithm>
#include <cstdio>
#include <functional>
#include <hnbc/hnbc.hpp>
#include <vector>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  hnbc::Engine engine{MPI_COMM_WORLD};
  std::vector<double> local(1000, rank + 1), sum(1000);
  hnbc::Request request = hnbc::iallreduce(local, sum, std::plus{}, MPI_COMM_WORLD);
  while (!request.test()) {
    // Compute here.
  }

  const int expected = ranks * (ranks + 1) / 2;
  const bool right = std::ranges::count(sum, expected) == std::ssize(sum);
  if (rank == 0) std::printf("sum over %d ranks: %g\n", ranks, sum.front());
  MPI_Finalize();
  return right ? 0 : 1;
}
