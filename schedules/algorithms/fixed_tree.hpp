#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "schedules/algorithms/direct_folds.hpp"
#include "schedules/algorithms/tree_shapes.hpp"
#include "schedules/builder.hpp"

namespace hnbc::detail {

// The fixed tree: cut the members into the fewest near-equal runs of at most 8, fold each run from the left
// in one op, and do the same with the results until one is left. That depends on nothing but the number of
// members, so all algorithms that follow it give the same bits, whoever runs which op on which blocks.
// It keeps rank order, so any op will do.

inline constexpr std::uint32_t fixed_radix = 8;

/// The runs of positions whose results one op of the tree folds.
using Siblings = std::vector<Blocks>;

/// The ops that a position's data goes through, from the first to the top. One member has a top too.
inline std::vector<Siblings> fixed_path(std::uint32_t members, std::uint32_t position) {
  std::vector<std::uint64_t> counts{members};  // by level, how many results there are
  do counts.push_back((counts.back() + fixed_radix - 1) / fixed_radix);
  while (counts.back() > 1);
  const auto first_below = [&](std::size_t level, std::uint64_t result, std::size_t lower) {
    for (; level > lower; --level) result = result * counts[level - 1] / counts[level];
    return static_cast<std::uint32_t>(result);
  };

  std::vector<Siblings> path(counts.size() - 1);
  std::uint32_t result = 0;
  for (std::size_t level = path.size(); level-- > 0;) {
    const std::uint32_t end = first_below(level + 1, result + 1, level);
    for (std::uint32_t part = first_below(level + 1, result, level); part < end; ++part) {
      const std::uint32_t first = first_below(level, part, 0);
      path[level].push_back({first, first_below(level, part + 1, 0) - first});
      if (path[level].back().contains(position)) result = part;
    }
  }
  return path;
}

/// The first member of each run.
inline Group leaders_of(const Group& group, const Siblings& runs) {
  std::vector<Rank> leaders;
  for (const Blocks run : runs) leaders.push_back(group[run.first]);
  return {std::move(leaders), group.own_rank()};
}

/// The leaders of the runs that the top op folds. This rank may be outside the group.
inline Group top_leaders(const Group& group) { return leaders_of(group, fixed_path(group.size(), 0).back()); }

/// Runs the ops below the top on whole vectors, each on its first member and into `work`. Returns what this
/// rank holds for the top op, if it is one of top_leaders().
inline Region fold_below_top(Builder& b, const Group& group, Region input, Region work) {
  if (!group.has_self()) return input;
  std::vector<Siblings> path = fixed_path(group.size(), group.self());
  path.pop_back();
  for (const Siblings& runs : path) {
    const Group leaders = leaders_of(group, runs);
    if (leaders.self() != 0) {
      b.send(input, leaders[0]);
      break;
    }
    fold_from_all(b, leaders, input, work, Completes::nothing);
    input = work;
    b.next_round();
  }
  return input;
}

/// ceil(log8 p) hops of the whole vector: for short ones. The root may be outside the group.
inline void fixed_tree_reduce(Builder& b, const Group& group, Rank root, Region input, Region output) {
  const Region partial = fold_below_top(b, group, input, b.scratch_like(input));
  const Group leaders = top_leaders(group);
  if (leaders.has_self() || group.own_rank() == root) direct_reduce(b, leaders, root, partial, output);
}

/// All top leaders run the top op, and the result goes down again: 2 ceil(log8 p) - 1 hops.
inline void fixed_tree_allreduce(Builder& b, const Group& group, const Group& peers, Region input,
                                 Region output) {
  const Region partial = fold_below_top(b, group, input, peers.has_self() ? output : b.scratch_like(input));
  if (top_leaders(group).has_self()) direct_allreduce(b, top_leaders(peers), partial, output);
  const std::vector<Siblings> path = fixed_path(group.size(), group.self());
  for (auto runs = path.rbegin() + 1; runs != path.rend(); ++runs) {
    const Group leaders = leaders_of(group, *runs);
    if (leaders.has_self()) direct_bcast(b, leaders, leaders[0], output);
  }
}

/// The scan of Sanders and Träff, on a binary tree in rank order. A member folds its left subtree and itself,
/// and later puts the prefix from before its subtree in front. It sends at most three vectors, which stream,
/// in 2 log2 p hops at most. So one tree serves all lengths, as the same bits require.
inline void fixed_tree_scan(Builder& b, const Group& group, Region input, Region output) {
  const Tree tree = binary_tree(group, group.size() / 2);
  const auto from = [&](Rank rank) { return b.recv(b.scratch_like(input), rank); };
  std::optional<Rank> left;
  std::optional<Rank> right;
  for (const Tree::Branch& branch : tree.branches)
    (branch.members.first < group.self() ? left : right) = branch.child;

  Region partial = left ? b.op({from(*left), input}, output) : input;
  // Nobody needs the total of a subtree that ends the group, nor has one that begins it a prefix.
  if (tree.members.end() != group.size())
    b.send(right ? b.op({partial, from(*right)}, b.scratch_like(input)) : partial, *tree.parent);
  b.next_round();
  if (tree.members.first != 0) {
    const Region prefix = from(*tree.parent);
    if (left) b.send(prefix, *left);
    partial = b.op({prefix, partial}, output);
  }
  b.copy(partial, output);
  if (right) b.send(output, *right);
}

}  // namespace hnbc::detail
