#pragma once

#include <cstdint>

#include "schedules/algorithms/direct.hpp"
#include "schedules/builder.hpp"

namespace hnbc::detail {

/// Everyone sends block i of `input` straight to member i, which folds them into `share` in rank order.
inline void direct_reduce_scatter(Builder& b, const Group& group, Region input, Region share) {
  for (std::uint32_t distance = 1; distance < group.size(); ++distance) {
    const std::uint32_t owner = group.ahead(distance);
    b.send(input.block(owner), group[owner]);
  }
  fold_from_all(b, group, input.block(group.self()), share);
  b.next_round();
}

/// Member i writes block i of `vector` once, for all others to read.
inline void direct_allgather(Builder& b, const Group& group, Region vector) {
  b.send(vector.block(group.self()), group);
  for (std::uint32_t distance = 1; distance < group.size(); ++distance) {
    const std::uint32_t owner = group.behind(distance);
    b.recv(vector.block(owner), group[owner]);
  }
  b.next_round();
}

/// Direct shares: each member sums one share for all. As little data as the ring in two rounds, but every
/// pair talks. Best for long vectors in shared memory. Keeps rank order, so it also serves long vectors
/// between nodes when the op does not commute. Needs a block for each member.
inline void direct_shares_allreduce(Builder& b, const Group& group, Region input, Region output) {
  direct_reduce_scatter(b, group, input, output.block(group.self()));
  direct_allgather(b, group, output);
}

}  // namespace hnbc::detail
