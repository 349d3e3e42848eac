#pragma once

#include <algorithm>
#include <cstdint>

#include "schedules/builder.hpp"

namespace hnbc::detail {

/// How many exchanges a member of a pairwise alltoall has under way at most.
inline constexpr std::uint32_t pairwise_window = 8;

/// Pairwise exchange: in turn t, the members whose positions add up to t swap their blocks. A window on the
/// turns keeps the network busy without all ranks flooding one. Best for long blocks between nodes, of any
/// lengths. Since a block leaves in the turn in which its replacement comes, it needs no scratch in place.
inline void pairwise_alltoall(Builder& b, const Group& group, const Group& peers, Region input,
                              Region output) {
  const std::uint32_t turns = std::max(group.size(), peers.size());
  for (std::uint32_t turn = 0; turn < turns; ++turn) {
    const std::uint32_t partner = (turn + turns - group.self()) % turns;
    if (partner >= peers.size() || partner == peers.self()) continue;
    b.await_round(pairwise_window);
    b.send(input.block(partner), peers[partner]);
    b.recv(output.block(partner), peers[partner]);
    b.next_round();
  }
  if (peers.has_self()) b.copy(input.block(peers.self()), output.block(peers.self()));
}

}  // namespace hnbc::detail
