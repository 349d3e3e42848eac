#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/topology/cores.hpp"
#include "engine/transport/link.hpp"
#include "schedules/hierarchy.hpp"

namespace hnbc::detail {

/// How an engine's processes stand to each other. All of them hold the same.
struct Topology {
  /// For each process, the first of its node. A node here is a set of processes that all map each
  /// other's arenas: those of one host, less any that HNBC_NODES or a refusal sets apart.
  std::vector<PeerId> leaders;
  Cores cores = Cores::own;  ///< shared if they are on any host
  int refusal = 0;           ///< an errno that kept processes of one host from sharing memory
  /// From the outermost in, each process's socket, NUMA node and cache within its node.
  std::vector<Homes> inner_levels{};

  [[nodiscard]] std::size_t node_count() const;
  /// That of a communicator, given its processes by rank.
  [[nodiscard]] HierarchyPtr hierarchy_of(std::span<const PeerId> processes) const;
};

}  // namespace hnbc::detail
