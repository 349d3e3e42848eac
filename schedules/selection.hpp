#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "schedules/algorithm.hpp"
#include "schedules/hierarchy.hpp"

namespace hnbc::detail {

/// All that selection may look at. Every rank of a call must see the same values, or they choose differently.
struct Situation {
  Collective collective;
  std::uint32_t ranks;  ///< of both groups, on an intercommunicator
  /// The vector of a bcast, reduce, allreduce or scan; else one block, or the mean of them. 0 where not all
  /// ranks know it: in gatherv, scatterv, alltoallv and w, in a neighbourhood, and for blocks on an
  /// intercommunicator.
  std::size_t bytes;
  bool commutative;
  bool one_node;
  bool crowded;  ///< ranks outnumber cores
  bool inter = false;
  bool long_elements = false;  ///< too long to be folded as they arrive, so that every operand takes scratch
  HierarchyPtr hierarchy{};    ///< of the communicator; without it, only flat algorithms apply
};

/// Whether `algorithm` gives the right result in `situation`, however slowly.
inline bool applies(const Algorithm& algorithm, const Situation& situation) {
  return algorithm.collective == situation.collective &&
         algorithm.scope != (situation.inter ? Scope::intra : Scope::inter) &&
         (situation.commutative || algorithm.needs != Needs::commutative_op) &&
         (situation.hierarchy || algorithm.domains == Domains::none);
}

/// The algorithm named `forced`, or else `tuned`, if there is one that applies. Otherwise the one expected to
/// be fastest.
const Algorithm& select(const Situation& situation, std::string_view forced, std::string_view tuned = {});

}  // namespace hnbc::detail
