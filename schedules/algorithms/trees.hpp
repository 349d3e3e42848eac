#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "schedules/algorithms/tree_shapes.hpp"
#include "schedules/builder.hpp"

namespace hnbc::detail {

// Collectives on a tree of any shape. A member passes data on as it arrives, so each of them is a pipeline.

inline void bcast_down(Builder& b, const Tree& tree, Region vector) {
  if (tree.parent) b.recv(vector, *tree.parent);
  for (const Tree::Branch& branch : tree.branches) b.send(vector, branch.child);
}

/// For a tree that holds all ranks, and whose root is one of them.
inline Completes completes_at_top(const Tree& tree) {
  return tree.parent ? Completes::nothing : Completes::own_group;
}

/// Each member folds its children's results and its own input in one op, in the order of their positions.
/// Only the root uses `output`. `completes` is for this rank's op.
inline void reduce_up(Builder& b, const Tree& tree, Region input, Region output, Completes completes) {
  if (tree.parent && tree.branches.empty()) return b.send(input, *tree.parent);

  const Region result = tree.parent ? b.scratch_like(input) : output;
  std::vector<Region> operands;
  for (const TreePart& part : parts_in_order(tree))
    operands.push_back(part.child ? b.recv(b.scratch_like(result), *part.child) : input);
  b.op(std::move(operands), result, completes);
  if (tree.parent) b.send(result, *tree.parent);
}

template <TreeShape Shape>
void tree_bcast(Builder& b, const Group& group, Rank root, Region vector) {
  bcast_down(b, tree_of(Shape, group, root), vector);
}

template <TreeShape Shape>
void tree_reduce(Builder& b, const Group& group, Rank root, Region input, Region output) {
  const bool has_all = group.self() == group.position_of(root).value_or(0);
  reduce_up(b, tree_of(Shape, group, root), input, output, completes_all_of(group, has_all));
}

/// Member i begins with block i of `blocks`, and ends with those of its subtree.
inline void gather_up(Builder& b, const Tree& tree, Region blocks) {
  for (const Tree::Branch& branch : tree.branches) b.recv(blocks.slice(branch.members), branch.child);
  if (tree.parent) b.send(blocks.slice(tree.members), *tree.parent);
}

/// The root begins with all of `blocks`, and member i ends with those of its subtree.
inline void scatter_down(Builder& b, const Tree& tree, Region blocks) {
  if (tree.parent) b.recv(blocks.slice(tree.members), *tree.parent);
  for (const Tree::Branch& branch : tree.branches) b.send(blocks.slice(branch.members), branch.child);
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
  const Region blocks = tree.parent ? b.scratch_row(output, group.size()) : input;
  scatter_down(b, tree, blocks);
  b.copy(blocks.block(group.self()), output);
}

/// Up the tree and down again: few messages for short blocks whose op does not commute.
template <TreeShape Shape>
void tree_reduce_scatter(Builder& b, const Group& group, Region input, Region share) {
  const Region sums = b.scratch_like(input);
  tree_reduce<Shape>(b, group, group[0], input, sums);
  b.next_round();
  scatter_down(b, tree_of(Shape, group, group[0]), sums);
  b.copy(sums.block(group.self()), share);
}

}  // namespace hnbc::detail
