#pragma once

#include <cstddef>
#include <cstdint>

namespace hnbc::detail {

/// A copy of `count` runs of `bytes` each, at regular steps. Addresses and steps wrap, so a step may go back.
struct Runs {
  std::uintptr_t to;
  std::uintptr_t from;
  std::size_t bytes;
  std::size_t count = 1;
  std::uintptr_t to_step = 0;
  std::uintptr_t from_step = 0;

  [[nodiscard]] constexpr Runs reversed() const { return {from, to, bytes, count, from_step, to_step}; }
  /// Whether both sides are the rows of a matrix whose pitch fits an int.
  [[nodiscard]] constexpr bool are_rows() const {
    return count > 1 && to_step >= bytes && from_step >= bytes && (to_step | from_step) <= INT32_MAX;
  }
};

}  // namespace hnbc::detail
