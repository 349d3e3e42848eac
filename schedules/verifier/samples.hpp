// Calls to verify an algorithm on.

#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "schedules/verifier/call.hpp"

namespace hnbc::detail {
inline namespace verifier {

/// A Cartesian topology whose dimensions are all periodic or all not. The last varies fastest, as in MPI.
struct CartesianGrid {
  std::vector<std::uint32_t> extents;
  bool periodic = false;
};

Call call_on(const CartesianGrid& grid);

/// Calls that the algorithm must serve on this many ranks: in place and not, on intercommunicators, on grids
/// and random graphs. Few ranks get every root and every pair of group sizes, and more ranks get a sample.
/// Each `draw` has other random graphs and hierarchies.
std::vector<Call> calls_for(const Algorithm& algorithm, std::uint32_t ranks, std::uint32_t draw = 0);

std::ostream& operator<<(std::ostream& out, const Call& call);

}  // namespace verifier
}  // namespace hnbc::detail
