#pragma once

#include <cstdint>

#include "schedules/builder.hpp"

namespace hnbc::detail {

/// The scan of Hillis and Steele: a member that holds the fold of the d vectors up to its own sends it d
/// ahead, and puts the one from d behind in front. ceil(log2 p) rounds of the whole vector; best for short
/// ones.
inline void doubling_scan(Builder& b, const Group& group, Region input, Region output) {
  Region partial = input;
  for (std::uint32_t distance = 1; distance < group.size(); distance *= 2) {
    if (group.self() + distance < group.size()) b.send(partial, group[group.ahead(distance)]);
    if (group.self() >= distance) {
      partial = b.op({b.recv(b.scratch_like(input), group[group.behind(distance)]), partial}, output);
    }
    b.next_round();
  }
  b.copy(partial, output);  // a step only on the first member
}

/// Shifts the inputs on by one member, and scans them among all but the first.
template <Rootless Scan>
void shifted_scan(Builder& b, const Group& group, Region input, Region output) {
  if (group.self() + 1 < group.size()) b.send(input, group[group.ahead(1)]);
  if (group.self() == 0) return;
  b.recv(output, group[group.behind(1)]);
  b.next_round();
  Scan(b, group.slice({1, group.size() - 1}), output, output);
}

inline void doubling_exscan(Builder& b, const Group& group, Region input, Region output) {
  shifted_scan<doubling_scan>(b, group, input, output);
}

}  // namespace hnbc::detail
