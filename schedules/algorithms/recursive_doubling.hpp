#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "schedules/builder.hpp"

namespace hnbc::detail {

/// Recursive doubling: log2(p) rounds that each exchange the whole vector. Best for short vectors.
/// Keeps rank order, so any op will do.
///
/// The exchanges need a power of two of players. With e members too many, the first 2e pair up with their
/// neighbours: the even one plays for both, and the odd one hands in its vector and waits for the result.
inline void recursive_doubling_allreduce(Builder& b, const Group& group, Region input, Region output) {
  const std::uint32_t players = std::bit_floor(group.size());
  const std::uint32_t extras = group.size() - players;
  const bool paired = group.self() < 2 * extras;
  const std::uint32_t neighbour = group.self() ^ 1;

  if (paired && neighbour < group.self()) {
    b.send(input, group[neighbour]);
    b.next_round();
    b.recv(output, group[neighbour]);
    return;
  }

  const Region incoming = b.scratch_like(input);
  Region partial = input;
  if (paired) {
    partial = b.op({input, b.recv(incoming, group[neighbour])}, output);
    b.next_round();
  }

  const std::uint32_t me = paired ? group.self() / 2 : group.self() - extras;
  for (std::uint32_t distance = 1; distance < players; distance *= 2) {
    const std::uint32_t player = me ^ distance;
    const Rank partner = group[player < extras ? 2 * player : player + extras];
    b.send(partial, partner);
    const Region theirs = b.recv(incoming, partner);
    partial = b.op(player < me ? std::vector{theirs, partial} : std::vector{partial, theirs}, output,
                   completes_all_of(group, 2 * distance == players));
    b.next_round();
  }

  b.copy(partial, output);  // a step only in a group of one
  if (paired) b.send(output, group[neighbour]);
}

}  // namespace hnbc::detail
