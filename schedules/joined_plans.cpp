#include "schedules/joined_plans.hpp"

#include "schedules/hazards.hpp"
#include "schedules/plan_queries.hpp"

namespace hnbc::detail {
namespace {

std::vector<bool> lasting_results(const Plan& plan) {
  std::vector<bool> lasting(plan.tasks.size());
  Hazards later_stores;
  for (std::size_t i = plan.tasks.size(); i-- > 0;) {
    const Task& task = plan.tasks[i];
    if (!task.outlets.empty() && (task.store || (task.sources.size() == 1 && !has_inlet(task)))) {
      const Region result = task.store.value_or(task.sources.front().region);
      lasting[i] = result.buffer == BufferId::input || later_stores.add({&result, 1}, std::nullopt).empty();
    }
    if (task.store) later_stores.add({}, task.store);
  }
  return lasting;
}

}  // namespace

/// What it takes to join the messages once all plans are in.
struct JoinedPlans::Ports {
  std::vector<std::vector<Port>> inlets;  ///< by rank, with the number of the message for that of the task
  std::vector<Endpoint> receivers;        ///< by outlet
};

JoinedPlans::JoinedPlans(std::uint32_t ranks, const std::function<Plan(Rank)>& plan_of) {
  Ports ports;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) add(Rank{rank}, plan_of(Rank{rank}), ports);
  add_work(Rank{});

  for (std::uint32_t task = 0; task < size(); ++task) {
    const Rank sender = work_[task].rank;
    for (std::uint32_t outlet = work_[task].outlets; outlet < work_[task + 1].outlets; ++outlet) {
      const auto [receiver, ordinal] = ports.receivers[outlet];
      const std::vector<Port>& theirs = ports.inlets[index(receiver)];
      outlets_[outlet] = index(theirs[find_port<std::size_t>(theirs, {sender, ordinal}).value()].task);
      messages[outlets_[outlet]].sender = task;
    }
  }
}

JoinedPlans::Work& JoinedPlans::add_work(Rank rank) {
  const auto end_of = [](const auto& list) { return static_cast<std::uint32_t>(list.size()); };
  return work_.emplace_back(Work{.rank = rank,
                                 .inlets = end_of(messages),
                                 .outlets = end_of(outlets_),
                                 .waits = end_of(waits_),
                                 .successors = end_of(successors_)});
}

void JoinedPlans::add(Rank rank, const Plan& plan, Ports& ports) {
  splits.push_back(plan.split);
  std::vector<Port>& inlet_ports = ports.inlets.emplace_back(plan.inlets);
  const auto numbered = [first = work_.size()](TaskId task) {
    return static_cast<std::uint32_t>(first + index(task));
  };
  for (const TaskId task : plan.starters) starters.push_back(numbered(task));

  const std::vector<bool> lasting = lasting_results(plan);
  for (const Task& task : plan.tasks) {
    Work& work = add_work(rank);
    work.blocks = {task.sources.front().region.first, task.sources.front().region.count};
    work.shape = task.sources.front().region.shape;
    work.sends_a_collection = sends_a_collection(task);
    work.result_lasts = lasting[&task - plan.tasks.data()];
    work.stores = task.store.has_value();
    for (const Source& source : task.sources) {
      if (!source.inlet) {
        ++work.local_sources;
        continue;
      }
      inlet_ports[index(*source.inlet)].task = static_cast<TaskId>(messages.size());
      messages.push_back({0, size()});
    }
    for (const OutletId outlet : task.outlets)
      ports.receivers.push_back(plan.outlets[index(outlet)].endpoint);
    outlets_.resize(ports.receivers.size());
    for (const Edge& edge : task.edges)
      waits_.push_back(
          {numbered(edge.before), {edge.shared.first, edge.shared.count}, edge.my_first, edge.their_first});
    for (const TaskId before : task.after) waits_.push_back({numbered(before), {}, 0, 0});
    for (const TaskId successor : task.successors) successors_.push_back(numbered(successor));
  }
}

}  // namespace hnbc::detail
