#pragma once

#include <cstdint>

#include "schedules/algorithm.hpp"
#include "schedules/plan.hpp"

namespace hnbc::detail {

struct Schedule;

/// Whether lowering may join steps. Fused steps fold a fragment at a time, so an element must fit in one.
enum class Fusion : bool { off, on };

/// All that a plan depends on.
struct Problem {
  const Algorithm* algorithm;
  Rank self;
  std::uint32_t ranks;
  Rank root;
  bool in_place;
  Fusion fusion;

  friend bool operator==(const Problem&, const Problem&) = default;
};

/// The steps that the algorithm writes for this rank.
Schedule schedule_of(const Problem& problem);

/// Those steps, lowered. The plan has no tasks if there is nothing to do, as for one rank in place.
PlanPtr compile(const Problem& problem);

}  // namespace hnbc::detail
