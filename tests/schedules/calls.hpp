#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "schedules/selection.hpp"
#include "schedules/verifier/samples.hpp"

namespace hnbc::detail {

/// Every situation that MPI allows with these numbers of ranks, for each power of two of bytes, none and the
/// most.
std::vector<Situation> situations_for(const std::vector<std::uint32_t>& rank_counts);

std::ostream& operator<<(std::ostream& out, const Algorithm& algorithm);

}  // namespace hnbc::detail
