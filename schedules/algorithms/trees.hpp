#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "schedules/algorithms/tree_shapes.hpp"
#include "schedules/builder.hpp"

namespace hnbc::detail {

// Collectives on a tree of any shape. A member passes data on as it arrives, so each of them is a pipeline.

template <TreeShape Shape>
void tree_bcast(Builder& b, const Group& group, Rank root, Region vector) {
  const Tree tree = tree_of(Shape, group, root);
  if (tree.parent) b.recv(vector, *tree.parent);
  for (const Tree::Branch& branch : tree.branches) b.send(vector, branch.child);
}

/// Each member folds its children's results and its own input in one op, in the order of their positions.
template <TreeShape Shape>
void tree_reduce(Builder& b, const Group& group, Rank root, Region input, Region output) {
  Tree tree = tree_of(Shape, group, root);
  if (tree.parent && tree.branches.empty()) return b.send(input, *tree.parent);

  if (group.has_self()) tree.branches.push_back({group.own_rank(), {group.self(), 1}});
  std::stable_sort(tree.branches.begin(), tree.branches.end(),
                   [](const auto& x, const auto& y) { return x.members.first < y.members.first; });
  const Region result = tree.parent ? b.scratch_like(input) : output;
  std::vector<Region> operands;
  for (const Tree::Branch& branch : tree.branches) {
    operands.push_back(branch.child == group.own_rank() ? input
                                                        : b.recv(b.scratch_like(result), branch.child));
  }
  b.op(std::move(operands), result);
  if (tree.parent) b.send(result, *tree.parent);
}

/// Member i begins with block i of `blocks`, and ends with those of its subtree.
inline void gather_up(Builder& b, const Tree& tree, Region blocks) {
  for (const Tree::Branch& branch : tree.branches) b.recv(blocks.slice(branch.members), branch.child);
  if (tree.parent) b.send(blocks.slice(tree.members), *tree.parent);
}

/// The root begins with all of `blocks`, and member i ends with block i in `mine`.
inline void scatter_down(Builder& b, const Group& group, const Tree& tree, Region blocks, Region mine) {
  if (tree.parent) b.recv(blocks.slice(tree.members), *tree.parent);
  for (const Tree::Branch& branch : tree.branches) b.send(blocks.slice(branch.members), branch.child);
  b.copy(blocks.block(group.self()), mine);
}

/// Few messages at the root, but a member keeps its subtree's blocks in scratch: for short blocks of one
/// length.
template <TreeShape Shape>
void tree_gather(Builder& b, const Group& group, Rank root, Region input, Region output) {
  const Tree tree = tree_of(Shape, group, root);
  const Region blocks = tree.parent ? b.scratch_row(input, group.size()) : output;
  b.copy(input, blocks.block(group.self()));
  gather_up(b, tree, blocks);
}

/// The gather run backwards.
template <TreeShape Shape>
void tree_scatter(Builder& b, const Group& group, Rank root, Region input, Region output) {
  const Tree tree = tree_of(Shape, group, root);
  scatter_down(b, group, tree, tree.parent ? b.scratch_row(output, group.size()) : input, output);
}

/// Up the tree and down again: few messages for short blocks whose op does not commute.
template <TreeShape Shape>
void tree_reduce_scatter(Builder& b, const Group& group, Region input, Region share) {
  const Region sums = b.scratch_like(input);
  tree_reduce<Shape>(b, group, group[0], input, sums);
  b.next_round();
  scatter_down(b, group, tree_of(Shape, group, group[0]), sums, share);
}

}  // namespace hnbc::detail
