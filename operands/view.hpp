#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "operands/place.hpp"

namespace hnbc::detail {

/// A user's buffer as a row of blocks of packed bytes.
class View {
 public:
  /// One block of a buffer whose blocks differ.
  struct Block {
    std::size_t position;
    Place place;
  };

  View() = default;
  /// Any number of blocks of one length, one after the other.
  View(Place start, std::size_t block_bytes) : start_{start}, block_bytes_{block_bytes} {}
  /// The table has one more entry than there are blocks, which gives the end. It is not copied.
  explicit View(const Block* table) : table_{table} {}

  /// Cuts the first block into `parts` blocks of whole units, whose lengths differ by at most one unit.
  void split(std::uint32_t parts, std::size_t unit) {
    const std::size_t units = block_bytes_ / unit;
    block_bytes_ = units / parts * unit;
    longer_blocks_ = units % parts;
    unit_ = unit;
  }

  /// How many packed bytes come before a block.
  [[nodiscard]] std::size_t position(std::uint32_t block) const {
    if (table_ != nullptr) return table_[block].position;
    return block * block_bytes_ + std::min<std::size_t>(block, longer_blocks_) * unit_;
  }
  [[nodiscard]] std::size_t length(std::uint32_t first, std::uint32_t end) const {
    return position(end) - position(first);
  }
  [[nodiscard]] Place place(std::uint32_t block) const {
    return table_ != nullptr ? table_[block].place : start_ + position(block);
  }

 private:
  Place start_;
  std::size_t block_bytes_ = 0;
  std::size_t longer_blocks_ = 0;
  std::size_t unit_ = 0;
  const Block* table_ = nullptr;
};

}  // namespace hnbc::detail
