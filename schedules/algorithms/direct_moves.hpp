#pragma once

#include <cstdint>

#include "schedules/builder.hpp"

namespace hnbc::detail {

// Direct moves: every block goes from one user's buffer to another's in a single message, and data for many
// readers is written once. Nothing is relayed, so no rank waits for a third, and on a node the side that
// waits can finish a transfer alone. Blocks may differ in length, and this rank may be outside the group.

inline void direct_bcast(Builder& b, const Group& group, Rank root, Region vector) {
  if (group.own_rank() == root) {
    b.send(vector, group);
  } else {
    b.recv(vector, root);
  }
  b.next_round();
}

/// Block i of `blocks` comes from member i, and this rank's own from `mine`.
inline void collect_from_all(Builder& b, const Group& group, Region mine, Region blocks) {
  if (group.has_self()) b.copy(mine, blocks.block(group.self()));
  for (const std::uint32_t member : group.others()) b.recv(blocks.block(member), group[member]);
}

/// Block i of `blocks` goes to member i, unless that is this rank.
inline void deal_to_others(Builder& b, const Group& group, Region blocks) {
  for (const std::uint32_t member : group.others()) b.send(blocks.block(member), group[member]);
}

inline void direct_gather(Builder& b, const Group& group, Rank root, Region input, Region output) {
  if (group.own_rank() == root) {
    collect_from_all(b, group, input, output);
  } else {
    b.send(input, root);
  }
  b.next_round();
}

inline void direct_scatter(Builder& b, const Group& group, Rank root, Region input, Region output) {
  if (group.own_rank() == root) {
    deal_to_others(b, group, input);
    if (group.has_self()) b.copy(input.block(group.self()), output);
  } else {
    b.recv(output, root);
  }
  b.next_round();
}

inline void direct_allgather(Builder& b, const Group& group, Region input, Region output) {
  b.send(input, group);
  collect_from_all(b, group, input, output);
  b.next_round();
}

/// In place, a block comes in right behind the one that goes out, so no scratch is needed.
inline void direct_alltoall(Builder& b, const Group& group, Region input, Region output) {
  deal_to_others(b, group, input);
  collect_from_all(b, group, group.has_self() ? input.block(group.self()) : Region{}, output);
  b.next_round();
}

}  // namespace hnbc::detail
