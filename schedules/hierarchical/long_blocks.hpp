#pragma once

#include <cstdint>

#include "schedules/algorithms/trees.hpp"
#include "schedules/builder.hpp"
#include "schedules/hierarchical/node_trees.hpp"

namespace hnbc::detail {

// Collectives on long blocks of any lengths. Each block is a rail with a tree of its own, so it crosses
// between two nodes once, whatever their sizes, and rests in no scratch.

/// Calls `visit(owner, tree)` for each rank's block. Each node begins at another, and comes to its own last.
void for_each_block_tree(const Seat& seat, auto visit) {
  for (std::uint32_t distance = 1; distance <= seat.all.nodes(); ++distance) {
    const Blocks node = seat.all.positions({0, seat.node_numbers().ahead(distance)});
    for (std::uint32_t position = node.first; position < node.end(); ++position) {
      const Rank owner = seat.all.rank_at(position);
      visit(owner, whole_tree(star_tree, seat, owner, position));
    }
  }
}

inline void rails_allgather(Builder& b, const Seat& seat, Region input, Region output) {
  for_each_block_tree(seat, [&](Rank owner, const Tree& tree) {
    const Region block = output.block(index(owner));
    bcast_down(b, tree, owner == seat.self ? input : block);
    if (owner == seat.self) b.copy(input, block);
  });
}

inline void rails_reduce_scatter(Builder& b, const Seat& seat, Region input, Region share) {
  for_each_block_tree(seat, [&](Rank owner, const Tree& tree) {
    reduce_up(b, tree, input.block(index(owner)), share, completes_at_top(tree));
  });
}

}  // namespace hnbc::detail
