// What the messages of a call add up to.

#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "schedules/hierarchy.hpp"
#include "schedules/joined_plans.hpp"

namespace hnbc::detail {

/// Says which messages count, by their sender and receiver.
using MessageFilter = std::function<bool(Rank from, Rank to)>;

/// What crosses the border of one node, socket or the like.
struct Traffic {
  std::uint64_t messages_out = 0;
  std::uint64_t messages_in = 0;
  std::uint64_t amount_out = 0;
  std::uint64_t amount_in = 0;
};

/// By home. `amount` gives the length of what a task sends, in any unit.
[[nodiscard]] std::vector<Traffic> traffic_between(
    const Homes& homes, const JoinedPlans& plans,
    const std::function<std::uint64_t(const JoinedPlans::Work&)>& amount, const MessageFilter& counts);

/// All tasks, each after those that it waits for and those that send to it.
[[nodiscard]] std::vector<std::uint32_t> in_causal_order(const JoinedPlans& plans);

/// The most messages that must follow one another.
[[nodiscard]] std::uint32_t rounds_of(const JoinedPlans& plans, const MessageFilter& counts);

}  // namespace hnbc::detail
