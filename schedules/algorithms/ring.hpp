#pragma once

#include <cstdint>

#include "schedules/builder.hpp"

namespace hnbc::detail {

/// Block i of `input` sets out from member i + 1 and gathers an operand at each hop, so that after p - 1
/// rounds its sum lands in `share` on member i. That rotates the rank order: the op must commute.
inline void ring_reduce_scatter(Builder& b, const Group& group, Region input, Region share) {
  const Region incoming = b.scratch_like(input);
  Region partial = input.block(group.behind(1));
  for (std::uint32_t distance = 2; distance <= group.size(); ++distance) {
    const std::uint32_t owner = group.behind(distance);
    b.send(partial, group[group.ahead(1)]);
    const Region theirs = b.recv(incoming.block(owner), group[group.behind(1)]);
    const bool is_last = owner == group.self();
    partial = b.op({theirs, input.block(owner)}, is_last ? share : theirs, completes_all_of(group, is_last));
    b.next_round();
  }
  b.copy(partial, share);  // a step only in a group of one
}

/// Member i puts `mine` in block i of `vector`, and in each of p - 1 rounds passes on the last block it got.
inline void ring_allgather(Builder& b, const Group& group, Region mine, Region vector) {
  b.copy(mine, vector.block(group.self()));
  for (std::uint32_t distance = 1; distance < group.size(); ++distance) {
    b.send(vector.block(group.behind(distance - 1)), group[group.ahead(1)]);
    b.recv(vector.block(group.behind(distance)), group[group.behind(1)]);
    b.next_round();
  }
}

/// The ring: the least data possible, and only ever to one neighbour, at the price of
/// 2(p - 1) rounds. Best for very long vectors. Needs a commutative op and a block for each member.
inline void ring_allreduce(Builder& b, const Group& group, Region input, Region output) {
  const Region share = output.block(group.self());
  ring_reduce_scatter(b, group, input, share);
  ring_allgather(b, group, share, output);
}

}  // namespace hnbc::detail
