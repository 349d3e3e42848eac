#include "inspection/seating.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "inspection/words.hpp"

namespace hnbc::inspection {
namespace {

/// Numbers the names in the order in which they appear.
template <class Name>
Homes numbered(const std::vector<Name>& names) {
  std::map<Name, std::uint32_t> numbers;
  Homes homes;
  for (const Name& name : names) homes.push_back(numbers.try_emplace(name, numbers.size()).first->second);
  return homes;
}

/// Cuts each domain's row of ranks into near-equal parts.
Homes divided(const Homes& outer, std::uint64_t parts) {
  std::vector<std::uint32_t> members(outer.size());
  for (const std::uint32_t home : outer) ++members[home];
  std::vector<std::uint32_t> seen(outer.size());
  std::vector<std::uint64_t> names;
  for (const std::uint32_t home : outer) names.push_back(home * parts + seen[home]++ * parts / members[home]);
  return numbered(names);
}

Homes nodes_of(const Cluster& cluster) {
  Homes nodes(cluster.ranks);
  if (cluster.node_list.empty() && !cluster.round_robin) return divided(nodes, cluster.nodes);
  for (std::uint32_t rank = 0; rank < cluster.ranks; ++rank)
    nodes[rank] =
        cluster.node_list.empty() ? rank % cluster.nodes : cluster.node_list[rank % cluster.node_list.size()];
  return numbered(nodes);
}

}  // namespace

std::string noun_for(Level level) { return std::array{"node", "socket", "cache", "rank"}[index(level)]; }

Seating::Seating(const Cluster& cluster) {
  check_range("--ranks", cluster.ranks, 1, most_ranks);
  check_range("--nodes", cluster.nodes, 1, cluster.ranks, "each node needs a rank");
  check_range("--sockets", cluster.sockets, 1, most_ranks);
  check_range("--caches", cluster.caches, 1, most_ranks);
  auto& [nodes, sockets, caches, ranks] = homes_;
  nodes = nodes_of(cluster);
  sockets = divided(nodes, cluster.sockets);
  caches = divided(sockets, cluster.caches);
  ranks.resize(cluster.ranks);
  std::iota(ranks.begin(), ranks.end(), 0);
  for (std::size_t level = 0; level < homes_.size(); ++level) {
    counts_[level] = std::ranges::max(homes_[level]) + 1;
    if (counts_[level] > (level == 0 ? 1 : counts_[level - 1])) levels_.push_back(static_cast<Level>(level));
  }
}

Level Seating::level_between(Rank a, Rank b) const {
  for (const Level level : levels_) {
    if (homes(level)[index(a)] != homes(level)[index(b)]) return level;
  }
  return Level::rank;
}

HierarchyPtr Seating::hierarchy() const {
  return std::make_shared<const Hierarchy>(std::span{homes_}.first(index(Level::rank)));
}

std::string Seating::way_of(Level level) const {
  if (level != Level::rank) return "between " + noun_for(level) + 's';
  return levels_.size() < 2 ? "within the node" : "within " + noun_for(levels_[levels_.size() - 2]) + 's';
}

}  // namespace hnbc::inspection
