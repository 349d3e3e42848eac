#pragma once

#include <cstdint>

#include "schedules/builder.hpp"
#include "schedules/hierarchy.hpp"

namespace hnbc::detail {

// The blocks of a domain can be one message only if they lie in the order of the hierarchy's positions.
// Unless its domains are consecutive ranks, that takes scratch, and all blocks must be equally long.

/// Calls `visit(positions, ranks)` for each run of ranks that are consecutive in both orders.
void for_each_run(const Hierarchy& all, auto visit) {
  for (std::uint32_t first = 0, end = 1; first < all.size(); first = end++) {
    const std::uint32_t rank = index(all.rank_at(first));
    while (end < all.size() && all.rank_at(end) == Rank{rank + end - first}) ++end;
    visit(Blocks{first, end - first}, Blocks{rank, end - first});
  }
}

/// Where the blocks of `by_rank` lie in the order of positions.
inline Region room_to_line_up(Builder& b, const Hierarchy& all, Region by_rank) {
  return all.consecutive() ? by_rank : b.scratch_like(by_rank);
}

inline Region line_up(Builder& b, const Hierarchy& all, Region by_rank) {
  const Region lined_up = room_to_line_up(b, all, by_rank);
  for_each_run(
      all, [&](Blocks positions, Blocks ranks) { b.copy(by_rank.slice(ranks), lined_up.slice(positions)); });
  return lined_up;
}

inline void put_in_rank_order(Builder& b, const Hierarchy& all, Region lined_up, Region by_rank) {
  for_each_run(
      all, [&](Blocks positions, Blocks ranks) { b.copy(lined_up.slice(positions), by_rank.slice(ranks)); });
}

}  // namespace hnbc::detail
