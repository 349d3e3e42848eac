#include "engine/topology/topology.hpp"

#include <memory>

namespace hnbc::detail {

std::size_t Topology::node_count() const {
  std::size_t count = 0;
  for (std::size_t peer = 0; peer < leaders.size(); ++peer) count += index(leaders[peer]) == peer ? 1 : 0;
  return count;
}

HierarchyPtr Topology::hierarchy_of(std::span<const PeerId> processes) const {
  std::vector<Homes> levels(1 + inner_levels.size());
  for (const PeerId process : processes) {
    levels[0].push_back(index(leaders[index(process)]));
    for (std::size_t inner = 0; inner < inner_levels.size(); ++inner)
      levels[1 + inner].push_back(inner_levels[inner][index(process)]);
  }
  return std::make_shared<const Hierarchy>(levels);
}

}  // namespace hnbc::detail
