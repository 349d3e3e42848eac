#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "schedules/algorithms/trees.hpp"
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
/// The partial sums are kept in `work`, which may be `input`. Member i ends with the sum of block i in
/// `share`.
inline void circulant_fold(Builder& b, const Group& group, Region input, Region work, Region share) {
  if (group.size() == 1) {
    b.copy(input, share);
  } else if (group.size() % 2 == 1) {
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
      b.op({partial.slice(near), theirs}, skip == 1 ? share : work.slice(near),
           completes_all_of(group, skip == 1));
    }
    partial = work;
    b.next_round();
  }
}

/// Träff's reduce-scatter: ceil(log2 p) rounds and the least data for any p. Needs a commutative op.
inline void circulant_reduce_scatter(Builder& b, const Group& group, Region input, Region share) {
  circulant_fold(b, group, input, b.scratch_like(input), share);
}

/// The reduce-scatter run backwards: member i begins with block i of `vector`, and doubles its arc.
void circulant_spread(Builder& b, const Group& group, const auto& vector) {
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

inline void circulant_allgather(Builder& b, const Group& group, Region mine, Region vector) {
  b.copy(mine, vector.block(group.self()));
  circulant_spread(b, group, vector);
}

/// For an output whose blocks lie apart: an arc can be one message only in scratch.
inline void circulant_allgatherv(Builder& b, const Group& group, Region mine, Region output) {
  const Region packed = b.scratch_like(output);
  circulant_allgather(b, group, mine, packed);
  for (const std::uint32_t member : group.others()) b.copy(packed.block(member), output.block(member));
  b.copy(mine, output.block(group.self()));
}

/// Träff's circulant allreduce (arXiv 2410.14234): as little data as the ring, in 2 ceil(log2 p) rounds for
/// any p. Best for medium and long vectors. Needs a commutative op and a block for each member.
inline void circulant_allreduce(Builder& b, const Group& group, Region input, Region output) {
  const Region share = output.block(group.self());
  circulant_fold(b, group, input, output, share);
  circulant_allgather(b, group, share, output);
}

/// Rabenseifner's reduce on the circulant graph: a reduce-scatter, then a gather up a tree. For medium
/// vectors. Needs a commutative op and a block for each member. The root may be outside the group.
inline void circulant_reduce(Builder& b, const Group& group, Rank root, Region input, Region output) {
  const Region work = group.own_rank() == root ? output : b.scratch_like(input);
  if (group.has_self()) circulant_fold(b, group, input, work, work.block(group.self()));
  gather_up(b, tree_of(knomial_tree, group, root), work);
}

}  // namespace hnbc::detail
