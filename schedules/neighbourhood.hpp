#pragma once

#include <optional>
#include <vector>

#include "schedules/region.hpp"

namespace hnbc::detail {

/// One rank's edges in a process topology, by slot. An empty slot is MPI_PROC_NULL.
///
/// In a graph, the kth edge from one rank to another ends in the kth slot that names the sender. In a grid,
/// receive slot s gets the neighbour's send slot s xor 1, even where both ways lead to the same rank.
struct Neighbourhood {
  std::vector<std::optional<Rank>> sources;
  std::vector<std::optional<Rank>> destinations;
  bool cartesian = false;
};

}  // namespace hnbc::detail
