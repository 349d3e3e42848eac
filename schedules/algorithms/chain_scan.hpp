#pragma once

#include "schedules/builder.hpp"

namespace hnbc::detail {

/// Each member adds its vector to the prefix that streams through it. p - 1 hops, but one message and one op
/// for each member, which is the least work possible. Best for long vectors, and for two members.
inline void chain_scan(Builder& b, const Group& group, Region input, Region output) {
  if (group.self() == 0) {
    b.copy(input, output);
  } else {
    b.op({b.recv(b.scratch_like(input), group[group.behind(1)]), input}, output);
  }
  if (group.self() + 1 < group.size()) b.send(output, group[group.ahead(1)]);
}

/// The same stream, of which each member keeps what comes in. In place that would overwrite an operand of
/// what goes out, so between the two ends it lands in scratch first.
inline void chain_exscan(Builder& b, const Group& group, Region input, Region output) {
  const bool is_last = group.self() + 1 == group.size();
  if (group.self() == 0) {
    if (!is_last) b.send(input, group[1]);
    return;
  }
  const Region prefix =
      b.recv(input == output && !is_last ? b.scratch_like(input) : output, group[group.behind(1)]);
  if (!is_last) b.send(b.op({prefix, input}, b.scratch_like(input)), group[group.ahead(1)]);
  b.copy(prefix, output);
}

}  // namespace hnbc::detail
