// An MPI program that knows nothing of hnbc, for ./check to preload it under. It prints "right" on rank 0.
//
//   program         two collectives, and two more from callbacks in MPI_Finalize
//   program killed  rank 1 kills itself in the middle of a collective

#include <mpi.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <vector>

namespace {

int rank = 0;
int ranks = 0;

void expect(bool holds) {
  if (!holds) MPI_Abort(MPI_COMM_WORLD, 2);
}

int sum_when_deleted(MPI_Comm comm, int /*key*/, void* /*value*/, void* /*state*/) {
  int sum = 1;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  expect(sum == ranks);
  return MPI_Barrier(comm);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_when_deleted, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  MPI_Comm_free_keyval(&key);

  std::vector<int> items(2 << 20, 1);
  const int count = static_cast<int>(items.size());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, items.data(), count, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  if (argc > 1 && argv[1] == std::string_view{"killed"} && rank == 1) std::raise(SIGKILL);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  expect(std::ranges::count(items, ranks) == count);

  std::ranges::fill(items, rank);
  MPI_Bcast(items.data(), count, MPI_INT, ranks - 1, MPI_COMM_WORLD);
  expect(std::ranges::count(items, ranks - 1) == count);
  MPI_Finalize();
  if (rank == 0) std::puts("right");
}
