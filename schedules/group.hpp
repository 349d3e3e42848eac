#pragma once

#include <cstdint>
#include <vector>

#include "schedules/region.hpp"

namespace hnbc::detail {

/// The ranks that run an algorithm together, as one of them sees it. Algorithms count in positions,
/// 0 to size() - 1, and look up a rank only to name a peer.
class Group {
 public:
  /// Ranks 0 to `size` - 1, in constant time and space.
  Group(std::uint32_t size, Rank self) : size_{size}, self_{static_cast<std::uint32_t>(self)} {}

  /// Any list of ranks. Throws std::invalid_argument unless `self` is among them.
  Group(std::vector<Rank> members, Rank self);

  [[nodiscard]] std::uint32_t size() const { return size_; }

  /// This rank's position.
  [[nodiscard]] std::uint32_t self() const { return self_; }

  Rank operator[](std::uint32_t position) const {
    return members_.empty() ? Rank{position} : members_[position];
  }

  /// The position `distance` after or before this rank's, round the circle. `distance` is at most size().
  [[nodiscard]] std::uint32_t ahead(std::uint32_t distance) const { return (self_ + distance) % size_; }
  [[nodiscard]] std::uint32_t behind(std::uint32_t distance) const { return ahead(size_ - distance); }

  /// The blocks of `count` positions from `first` on, round the circle: two pieces if they wrap, else one.
  [[nodiscard]] std::vector<Blocks> arc(std::uint32_t first, std::uint32_t count) const;

 private:
  std::uint32_t size_;
  std::uint32_t self_;
  std::vector<Rank> members_;  ///< empty when every rank is its own position
};

}  // namespace hnbc::detail
