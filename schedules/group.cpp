#include "schedules/group.hpp"

#include <algorithm>
#include <utility>

namespace hnbc::detail {

Group::Group(Rank first, std::uint32_t size, Rank own_rank)
    : first_{first}, size_{size}, own_rank_{own_rank} {}

Group::Group(std::vector<Rank> members, Rank own_rank)
    : size_{static_cast<std::uint32_t>(members.size())}, members_{std::move(members)}, own_rank_{own_rank} {}

std::optional<std::uint32_t> Group::position_of(Rank rank) const {
  // A rank below the first wraps round to a position beyond the last.
  const std::size_t position = members_.empty()
                                   ? index(rank) - index(first_)
                                   : std::find(members_.begin(), members_.end(), rank) - members_.begin();
  if (position >= size_) return std::nullopt;
  return static_cast<std::uint32_t>(position);
}

std::vector<std::uint32_t> Group::others() const {
  const std::size_t start = has_self() ? self_ : index(own_rank_);
  std::vector<std::uint32_t> positions;
  positions.reserve(size_);
  for (std::uint32_t distance = has_self() ? 1 : 0; distance < size_; ++distance) {
    positions.push_back((start + distance) % size_);
  }
  return positions;
}

std::vector<Blocks> Group::arc(std::uint32_t first, std::uint32_t count) const {
  const std::uint32_t room = size_ - first;
  if (count <= room) return {{first, count}};
  return {{first, room}, {0, count - room}};
}

Group Group::slice(Blocks positions) const {
  if (members_.empty()) return {(*this)[positions.first], positions.count, own_rank_};
  const auto begin = members_.begin() + positions.first;
  return {std::vector<Rank>(begin, begin + positions.count), own_rank_};
}

Group Group::without(Rank rank) const {
  std::vector<Rank> rest;
  for (std::uint32_t position = 0; position < size_; ++position) {
    if ((*this)[position] != rank) rest.push_back((*this)[position]);
  }
  return {std::move(rest), own_rank_};
}

}  // namespace hnbc::detail
