#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "schedules/region.hpp"

namespace hnbc::detail {

/// How many bytes the blocks of a call have, where there are no buffers to ask.
class BlockLengths {
 public:
  /// `bytes` are those of a vector that is cut into `pieces` of whole units, or with 1 those of each block.
  BlockLengths(std::uint32_t pieces, std::size_t bytes, std::size_t unit)
      : blocks_{pieces}, unit_{unit}, units_{bytes / unit} {}

  [[nodiscard]] std::size_t between(std::uint32_t first, std::uint32_t end) const {
    return position(end) - position(first);
  }
  [[nodiscard]] std::size_t of(Blocks blocks) const { return between(blocks.first, blocks.end()); }

 private:
  [[nodiscard]] std::size_t position(std::size_t block) const {
    return unit_ * (block * (units_ / blocks_) + std::min(block, units_ % blocks_));
  }

  std::size_t blocks_;
  std::size_t unit_;
  std::size_t units_;
};

}  // namespace hnbc::detail
