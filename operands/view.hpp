#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "operands/place.hpp"

namespace hnbc::detail {

/// A user's buffer as a row of blocks of packed bytes.
class View {
 public:
  View() = default;
  /// Any number of blocks of one length, one after the other.
  View(Place start, std::size_t block_bytes)
      : address_{start.address}, layout_{start.layout}, block_bytes_{block_bytes} {}

  /// Cuts the first block into `parts` blocks of whole units, whose lengths differ by at most one unit.
  void split(std::uint32_t parts, std::size_t unit) {
    const std::size_t units = block_bytes_ / unit;
    block_bytes_ = units / parts * unit;
    longer_blocks_ = units % parts;
    unit_ = unit;
  }

  /// How many packed bytes come before a block.
  [[nodiscard]] std::size_t position(std::uint32_t block) const {
    return block * block_bytes_ + std::min<std::size_t>(block, longer_blocks_) * unit_;
  }
  [[nodiscard]] std::size_t length(std::uint32_t first, std::uint32_t end) const {
    return position(end) - position(first);
  }
  [[nodiscard]] Place place(std::uint32_t block) const { return {address_, layout_, position(block)}; }

 private:
  std::uintptr_t address_ = 0;
  const Layout* layout_ = nullptr;
  std::size_t block_bytes_ = 0;
  std::size_t longer_blocks_ = 0;
  std::size_t unit_ = 0;
};

}  // namespace hnbc::detail
