#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "schedules/region.hpp"

namespace hnbc::detail {

/// By rank, a name for what it runs in at one level of the machine. A name counts only within the level
/// above, so every node may have a socket 0.
using Homes = std::vector<std::uint32_t>;

/// A node, socket, cache or the like with its ranks. Level 0 has the nodes, and the last one single ranks.
struct Domain {
  std::uint32_t level = 0;
  std::uint32_t number = 0;
};

/// Picks the leader of every domain. A domain's leader also leads the domains within it that it is in.
struct Lead {
  std::uint32_t rail = 0;      ///< as this counts up, the members take turns
  std::optional<Rank> root{};  ///< leads all domains that it is in
};

class Hierarchy;
using HierarchyPtr = std::shared_ptr<const Hierarchy>;

/// How the ranks of a communicator are grouped, to any depth. It lines them up domain by domain, each in the
/// order of its lowest rank, so that a domain is a run of *positions*.
class Hierarchy {
 public:
  /// No rank folds more of its node's ranks than this at one level, so a larger group is cut up.
  static constexpr std::uint32_t widest_group = 32;

  /// From the nodes inwards. A level within the nodes vanishes if it groups nothing anew.
  explicit Hierarchy(std::span<const Homes> levels);

  [[nodiscard]] std::uint32_t size() const { return ranks_.size(); }
  [[nodiscard]] std::uint32_t nodes() const { return levels_.front().starts.size() - 1; }
  [[nodiscard]] std::uint32_t largest_node() const { return largest_node_; }
  /// How many of the machine's levels set some ranks apart from others, and keep some together.
  [[nodiscard]] std::uint32_t depth() const { return depth_; }
  /// Into how many parts a long vector is cut, so that every member of a node looks after some.
  [[nodiscard]] std::uint32_t rails() const { return std::min(largest_node_, widest_group); }

  /// Whether every rank's position is its rank.
  [[nodiscard]] bool consecutive() const { return !in_runs_; }
  /// The hierarchy that results if every domain is cut into its runs of consecutive ranks.
  [[nodiscard]] friend const HierarchyPtr& in_runs(const HierarchyPtr& whole) {
    return whole->consecutive() ? whole : whole->in_runs_;
  }

  [[nodiscard]] Rank rank_at(std::uint32_t position) const { return ranks_[position]; }
  [[nodiscard]] std::uint32_t position_of(Rank rank) const { return positions_[index(rank)]; }

  [[nodiscard]] std::uint32_t last_level() const { return levels_.size() - 1; }
  [[nodiscard]] Domain domain_of(Rank rank, std::uint32_t level) const;
  [[nodiscard]] std::uint32_t node_of(Rank rank) const { return domain_of(rank, 0).number; }
  [[nodiscard]] Blocks positions(Domain domain) const { return span_of(domain.level, {domain.number, 1}); }
  [[nodiscard]] Blocks positions_of_nodes(Blocks numbers) const { return span_of(0, numbers); }
  /// The numbers of the domains at the next level that make up this one.
  [[nodiscard]] Blocks parts(Domain domain) const;
  [[nodiscard]] Rank leader(Domain domain, const Lead& lead) const;

 private:
  struct Level {
    std::vector<std::uint32_t> starts;         ///< each domain's first position, then the end
    std::vector<std::uint32_t> first_parts{};  ///< likewise, its first domain at the next level
    std::uint32_t most_parts = 1;
  };

  void line_up(std::span<const Homes> levels);
  void cut_wide_groups();
  void link_levels();
  [[nodiscard]] std::uint32_t turn(std::uint32_t level, std::uint32_t rail) const;
  [[nodiscard]] Blocks span_of(std::uint32_t level, Blocks numbers) const {
    const std::vector<std::uint32_t>& starts = levels_[level].starts;
    return {starts[numbers.first], starts[numbers.end()] - starts[numbers.first]};
  }

  std::vector<Rank> ranks_;               ///< by position
  std::vector<std::uint32_t> positions_;  ///< by rank
  std::vector<Level> levels_;
  std::uint32_t depth_ = 0;
  std::uint32_t largest_node_ = 0;
  HierarchyPtr in_runs_;
};

}  // namespace hnbc::detail
