#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "schedules/group.hpp"

namespace hnbc::detail {

/// One rank's place in a tree over a group.
struct Tree {
  struct Branch {
    Rank child;
    Blocks members;  ///< the positions in the child's subtree
  };

  std::optional<Rank> parent{};
  Blocks members{};                     ///< the positions in this rank's subtree
  std::vector<Branch> branches{};       ///< those with the longest way to go come first
  std::optional<std::uint32_t> self{};  ///< this rank's position, unless it is a root outside the group
};

/// A branch, or with no child this rank itself.
struct TreePart {
  std::optional<Rank> child;
  Blocks members;
};

/// What makes up this rank's subtree, in the order of positions.
inline std::vector<TreePart> parts_in_order(const Tree& tree) {
  std::vector<TreePart> parts;
  parts.reserve(tree.branches.size() + 1);
  for (const Tree::Branch& branch : tree.branches) parts.push_back({branch.child, branch.members});
  if (tree.self) parts.push_back({std::nullopt, {*tree.self, 1}});
  std::stable_sort(parts.begin(), parts.end(),
                   [](const TreePart& x, const TreePart& y) { return x.members.first < y.members.first; });
  return parts;
}

/// Gives a member its place in a tree whose root is at the position `root`.
using TreeShape = Tree (*)(const Group&, std::uint32_t root);

/// Cuts `run` into `parts` near-equal runs, leaving out those that would be empty.
inline std::vector<Blocks> cut_evenly(Blocks run, std::uint32_t parts) {
  std::vector<Blocks> runs;
  for (parts = std::min(parts, run.count); parts > 0; --parts) {
    const std::uint32_t count = run.count / parts;
    runs.push_back({run.first, count});
    run = {run.first + count, run.count - count};
  }
  return runs;
}

/// A k-nomial tree for any number of members: cut them into k near-equal runs; the root leads its own run and
/// adopts the first member of each other; then the same within each run. That makes ceil(log_k p) levels.
/// Every subtree is a run of positions, whichever the root, so folds keep rank order and blocks never wrap.
inline Tree tree_of_radix(std::uint32_t radix, const Group& group, std::uint32_t root) {
  Tree tree{.members = {0, group.size()}};
  Blocks run = tree.members;
  for (std::uint32_t leader = root; run.count > 1;) {
    for (const Blocks part : cut_evenly(run, radix)) {
      if (part.contains(group.self())) run = part;
      if (group.self() == leader && !part.contains(leader))
        tree.branches.push_back({group[part.first], part});
    }
    if (run.contains(leader)) continue;
    if (group.self() == run.first) tree = {group[leader], run};
    leader = run.first;
  }
  return tree;
}

inline Tree knomial_tree(const Group& group, std::uint32_t root) { return tree_of_radix(4, group, root); }

/// A binary search tree: a member's children are the middles of the runs before and after it. No member has
/// more than two, so a long vector streams through at half the speed of a link. Subtrees are runs of
/// positions.
inline Tree binary_tree(const Group& group, std::uint32_t root) {
  const auto middle = [](Blocks run) { return run.first + run.count / 2; };
  const auto before = [](Blocks run, std::uint32_t member) { return Blocks{run.first, member - run.first}; };
  const auto after = [](Blocks run, std::uint32_t member) {
    return Blocks{member + 1, run.end() - member - 1};
  };

  Tree tree{.members = {0, group.size()}};
  for (; root != group.self(); root = middle(tree.members)) {
    tree = {group[root], group.self() < root ? before(tree.members, root) : after(tree.members, root)};
  }
  for (const Blocks run : {before(tree.members, root), after(tree.members, root)}) {
    if (run.count != 0) tree.branches.push_back({group[middle(run)], run});
  }
  return tree;
}

/// All are children of the root.
inline Tree star_tree(const Group& group, std::uint32_t root) {
  if (group.self() != root) return {group[root], {group.self(), 1}};
  Tree tree{.members = {0, group.size()}};
  for (const std::uint32_t member : group.others()) tree.branches.push_back({group[member], {member, 1}});
  return tree;
}

/// A chain from the root round the circle. A very long vector streams through at the full speed of a link.
/// Its subtrees wrap, so it serves only a bcast, or a reduce whose op commutes.
inline Tree chain_tree(const Group& group, std::uint32_t root) {
  Tree tree;
  if (group.self() != root) tree.parent = group[group.behind(1)];
  if (group.ahead(1) != root) tree.branches.push_back({group[group.ahead(1)], {}});
  return tree;
}

/// This rank's place in a tree of the given shape. A root outside the group has its first member as only
/// child.
inline Tree tree_of(TreeShape shape, const Group& group, Rank root) {
  const Blocks all{0, group.size()};
  if (!group.has_self()) return {.members = all, .branches = {{group[0], all}}};
  const std::optional<std::uint32_t> position = group.position_of(root);
  Tree tree = shape(group, position.value_or(0));
  if (!position && !tree.parent) tree.parent = root;
  tree.self = group.self();
  return tree;
}

}  // namespace hnbc::detail
