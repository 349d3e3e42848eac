#pragma once

#include "schedules/plan.hpp"
#include "schedules/verifier/buffers.hpp"

namespace hnbc::detail {
inline namespace verifier {

/// Rejects a plan in which two tasks touch a block, one of them writing it, with no path of edges between
/// the two accesses. A plan that passes gives the same values in every interleaving.
void check_races(Rank rank, const Plan& plan, const Buffers& buffers);

}  // namespace verifier
}  // namespace hnbc::detail
