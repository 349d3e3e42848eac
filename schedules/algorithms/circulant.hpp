#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "schedules/builder.hpp"

namespace hnbc::detail {

/// A round on the circulant graph: `count` blocks travel between members that are `skip` apart.
struct CirculantRound {
  std::uint32_t skip;
  std::uint32_t count;
};

/// The skips halve p, rounding up, until they reach 1. The counts add up to p - 1.
inline std::vector<CirculantRound> circulant_rounds(std::uint32_t members) {
  std::vector<CirculantRound> rounds;
  for (std::uint32_t held = members; held > 1; held -= held / 2)
    rounds.push_back({held - held / 2, held / 2});
  return rounds;
}

/// A member holds partial sums for an arc of blocks that begins at its own. In each round it hands the far
/// half of the arc to the member at which that half begins, and folds what it is handed into the near half.
/// Member i ends with the sum in block i of `work`, whose other blocks are clobbered. `work` may be `input`.
inline void circulant_reduce_scatter(Builder& b, const Group& group, Region input, Region work) {
  if (group.size() % 2 == 1) {
    // The first round neither sends nor folds the middle of an odd arc.
    const std::uint32_t middle = group.ahead(group.size() / 2);
    b.copy(input.block(middle), work.block(middle));
  }

  const Region incoming = b.scratch_like(input);
  Region partial = input;
  for (const auto [skip, count] : circulant_rounds(group.size())) {
    const std::uint32_t to = group.ahead(skip);
    for (const Blocks far : group.arc(to, count)) b.send(partial.slice(far), group[to]);
    for (const Blocks near : group.arc(group.self(), count)) {
      const Region theirs = b.recv(incoming.slice(near), group[group.behind(skip)]);
      b.op({partial.slice(near), theirs}, work.slice(near));
    }
    partial = work;
    b.next_round();
  }
}

/// The reduce-scatter run backwards: member i begins with block i of `vector`, and doubles its arc.
inline void circulant_allgather(Builder& b, const Group& group, Region vector) {
  std::vector<CirculantRound> rounds = circulant_rounds(group.size());
  std::reverse(rounds.begin(), rounds.end());
  for (const auto [skip, count] : rounds) {
    const std::uint32_t from = group.ahead(skip);
    for (const Blocks near : group.arc(group.self(), count))
      b.send(vector.slice(near), group[group.behind(skip)]);
    for (const Blocks far : group.arc(from, count)) b.recv(vector.slice(far), group[from]);
    b.next_round();
  }
}

/// Träff's circulant allreduce (arXiv 2410.14234): as little data as the ring, in 2 ceil(log2 p) rounds for
/// any p. Best for medium and long vectors. Needs a commutative op and a block for each member.
inline void circulant_allreduce(Builder& b, const Group& group, Region input, Region output) {
  circulant_reduce_scatter(b, group, input, output);
  circulant_allgather(b, group, output);
}

}  // namespace hnbc::detail
