#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "schedules/algorithms/tree_shapes.hpp"
#include "schedules/hierarchy.hpp"

namespace hnbc::detail {

/// A hierarchy as one rank sees it.
struct Seat {
  const Hierarchy& all;
  Rank self;
  std::uint32_t node = all.node_of(self);

  /// Stands for the nodes in arithmetic on their numbers.
  [[nodiscard]] Group node_numbers() const { return {all.nodes(), Rank{node}}; }
  [[nodiscard]] Rank leader_of(std::uint32_t some_node, const Lead& lead) const {
    return all.leader({0, some_node}, lead);
  }
  /// The ranks of this node.
  [[nodiscard]] Group mates() const {
    const Blocks positions = all.positions({0, node});
    std::vector<Rank> members(positions.count);
    for (std::uint32_t i = 0; i < positions.count; ++i) members[i] = all.rank_at(positions.first + i);
    return {std::move(members), self};
  }
  /// One rank of each node.
  [[nodiscard]] Group leaders(const Lead& lead) const {
    std::vector<Rank> members(all.nodes());
    for (std::uint32_t each = 0; each < all.nodes(); ++each) members[each] = leader_of(each, lead);
    return {std::move(members), self};
  }
};

// These trees count members in the hierarchy's positions.

/// The tree within this rank's node: the leader of each domain adopts those of its other parts.
inline Tree node_tree(const Seat& seat, const Lead& lead) {
  const std::uint32_t position = seat.all.position_of(seat.self);
  Tree tree{.members = {position, 1}, .self = position};
  for (std::uint32_t level = seat.all.last_level(); level-- > 0;) {
    const Domain domain = seat.all.domain_of(seat.self, level);
    if (const Rank leader = seat.all.leader(domain, lead); leader != seat.self) {
      tree.parent = leader;
      break;
    }
    const Blocks parts = seat.all.parts(domain);
    auto next = tree.branches.begin();
    for (Domain part{level + 1, parts.first}; part.number < parts.end(); ++part.number) {
      const Blocks members = seat.all.positions(part);
      if (!members.contains(position))
        next = tree.branches.insert(next, {seat.all.leader(part, lead), members}) + 1;
    }
    tree.members = seat.all.positions(domain);
  }
  return tree;
}

/// Joins a rank's place among the nodes' leaders to that within its node.
inline void graft(const Hierarchy& all, Tree between, Tree& within) {
  for (Tree::Branch& branch : between.branches) branch.members = all.positions_of_nodes(branch.members);
  within.branches.insert(within.branches.begin(), between.branches.begin(), between.branches.end());
  within.members = all.positions_of_nodes(between.members);
  if (between.parent) within.parent = between.parent;
}

/// One tree through all levels, of the given shape between the nodes. Its root is the leader of `top_node`.
/// Just one edge enters each domain.
inline Tree whole_tree(TreeShape shape, const Seat& seat, const Lead& lead, std::uint32_t top_node) {
  Tree tree = node_tree(seat, lead);
  if (!tree.parent) graft(seat.all, shape(seat.leaders(lead), top_node), tree);
  return tree;
}

inline Tree whole_tree(TreeShape shape, const Seat& seat, Rank root, std::uint32_t rail = 0) {
  return whole_tree(shape, seat, {rail, root}, seat.all.node_of(root));
}

/// A k-nomial tree with as few levels as a radix of 8 gives, and the least radix for that. A hop between
/// nodes costs as much as several messages.
inline Tree shallow_tree(const Group& group, std::uint32_t root) {
  const auto levels = [&](std::uint64_t radix) {
    std::uint32_t count = 0;
    for (std::uint64_t reached = 1; reached < group.size(); reached *= radix) ++count;
    return count;
  };
  std::uint32_t radix = 8;
  while (radix > 2 && levels(radix - 1) == levels(radix)) --radix;
  return tree_of_radix(radix, group, root);
}

/// Gives each rail a tree between the nodes.
using Forest = Tree (*)(const Group&, std::uint32_t root, std::uint32_t rail);

template <TreeShape Shape>
Tree same_trees(const Group& group, std::uint32_t root, std::uint32_t /*rail*/) {
  return Shape(group, root);
}

/// The root has one child, below which a binary tree is turned one place further round the circle for each
/// rail. A node that forks in one tree is a leaf in others, so that together they stream at the full speed of
/// a link. Subtrees are not in rank order.
inline Tree turned_trees(const Group& group, std::uint32_t root, std::uint32_t rail) {
  if (group.size() == 1) return {};
  std::vector<Rank> others(group.size() - 1);
  for (std::uint32_t i = 0; i < others.size(); ++i)
    others[i] = group[(root + 1 + (i + rail) % others.size()) % group.size()];
  return tree_of(binary_tree, {std::move(others), group.own_rank()}, group[root]);
}

}  // namespace hnbc::detail
