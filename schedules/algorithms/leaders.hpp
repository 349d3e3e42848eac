#pragma once

#include "schedules/algorithms/direct_moves.hpp"
#include "schedules/algorithms/trees.hpp"
#include "schedules/builder.hpp"

namespace hnbc::detail {

// Reductions on an intercommunicator by way of each group's first member, its leader. Rank order is kept.

/// Each group reduces its vectors into `sum` on the leader of the other.
template <Rooted Reduce>
void reduce_across(Builder& b, const Group& group, const Group& remote, Region input, Region sum) {
  Reduce(b, group, remote[0], input, sum);
  if (group.self() == 0) Reduce(b, remote, group[0], input, sum);
}

/// Up one group's tree and down the other's: few messages for short vectors.
template <TreeShape Shape>
void leaders_allreduce(Builder& b, const Group& group, const Group& remote, Region input, Region output) {
  reduce_across<tree_reduce<Shape>>(b, group, remote, input, output);
  tree_bcast<Shape>(b, group, group[0], output);
}

/// No rank knows how the other group cuts the vector, so it crosses whole, and the leader cuts it in scratch.
template <Rooted Reduce>
void leaders_reduce_scatter(Builder& b, const Group& group, const Group& remote, Region input, Region share) {
  const Region sums = group.size() == 1 ? share : b.scratch_like(input);
  reduce_across<Reduce>(b, group, remote, input, sums);
  direct_scatter(b, group, group[0], sums, share);
}

}  // namespace hnbc::detail
