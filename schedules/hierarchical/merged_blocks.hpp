#pragma once

#include <cstdint>
#include <vector>

#include "schedules/algorithms/circulant.hpp"
#include "schedules/algorithms/trees.hpp"
#include "schedules/builder.hpp"
#include "schedules/hierarchical/line_up.hpp"
#include "schedules/hierarchical/node_trees.hpp"

namespace hnbc::detail {

// Collectives on short blocks, in which those of a node cross the network in one message. Whoever merges them
// keeps them in scratch.

template <TreeShape Between>
void nodes_gather(Builder& b, const Seat& seat, Rank root, Region input, Region output) {
  const Tree tree = whole_tree(Between, seat, root);
  const Region blocks =
      tree.parent ? b.scratch_row(input, seat.all.size()) : room_to_line_up(b, seat.all, output);
  b.copy(input, blocks.block(*tree.self));
  gather_up(b, tree, blocks);
  if (!tree.parent) put_in_rank_order(b, seat.all, blocks, output);
}

template <TreeShape Between>
void nodes_scatter(Builder& b, const Seat& seat, Rank root, Region input, Region output) {
  const Tree tree = whole_tree(Between, seat, root);
  const Region blocks = tree.parent ? b.scratch_row(output, seat.all.size()) : line_up(b, seat.all, input);
  scatter_down(b, tree, blocks);
  b.copy(tree.parent ? blocks.block(*tree.self) : input.block(index(root)), output);
}

/// Lined-up blocks, seen as one for each node.
struct BlocksByNode {
  const Hierarchy& all;
  Region blocks;

  [[nodiscard]] Region slice(Blocks nodes) const { return blocks.slice(all.positions_of_nodes(nodes)); }
};

/// Each node's leader ends with all ranks' blocks in `lined_up`.
inline void gather_on_leaders(Builder& b, const Seat& seat, const Tree& tree, Region mine, Region lined_up) {
  b.copy(mine, lined_up.block(*tree.self));
  gather_up(b, tree, lined_up);
  if (!tree.parent) circulant_spread(b, seat.leaders({}), BlocksByNode{seat.all, lined_up});
}

inline void nodes_allgather(Builder& b, const Seat& seat, Region input, Region output) {
  const Tree tree = node_tree(seat, {});
  const Region blocks = tree.parent ? b.scratch_like(output) : room_to_line_up(b, seat.all, output);
  gather_on_leaders(b, seat, tree, input, blocks);
  if (!tree.parent) put_in_rank_order(b, seat.all, blocks, output);
  bcast_down(b, tree, output);
}

/// The blocks of the output lie apart, so every rank unpacks them for itself.
inline void nodes_allgatherv(Builder& b, const Seat& seat, Region input, Region output) {
  const Tree tree = node_tree(seat, {});
  const Region packed = b.scratch_like(output);
  gather_on_leaders(b, seat, tree, input, packed);
  bcast_down(b, tree, packed);
  for (std::uint32_t rank = 0; rank < output.count; ++rank) b.copy(packed.block(rank), output.block(rank));
}

/// The blocks for node d are rail d: every node folds them on that rail's leader, who sends them to the one
/// on d, who deals out their sums.
inline void nodes_reduce_scatter(Builder& b, const Seat& seat, Region input, Region share) {
  const BlocksByNode blocks{seat.all, line_up(b, seat.all, input)};
  const BlocksByNode sums{seat.all, b.scratch_like(input)};
  for (std::uint32_t distance = 1; distance <= seat.all.nodes(); ++distance) {
    const std::uint32_t node = seat.node_numbers().ahead(distance);
    const Tree tree = whole_tree(star_tree, seat, {node}, node);
    reduce_up(b, tree, blocks.slice({node, 1}), sums.slice({node, 1}), completes_at_top(tree));
  }
  const Tree tree = node_tree(seat, {seat.node});
  scatter_down(b, tree, sums.blocks);
  b.copy(sums.blocks.block(*tree.self), share);
}

}  // namespace hnbc::detail
