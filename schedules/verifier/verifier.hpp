#pragma once

#include <span>
#include <vector>

#include "schedules/problem.hpp"
#include "schedules/verifier/contract.hpp"
#include "schedules/verifier/machine.hpp"
#include "schedules/verifier/rejection.hpp"

namespace hnbc::detail {
inline namespace verifier {

/// Checks all that holds for any collective, and returns what the plans, one for each rank, compute.
/// Throws a Rejection for the first fault that it finds.
Outcome evaluate(std::span<const Plan> plans, std::span<const Buffers> buffers, const Model& model = {});

/// Also checks that every result is what `contract` says, with the same bits wherever a fold is repeated.
void verify(std::span<const Plan> plans, const Contract& contract, const Model& model = {});

/// The plan that `algorithm` gives a rank of `call`. A bystander's is empty.
Plan plan_of(const Algorithm& algorithm, const Call& call, Rank rank, Fusion fusion);

/// Those of all ranks.
std::vector<Plan> plans_of(const Algorithm& algorithm, const Call& call, Fusion fusion);

/// Verifies those plans against the contract of their collective.
void verify(const Algorithm& algorithm, const Call& call, Fusion fusion, Model model = {});

}  // namespace verifier
}  // namespace hnbc::detail
