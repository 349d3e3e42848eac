#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "schedules/region.hpp"

namespace hnbc::detail {

/// The ranks that run an algorithm together, as one rank sees them. Algorithms count in positions,
/// 0 to size() - 1, and look up a rank only to name a peer. The rank may be looking on from outside, as it
/// does at the remote group of an intercommunicator.
class Group {
 public:
  /// Ranks 0 to `size` - 1, in constant time and space.
  Group(std::uint32_t size, Rank own_rank) : Group{Rank{0}, size, own_rank} {}

  /// Any list of ranks.
  Group(std::vector<Rank> members, Rank own_rank);

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] Rank own_rank() const { return own_rank_; }
  [[nodiscard]] bool has_self() const { return self_ != outside; }

  /// This rank's position. From outside, it is greater than any.
  [[nodiscard]] std::uint32_t self() const { return self_; }

  Rank operator[](std::uint32_t position) const {
    return members_.empty() ? static_cast<Rank>(index(first_) + position) : members_[position];
  }
  [[nodiscard]] std::optional<std::uint32_t> position_of(Rank rank) const;

  /// The position `distance` after or before a member's own, round the circle. `distance` is at most size().
  [[nodiscard]] std::uint32_t ahead(std::uint32_t distance) const { return (self_ + distance) % size_; }
  [[nodiscard]] std::uint32_t behind(std::uint32_t distance) const { return ahead(size_ - distance); }

  /// All positions but this rank's. Each rank begins at another, so that they do not all serve one first.
  [[nodiscard]] std::vector<std::uint32_t> others() const;

  /// The blocks of `count` positions from `first` on, round the circle: two pieces if they wrap, else one.
  [[nodiscard]] std::vector<Blocks> arc(std::uint32_t first, std::uint32_t count) const;

  /// The members at consecutive positions.
  [[nodiscard]] Group slice(Blocks positions) const;

  /// The members other than `rank`, which need not be one.
  [[nodiscard]] Group without(Rank rank) const;

 private:
  static constexpr std::uint32_t outside = std::numeric_limits<std::uint32_t>::max();

  Group(Rank first, std::uint32_t size, Rank own_rank);

  Rank first_{};
  std::uint32_t size_;
  std::vector<Rank> members_;  ///< empty when the ranks count up from `first_`
  Rank own_rank_;
  std::uint32_t self_ = position_of(own_rank_).value_or(outside);
};

}  // namespace hnbc::detail
