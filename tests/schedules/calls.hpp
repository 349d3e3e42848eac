#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "schedules/selection.hpp"
#include "schedules/verifier/call.hpp"

namespace hnbc::detail {

std::vector<Collective> all_collectives();

/// Whether the collective has an op, so that its elements may be too large for fusion.
bool is_reduction(Collective collective);

/// Whether a Situation of this collective says how long its data is.
bool all_know_bytes(Collective collective, bool inter);

/// A Cartesian topology whose dimensions are all periodic or all not.
struct Grid {
  std::vector<std::uint32_t> extents;
  bool periodic = false;
};

Call call_on(const Grid& grid);

/// Calls that the algorithm must serve on this many ranks: in place and not, on intercommunicators, on grids
/// and random graphs. Few ranks get every root and every pair of group sizes, and more ranks get a sample.
std::vector<Call> calls_for(const Algorithm& algorithm, std::uint32_t ranks);

/// Every situation that MPI allows with these numbers of ranks, for each power of two of bytes, none and the
/// most.
std::vector<Situation> situations_for(const std::vector<std::uint32_t>& rank_counts);

std::ostream& operator<<(std::ostream& out, const Algorithm& algorithm);
std::ostream& operator<<(std::ostream& out, const Call& call);

}  // namespace hnbc::detail
