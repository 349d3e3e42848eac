#pragma once

#include "schedules/group.hpp"
#include "schedules/neighbourhood.hpp"
#include "schedules/plan.hpp"
#include "schedules/problem.hpp"
#include "schedules/region.hpp"

namespace hnbc::detail {

/// A call as an algorithm sees it. In place, one of the two regions lies within the other. A region is given
/// even where the rank lacks its buffer, as the output of a reduce away from the root, and must not be used.
struct Arguments {
  Group group;  ///< this rank's own
  Group peers;  ///< whose data it gets: its own group again, or the remote one on an intercommunicator
  Rank root{};
  Region input{};
  Region output{};
  Pieces split = uncut;
  bool output_overlaps_input = false;  ///< in ways that the regions do not show
  const Neighbourhood* neighbourhood = nullptr;
  const Hierarchy* hierarchy = nullptr;

  /// The group that the root sends to or collects from. On an intercommunicator the root is outside it.
  [[nodiscard]] const Group& served() const { return root == group.own_rank() ? peers : group; }
};

/// The result points into `problem`.
Arguments arguments_of(const Problem& problem);

}  // namespace hnbc::detail
