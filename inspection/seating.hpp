#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "inspection/inspection.hpp"
#include "schedules/hierarchy.hpp"

namespace hnbc::inspection {

using namespace detail;

/// From the outside in. A message belongs to the first level that sets its two ranks apart.
enum class Level : std::uint8_t { node, socket, cache, rank };

[[nodiscard]] std::string noun_for(Level level);

/// Each rank's node, socket and cache. Unlike a Hierarchy, it knows which level is which.
class Seating {
 public:
  explicit Seating(const Cluster& cluster);

  /// By rank. A level's domains are numbered from 0 across the whole cluster.
  [[nodiscard]] const Homes& homes(Level level) const { return homes_[index(level)]; }
  [[nodiscard]] std::uint32_t count(Level level) const { return counts_[index(level)]; }
  /// Those that set some ranks apart.
  [[nodiscard]] const std::vector<Level>& levels() const { return levels_; }
  [[nodiscard]] Level level_between(Rank a, Rank b) const;
  [[nodiscard]] HierarchyPtr hierarchy() const;

  /// "between nodes", "within sockets".
  [[nodiscard]] std::string way_of(Level level) const;

 private:
  std::array<Homes, 4> homes_;
  std::array<std::uint32_t, 4> counts_{};
  std::vector<Level> levels_;
};

}  // namespace hnbc::inspection
