#pragma once

#include <cstdint>
#include <memory>

#include "schedules/algorithm.hpp"
#include "schedules/hierarchy.hpp"
#include "schedules/neighbourhood.hpp"
#include "schedules/plan.hpp"

namespace hnbc::detail {

struct Schedule;

/// Whether lowering may join steps. Fused steps fold a fragment at a time, so an element must fit in one.
enum class Fusion : bool { off, on };

/// All that a plan depends on. On an intercommunicator the ranks of both groups are numbered in one row;
/// those that share the root's group have nothing to do, and no problem.
struct Problem {
  const Algorithm* algorithm;
  Rank self;
  std::uint32_t ranks;
  Rank root;
  bool in_place;  ///< on this rank; no message depends on it
  Fusion fusion;
  std::uint32_t first_group = 0;  ///< how many ranks form an intercommunicator's first group; else 0
  // These two are compared by identity.
  std::shared_ptr<const Neighbourhood> neighbourhood{};  ///< for neighbourhood collectives
  HierarchyPtr hierarchy{};                              ///< what hierarchy_for() gives

  friend bool operator==(const Problem&, const Problem&) = default;
};

/// What the algorithm may use of a communicator's hierarchy: null if it is flat, so that communicators share
/// its plans.
HierarchyPtr hierarchy_for(const Algorithm& algorithm, const HierarchyPtr& whole, bool commutative);

/// The steps that the algorithm writes for this rank.
Schedule schedule_of(const Problem& problem);

/// Those steps, lowered. The plan has no tasks if there is nothing to do, as for one rank in place.
PlanPtr compile(const Problem& problem);

}  // namespace hnbc::detail
