#include "schedules/problem.hpp"

#include <utility>

#include "schedules/arguments.hpp"
#include "schedules/builder.hpp"
#include "schedules/lowering.hpp"

namespace hnbc::detail {

HierarchyPtr hierarchy_for(const Algorithm& algorithm, const HierarchyPtr& whole, bool commutative) {
  if (algorithm.domains == Domains::none || !whole) return nullptr;
  return algorithm.domains == Domains::all && commutative ? whole : in_runs(whole);
}

Schedule schedule_of(const Problem& problem) {
  const Arguments call = arguments_of(problem);
  Builder builder{call.split};
  problem.algorithm->build(builder, call);
  return std::move(builder).finish();
}

PlanPtr compile(const Problem& problem) { return new Plan(lower(schedule_of(problem), problem.fusion)); }

}  // namespace hnbc::detail
