#include "support/job.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace hnbc::test {
namespace {

/// Counters in a file that all ranks map. They only grow.
struct Board {
  std::atomic<std::uint64_t> arrivals;
  std::atomic<std::uint64_t> objections;
};

Board& map_board() {
  const bool creates = rank_in(MPI_COMM_WORLD) == 0;
  std::array<char, PATH_MAX> path{};
  (std::filesystem::temp_directory_path() / "test-board-XXXXXX").native().copy(path.data(), path.size() - 1);
  int file = creates ? mkstemp(path.data()) : -1;
  MPI_Bcast(path.data(), path.size(), MPI_CHAR, 0, MPI_COMM_WORLD);
  if (!creates) file = open(path.data(), O_RDWR);
  void* memory = ftruncate(file, sizeof(Board)) != 0
                     ? MAP_FAILED
                     : mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) throw std::system_error{errno, std::generic_category(), path.data()};
  close(file);
  MPI_Barrier(MPI_COMM_WORLD);
  if (creates) unlink(path.data());
  return *static_cast<Board*>(memory);
}

Board& board() {
  static Board& mapped = map_board();
  return mapped;
}

}  // namespace

int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

void meet(const std::function<void()>& meanwhile) {
  static const std::uint64_t ranks = size_of(MPI_COMM_WORLD);
  const std::uint64_t complete = (board().arrivals++ / ranks + 1) * ranks;
  for (; board().arrivals < complete; sched_yield()) meanwhile();
}

bool on_all_ranks(bool holds) {
  static std::uint64_t seen = 0;
  if (!holds) ++board().objections;
  meet();
  const std::uint64_t before = std::exchange(seen, board().objections);
  meet();
  return seen == before;
}

void with_late_rank(int late, const std::function<void()>& step) {
  const bool is_late = rank_in(MPI_COMM_WORLD) == late;
  if (!is_late) step();
  meet();
  if (is_late) step();
}

Comm Comm::dup(MPI_Comm parent) {
  Comm made;
  MPI_Comm_dup(parent, &made.comm_);
  return made;
}

Comm Comm::split(int colour, int key) {
  Comm made;
  MPI_Comm_split(MPI_COMM_WORLD, colour, key, &made.comm_);
  return made;
}

}  // namespace hnbc::test
