#pragma once

#include <cstddef>
#include <cstdint>

namespace hnbc::detail {

/// MPI's collectives. The non-blocking and the persistent form of one share its value.
enum class Collective : std::uint8_t {
  barrier,
  bcast,
  reduce,
  allreduce,
  reduce_scatter,
  reduce_scatter_block,
  scan,
  exscan,
  gather,
  gatherv,
  scatter,
  scatterv,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  alltoallw,
  neighbor_allgather,
  neighbor_allgatherv,
  neighbor_alltoall,
  neighbor_alltoallv,
  neighbor_alltoallw,
};

inline constexpr std::size_t collective_count = static_cast<std::size_t>(Collective::neighbor_alltoallw) + 1;

/// Stands for a user's schedule, which is none of MPI's.
inline constexpr auto custom_collective = static_cast<Collective>(collective_count);

}  // namespace hnbc::detail
