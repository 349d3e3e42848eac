#include "schedules/traffic.hpp"

#include <algorithm>
#include <stdexcept>

namespace hnbc::detail {

std::vector<Traffic> traffic_between(const Homes& homes, const JoinedPlans& plans,
                                     const std::function<std::uint64_t(const JoinedPlans::Work&)>& amount,
                                     const MessageFilter& counts) {
  std::vector<Traffic> all(std::ranges::max(homes) + 1);
  for (const auto& [sender, receiver] : plans.messages) {
    Traffic& from = all[homes[index(plans[sender].rank)]];
    Traffic& to = all[homes[index(plans[receiver].rank)]];
    if (&from == &to || !counts(plans[sender].rank, plans[receiver].rank)) continue;
    const std::uint64_t carried = amount(plans[sender]);
    ++from.messages_out;
    ++to.messages_in;
    from.amount_out += carried;
    to.amount_in += carried;
  }
  return all;
}

std::vector<std::uint32_t> in_causal_order(const JoinedPlans& plans) {
  std::vector<std::uint32_t> awaited(plans.size());
  for (std::uint32_t task = 0; task < plans.size(); ++task) {
    awaited[task] += plans.inlets(task).count;
    for (const std::uint32_t successor : plans.successors(task)) ++awaited[successor];
  }
  std::vector<std::uint32_t> order;
  for (std::uint32_t task = 0; task < plans.size(); ++task) {
    if (awaited[task] == 0) order.push_back(task);
  }
  const auto release = [&](std::uint32_t task) {
    if (--awaited[task] == 0) order.push_back(task);
  };
  // NOLINTNEXTLINE(modernize-loop-convert): it grows
  for (std::size_t next = 0; next < order.size(); ++next) plans.for_each_follower(order[next], release);
  if (order.size() != plans.size()) throw std::logic_error{"the tasks wait for each other in a circle"};
  return order;
}

std::uint32_t rounds_of(const JoinedPlans& plans, const MessageFilter& counts) {
  std::vector<std::uint32_t> before(plans.size());
  const auto raise = [&](std::uint32_t task, std::uint32_t rounds) {
    before[task] = std::max(before[task], rounds);
  };
  for (const std::uint32_t task : in_causal_order(plans)) {
    for (const std::uint32_t successor : plans.successors(task)) raise(successor, before[task]);
    for (const std::uint32_t message : plans.outlets(task)) {
      const std::uint32_t receiver = plans.messages[message].receiver;
      raise(receiver, before[task] + (counts(plans[task].rank, plans[receiver].rank) ? 1 : 0));
    }
  }
  return before.empty() ? 0 : std::ranges::max(before);
}

}  // namespace hnbc::detail
