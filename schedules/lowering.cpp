#include "schedules/lowering.hpp"

#include <algorithm>
#include <utility>

#include "schedules/fusion.hpp"
#include "schedules/hazards.hpp"
#include "schedules/plan_queries.hpp"

namespace hnbc::detail {
namespace {

/// Renumbers the scratch buffers that the drafts still touch, and returns the extent used of each.
std::vector<Region> compact_scratch(std::vector<Draft>& drafts, std::uint32_t buffers) {
  std::vector<Region> extents;
  std::vector<std::optional<BufferId>> new_ids(buffers);
  const auto keep = [&](Region& region) {
    if (!is_scratch(region.buffer)) return;
    std::optional<BufferId>& id = new_ids[scratch_number(region.buffer)];
    region.buffer = id.value_or(scratch_buffer(extents.size()));
    if (!id) extents.push_back(region);
    id = region.buffer;

    Region& extent = extents[scratch_number(region.buffer)];
    const std::uint32_t end = std::max(extent.end(), region.end());
    extent.first = std::min(extent.first, region.first);
    extent.count = end - extent.first;
  };
  for (Draft& draft : drafts) {
    for (auto& [region, message] : draft.operands) {
      // A message's region must not name a buffer that may be gone.
      if (message) region.buffer = buffer_of(region.shape);
      keep(region);
    }
    if (draft.store) keep(*draft.store);
  }
  return extents;
}

void list_ports(const std::vector<Draft>& drafts, Plan& plan) {
  for (std::uint32_t i = 0; i < drafts.size(); ++i) {
    for (const Draft::Operand& operand : drafts[i].operands) {
      if (operand.message) plan.inlets.push_back({*operand.message, TaskId{i}});
    }
    for (const Endpoint& receiver : drafts[i].receivers) plan.outlets.push_back({receiver, TaskId{i}});
  }
  const auto by_endpoint = [](const Port& a, const Port& b) { return a.endpoint < b.endpoint; };
  std::sort(plan.inlets.begin(), plan.inlets.end(), by_endpoint);
  std::sort(plan.outlets.begin(), plan.outlets.end(), by_endpoint);
}

Task task_of(const Draft& draft, const Step& step, const Plan& plan) {
  Task task;
  for (const auto& [region, message] : draft.operands) {
    task.sources.push_back({message ? find_port<InletId>(plan.inlets, *message) : std::nullopt, region});
  }
  task.store = draft.store;
  task.completes = step.completes;
  task.update = step.update;
  task.step = draft.step;
  for (const Endpoint& receiver : draft.receivers) {
    task.outlets.push_back(*find_port<OutletId>(plan.outlets, receiver));
  }
  for (const std::uint32_t awaited : draft.after) task.after.push_back(TaskId{awaited});
  std::sort(task.after.begin(), task.after.end());
  task.after.erase(std::unique(task.after.begin(), task.after.end()), task.after.end());
  return task;
}

/// The steps' own edges will not do: those through a store that fusion removed have no reason left.
void add_edges(std::vector<Task>& tasks) {
  Hazards hazards;
  for (Task& task : tasks) {
    const std::vector<Region> reads = reads_of(task);
    for (const Dependency& dependency : hazards.add(reads, task.store)) {
      const Region& mine =
          dependency.hazard == Hazard::read_after_write ? reads[dependency.operand] : *task.store;
      task.edges.push_back(
          {TaskId{dependency.before}, dependency.shared, mine.first, dependency.their_first});
    }
  }
}

void add_successors(std::vector<Task>& tasks) {
  for (std::uint32_t i = 0; i < tasks.size(); ++i) {
    const auto follow = [&](TaskId before) {
      std::vector<TaskId>& successors = tasks[index(before)].successors;
      if (successors.empty() || successors.back() != TaskId{i}) successors.push_back(TaskId{i});
    };
    for (const Edge& edge : tasks[i].edges) follow(edge.before);
    for (const TaskId before : tasks[i].after) follow(before);
  }
}

std::vector<TaskId> starters_of(const std::vector<Task>& tasks) {
  std::vector<TaskId> starters;
  for (const bool sends : {true, false}) {
    for (std::uint32_t i = 0; i < tasks.size(); ++i) {
      if (!has_inlet(tasks[i]) && tasks[i].outlets.empty() != sends) starters.push_back(TaskId{i});
    }
  }
  return starters;
}

}  // namespace

Plan lower(const Schedule& schedule, Fusion fusion) {
  std::vector<Draft> drafts = fuse(schedule, fusion);
  Plan plan;
  plan.split = schedule.split;
  plan.scratch = compact_scratch(drafts, schedule.scratch_buffers);
  list_ports(drafts, plan);
  plan.tasks.reserve(drafts.size());
  for (const Draft& draft : drafts) plan.tasks.push_back(task_of(draft, schedule.steps[draft.step], plan));
  add_edges(plan.tasks);
  add_successors(plan.tasks);
  plan.starters = starters_of(plan.tasks);
  return plan;
}

}  // namespace hnbc::detail
