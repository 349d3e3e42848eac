#pragma once

#include "schedules/algorithms/direct_folds.hpp"
#include "schedules/algorithms/direct_moves.hpp"
#include "schedules/builder.hpp"

namespace hnbc::detail {

// Direct shares: each member folds one share of the vector for all. As little data as the ring in two rounds,
// but every pair talks. Best for long vectors in shared memory. Keeps rank order, so it also serves long
// vectors between nodes when the op does not commute.

/// The input has a block for each of `peers`, whose vectors are folded, and the output one for each member.
inline void direct_shares_allreduce(Builder& b, const Group& group, const Group& peers, Region input,
                                    Region output) {
  const Region share = output.block(group.self());
  direct_reduce_scatter(b, peers, input, share);
  direct_allgather(b, group, share, output);
}

inline void direct_shares_within(Builder& b, const Group& group, Region input, Region output) {
  direct_shares_allreduce(b, group, group, input, output);
}

/// Needs a block for each member. The root may be outside the group.
template <Rootless ReduceScatter>
void shares_reduce(Builder& b, const Group& group, Rank root, Region input, Region output) {
  Region share;
  if (group.has_self()) {
    share = (group.own_rank() == root ? output : b.scratch_like(input)).block(group.self());
    ReduceScatter(b, group, input, share);
  }
  direct_gather(b, group, root, share, output);
}

inline void direct_shares_reduce(Builder& b, const Group& group, Rank root, Region input, Region output) {
  shares_reduce<direct_reduce_scatter>(b, group, root, input, output);
}

}  // namespace hnbc::detail
