#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "schedules/algorithms/direct_moves.hpp"
#include "schedules/builder.hpp"

namespace hnbc::detail {

// Direct folds: whoever needs a result gets all its operands in one round, and folds them in a single op as
// they arrive. That keeps rank order, so any op will do.

/// Folds one operand from each member: `mine` if this rank is one, and a message from every other.
inline void fold_from_all(Builder& b, const Group& group, Region mine, Region result, Completes completes) {
  std::vector<Region> operands;
  for (std::uint32_t member = 0; member < group.size(); ++member) {
    operands.push_back(member == group.self() ? mine : b.recv(b.scratch_like(result), group[member]));
  }
  b.op(std::move(operands), result, completes);
}

/// The least work in all, but the root does it alone. It may be outside the group.
inline void direct_reduce(Builder& b, const Group& group, Rank root, Region input, Region output) {
  if (group.own_rank() == root) {
    fold_from_all(b, group, input, output, completes_all_of(group));
  } else {
    b.send(input, root);
  }
  b.next_round();
}

/// Every rank shows its whole vector to the group, and folds the group's for itself. That is p times the
/// work, so it is for short vectors in shared memory.
inline void direct_allreduce(Builder& b, const Group& group, Region input, Region output) {
  b.send(input, group);
  fold_from_all(b, group, input, output, completes_all_of(group));
  b.next_round();
}

/// Block i of `input` goes straight to member i, and this rank folds what it is sent into `share`.
inline void direct_reduce_scatter(Builder& b, const Group& group, Region input, Region share) {
  deal_to_others(b, group, input);
  fold_from_all(b, group, group.has_self() ? input.block(group.self()) : Region{}, share,
                completes_all_of(group));
  b.next_round();
}

/// Every member shows its vector to all later ones, and folds those of the first `operands` members.
inline void direct_prefix(Builder& b, const Group& group, std::uint32_t operands, Region input,
                          Region output) {
  b.send(input, group.slice({group.self(), group.size() - group.self()}));
  if (operands != 0) fold_from_all(b, group.slice({0, operands}), input, output, Completes::nothing);
  b.next_round();
}

inline void direct_scan(Builder& b, const Group& group, Region input, Region output) {
  direct_prefix(b, group, group.self() + 1, input, output);
}

inline void direct_exscan(Builder& b, const Group& group, Region input, Region output) {
  direct_prefix(b, group, group.self(), input, output);
}

}  // namespace hnbc::detail
