#include "schedules/problem.hpp"

#include <utility>

#include "schedules/arguments.hpp"
#include "schedules/builder.hpp"
#include "schedules/lowering.hpp"

namespace hnbc::detail {

Schedule schedule_of(const Problem& problem) {
  const std::uint32_t split = blocks_for(problem.algorithm->split, problem.ranks);
  const Region output{BufferId::output, Side::output, 0, split};
  const Region input = problem.in_place ? output : Region{BufferId::input, Side::input, 0, split};

  Builder builder{split};
  problem.algorithm->build(builder, {Group{problem.ranks, problem.self}, problem.root, input, output});
  return std::move(builder).finish();
}

PlanPtr compile(const Problem& problem) { return new Plan(lower(schedule_of(problem), problem.fusion)); }

}  // namespace hnbc::detail
