#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "schedules/builder.hpp"

namespace hnbc::detail {

/// The dissemination barrier of Hensgen, Finkel and Manber, with a radix k. A member that has heard of the d
/// members up to itself tells those d, 2d, ... (k-1)d ahead, and so all have heard of kd. That takes
/// ceil(log_k p) rounds for any p. The last round may bring news twice, so the op must be idempotent.
inline void dissemination_barrier(Builder& b, const Group& group, Region input, Region output) {
  constexpr std::uint64_t radix = 4;
  Region news = input;
  for (std::uint64_t known = 1; known < group.size(); known *= radix) {
    std::vector<std::uint32_t> distances;
    for (std::uint64_t d = known; d < known * radix && d < group.size(); d += known) distances.push_back(d);

    for (const std::uint32_t distance : distances) b.send(news, group[group.ahead(distance)]);
    std::vector<Region> heard{news};
    for (const std::uint32_t distance : distances) {
      heard.push_back(b.recv(b.scratch_like(input), group[group.behind(distance)]));
    }
    news = b.op(std::move(heard), output);
    b.next_round();
  }
  b.copy(news, output);  // a step only in a group of one
}

}  // namespace hnbc::detail
