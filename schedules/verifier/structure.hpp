#pragma once

#include <span>

#include "schedules/plan.hpp"
#include "schedules/verifier/buffers.hpp"

namespace hnbc::detail {
inline namespace verifier {

/// Rejects a plan that breaks an invariant of plan.hpp, writes what is read-only, or names memory that its
/// rank does not have. The verifier's other checks rely on this one.
void check_structure(Rank rank, const Plan& plan, const Buffers& buffers);

/// Rejects plans, one for each rank, unless every message has both its ends and they agree on its length.
void check_messages(std::span<const Plan> plans, std::span<const Buffers> buffers);

}  // namespace verifier
}  // namespace hnbc::detail
