// Times hnbc::iallreduce and MPI_Iallreduce in turn, checks every result, and prints a table.

#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <hnbc/hnbc.hpp>
#include <string>
#include <vector>

#include "../tools/race.hpp"

namespace {

struct Size {
  const char* label;
  std::size_t bytes;
};
constexpr std::array sizes{Size{"8 B", 8},           Size{"1 KiB", 1 << 10}, Size{"8 KiB", 8 << 10},
                           Size{"64 KiB", 64 << 10}, Size{"1 MiB", 1 << 20}, Size{"16 MiB", 16 << 20}};

// Rounds are short and end by the clock, since an MPI call can take milliseconds where ranks share a core.
constexpr int most_calls_per_round = 16;
constexpr double seconds_per_size = 0.4;

/// Collective, so that all ranks stop after the same round.
bool is_past(double deadline) {
  return hnbc::iallreduce(MPI_Wtime() - deadline, hnbc::max, MPI_COMM_WORLD).get() > 0;
}

struct Microseconds {
  double hnbc;
  double mpi;
};

Microseconds time_sums(std::size_t bytes, int rank, int ranks) {
  const auto count = static_cast<int>(bytes / sizeof(double));
  std::vector<double> in(count), out(count);
  const auto with_hnbc = [&] { hnbc::iallreduce(in, out, std::plus{}, MPI_COMM_WORLD).wait(); };
  const auto with_mpi = [&] {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(in.data(), out.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  };
  const int sum_of_ranks = ranks * (ranks - 1) / 2;

  hnbc::tools::Race race{{
      .contenders = {{"hnbc::iallreduce", with_hnbc}, {"MPI_Iallreduce", with_mpi}},
      .prepare = [&](int call) { std::ranges::fill(in, call + rank); },
      .check = [&](int call) { return std::ranges::count(out, ranks * call + sum_of_ranks) == count; },
      .calls_per_round = std::min(hnbc::tools::calls_for(bytes), most_calls_per_round),
  }};
  const double deadline = MPI_Wtime() + seconds_per_size;
  do {
    race.run_round();
  } while (!is_past(deadline));
  return {race.median(0) * 1e6, race.median(1) * 1e6};
}

/// The start of the library's long description, such as "Open MPI v4.1.4".
std::string mpi_name() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::string name{text.data()};
  std::ranges::replace(name, '\t', ' ');
  return name.substr(0, name.find_first_of(",\n"));
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  hnbc::Engine engine{MPI_COMM_WORLD};

  if (rank == 0) {
    std::printf("Sum of doubles on %d ranks, against %s\n", ranks, mpi_name().c_str());
    std::printf("One call and its wait: the median of the slowest rank's time\n\n");
    std::printf("%8s %19s %19s %10s\n", "size", "hnbc::iallreduce", "MPI_Iallreduce", "speed-up");
  }
  for (const Size& size : sizes) {
    const Microseconds time = time_sums(size.bytes, rank, ranks);
    if (rank != 0) continue;
    std::printf("%8s %16.2f us %16.2f us %9.1fx\n", size.label, time.hnbc, time.mpi, time.mpi / time.hnbc);
  }
  if (rank == 0) std::printf("\nEvery result was checked, and is right.\n");
  MPI_Finalize();
}
