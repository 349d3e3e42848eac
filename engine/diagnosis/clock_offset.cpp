#include "engine/diagnosis/clock_offset.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "engine/library/together.hpp"

namespace hnbc::detail {
namespace {

constexpr int clock_round_trips = 16;
constexpr int clock_tag = 2;  ///< neither a head's nor a body's

std::int64_t steady_nanoseconds() {
  return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

void send_time(std::size_t to, MPI_Comm comm) {
  const std::int64_t now = steady_nanoseconds();
  check_mpi(PMPI_Send(&now, 1, MPI_INT64_T, static_cast<int>(to), clock_tag, comm), "MPI_Send");
}

std::int64_t receive_time(std::size_t from, MPI_Comm comm) {
  std::int64_t time = 0;
  check_mpi(PMPI_Recv(&time, 1, MPI_INT64_T, static_cast<int>(from), clock_tag, comm, MPI_STATUS_IGNORE),
            "MPI_Recv");
  return time;
}

/// Rank 0 reads its clock between this rank's two readings, so each round trip bounds the offset from both
/// sides.
std::int64_t ask_first_rank(MPI_Comm comm) {
  std::int64_t least = std::numeric_limits<std::int64_t>::min();
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  for (int trip = 0; trip < clock_round_trips; ++trip) {
    const std::int64_t before = steady_nanoseconds();
    send_time(0, comm);
    const std::int64_t theirs = receive_time(0, comm);
    least = std::max(least, theirs - steady_nanoseconds());
    most = std::min(most, theirs - before);
  }
  return least <= 0 && most >= 0 ? 0 : least + (most - least) / 2;
}

}  // namespace

std::chrono::nanoseconds clock_offset(MPI_Comm comm, const Topology& topology) {
  const std::size_t self = rank_in(comm);
  std::int64_t offset = 0;
  for (std::size_t leader = 1; leader < topology.leaders.size(); ++leader) {
    if (index(topology.leaders[leader]) != leader) continue;
    if (self == leader) offset = ask_first_rank(comm);
    for (int trip = 0; self == 0 && trip < clock_round_trips; ++trip) {
      receive_time(leader, comm);
      send_time(leader, comm);
    }
  }
  return std::chrono::nanoseconds{gather_all(comm, &offset)[index(topology.leaders[self])]};
}

}  // namespace hnbc::detail
