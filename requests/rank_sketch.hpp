#pragma once

#include <cstdint>

#include "requests/fragment.hpp"

namespace hnbc::detail {

/// A set of ranks in one word. It is exact for the first 64, and beyond those may seem to hold more than it
/// does.
class RankSketch {
 public:
  void add(Rank rank) { bits_ |= bit(rank); }
  [[nodiscard]] bool may_hold(Rank rank) const { return (bits_ & bit(rank)) != 0; }

 private:
  static std::uint64_t bit(Rank rank) { return std::uint64_t{1} << index(rank) % 64; }

  std::uint64_t bits_ = 0;
};

}  // namespace hnbc::detail
