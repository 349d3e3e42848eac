#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "schedules/builder.hpp"

namespace hnbc::detail {

/// Folds `mine` and one message from each other member, in rank order, in a single op.
inline void fold_from_all(Builder& b, const Group& group, Region mine, Region result) {
  std::vector<Region> operands;
  for (std::uint32_t member = 0; member < group.size(); ++member) {
    operands.push_back(member == group.self() ? mine : b.recv(b.scratch_like(mine), group[member]));
  }
  b.op(std::move(operands), result);
}

/// Direct: every member shows its whole vector to all others, and each folds all p for itself. One round,
/// but p times the work, so it is for short vectors in shared memory. Keeps rank order: any op will do.
inline void direct_allreduce(Builder& b, const Group& group, Region input, Region output) {
  b.send(input, group);
  fold_from_all(b, group, input, output);
  b.next_round();
}

}  // namespace hnbc::detail
