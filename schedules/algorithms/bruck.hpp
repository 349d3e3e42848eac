#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "schedules/builder.hpp"

namespace hnbc::detail {

/// The numbers below `limit` that have `digit` in the place whose weight is `weight`.
inline std::vector<std::uint32_t> with_digit(std::uint32_t digit, std::uint32_t weight, std::uint32_t radix,
                                             std::uint32_t limit) {
  std::vector<std::uint32_t> numbers;
  for (std::uint32_t first = digit * weight; first < limit; first += radix * weight) {
    for (std::uint32_t n = first; n < std::min(first + weight, limit); ++n) numbers.push_back(n);
  }
  return numbers;
}

/// Bruck's alltoall. Write the distance that a block must travel in base k: in each round it moves by one of
/// those digits, in one message with all blocks that have the same digit there. With k near the root of p
/// that is two rounds and 2(k - 1) messages instead of p - 1. Most blocks travel twice and all are packed in
/// scratch, so it is for short blocks of one length.
inline void bruck_alltoall(Builder& b, const Group& group, Region input, Region output) {
  std::uint32_t radix = 2;
  while (radix * radix < group.size()) ++radix;

  std::vector<Region> held;  // by the distance from a block's source to its destination
  for (std::uint32_t distance = 0; distance < group.size(); ++distance)
    held.push_back(input.block(group.ahead(distance)));

  for (std::uint32_t weight = 1; weight < group.size(); weight *= radix) {
    for (std::uint32_t digit = 1; digit < radix && digit * weight < group.size(); ++digit) {
      const std::vector<std::uint32_t> moving = with_digit(digit, weight, radix, group.size());
      const Region outgoing = b.scratch_row(input, moving.size());
      for (std::uint32_t i = 0; i < moving.size(); ++i) b.copy(held[moving[i]], outgoing.block(i));
      b.send(outgoing, group[group.ahead(digit * weight)]);
      const Region incoming = b.recv(b.scratch_like(outgoing), group[group.behind(digit * weight)]);
      for (std::uint32_t i = 0; i < moving.size(); ++i) held[moving[i]] = incoming.block(i);
    }
    b.next_round();
  }

  for (std::uint32_t distance = 0; distance < group.size(); ++distance)
    b.copy(held[distance], output.block(group.behind(distance)));
}

}  // namespace hnbc::detail
