#include "schedules/verifier/races.hpp"

#include <algorithm>
#include <compare>
#include <optional>
#include <set>
#include <vector>

#include "schedules/plan_queries.hpp"
#include "schedules/verifier/piece_map.hpp"
#include "schedules/verifier/rejection.hpp"

namespace hnbc::detail {
inline namespace verifier {
namespace {

/// The time at which a task's cursor is in the block `offset` of its length.
struct Moment {
  TaskId task{};
  std::uint32_t offset = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied "< 0" for a null pointer
  friend auto operator<=>(const Moment&, const Moment&) = default;
};

bool comes_after(const Task& task, TaskId earlier) {
  return std::find(task.after.begin(), task.after.end(), earlier) != task.after.end();
}

/// An edge counts only while the cursor is in its shared blocks. That the task waited for earlier blocks
/// proves nothing, since those may be empty.
bool is_ordered(const Plan& plan, Moment earlier, Moment later) {
  std::set<Moment> frontier;
  for (Moment at = later;; at = frontier.extract(std::prev(frontier.end())).value()) {
    if (comes_after(plan.tasks[index(at.task)], earlier.task)) return true;
    for (const Edge& edge : plan.tasks[index(at.task)].edges) {
      const std::uint32_t block = edge.my_first + at.offset;
      if (block < edge.shared.first || block >= edge.shared.end()) continue;
      const Moment awaited{edge.before, block - edge.their_first};
      if (awaited.task == earlier.task && awaited.offset >= earlier.offset) return true;
      if (awaited.task > earlier.task) frontier.insert(awaited);
    }
    if (frontier.empty()) return false;
  }
}

/// The accesses to a block that a new one must follow; those before them are ordered transitively.
struct LatestAccesses {
  std::optional<Moment> write;
  std::vector<Moment> reads;
};

bool touches(const Task& task, BufferId buffer) {
  const std::vector<Region> reads = reads_of(task);
  return (task.store && task.store->buffer == buffer) ||
         std::any_of(reads.begin(), reads.end(), [&](Region read) { return read.buffer == buffer; });
}

/// No edge can say which bytes of the input an overlapping output shares, so it must wait for all of them.
void check_overlap(Rank rank, const Plan& plan) {
  for (std::uint32_t i = 0; i < plan.tasks.size(); ++i) {
    if (!touches(plan.tasks[i], BufferId::output)) continue;
    for (std::uint32_t other = 0; other < plan.tasks.size(); ++other) {
      if (touches(plan.tasks[other], BufferId::input) && !comes_after(plan.tasks[i], TaskId{other})) {
        reject(Fault::race, {rank, TaskId{i}}, "its output may overlap the input of ", TaskId{other});
      }
    }
  }
}

}  // namespace

void check_races(Rank rank, const Plan& plan, const Buffers& buffers) {
  if (buffers.overlapping) check_overlap(rank, plan);
  const PieceMap pieces{plan, buffers};
  std::vector<LatestAccesses> latest(pieces.size());
  const auto require_order = [&](Moment earlier, Moment later, Region region) {
    if (earlier.task != later.task && !is_ordered(plan, earlier, later)) {
      reject(Fault::race, {rank, later.task}, "it races with ", earlier.task, " for ",
             region.block(later.offset));
    }
  };

  for (std::uint32_t i = 0; i < plan.tasks.size(); ++i) {
    const Task& task = plan.tasks[i];
    for (const Region& read : reads_of(task)) {
      for (Moment now{TaskId{i}}; now.offset < read.count; ++now.offset) {
        LatestAccesses& block = latest[pieces[read.block(now.offset)]];
        if (block.write) require_order(*block.write, now, read);
        block.reads.push_back(now);
      }
    }
    if (!task.store) continue;
    for (Moment now{TaskId{i}}; now.offset < task.store->count; ++now.offset) {
      LatestAccesses& block = latest[pieces[task.store->block(now.offset)]];
      if (block.write && block.reads.empty()) require_order(*block.write, now, *task.store);
      for (const Moment read : block.reads) require_order(read, now, *task.store);
      block.write = now;
      block.reads.clear();
    }
  }
}

}  // namespace verifier
}  // namespace hnbc::detail
