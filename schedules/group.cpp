#include "schedules/group.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace hnbc::detail {

Group::Group(std::vector<Rank> members, Rank self)
    : size_{static_cast<std::uint32_t>(members.size())},
      self_{static_cast<std::uint32_t>(std::find(members.begin(), members.end(), self) - members.begin())},
      members_{std::move(members)} {
  if (self_ == size_) throw std::invalid_argument{"a group must contain the rank that builds it"};
}

std::vector<Blocks> Group::arc(std::uint32_t first, std::uint32_t count) const {
  const std::uint32_t room = size_ - first;
  if (count <= room) return {{first, count}};
  return {{first, room}, {0, count - room}};
}

}  // namespace hnbc::detail
