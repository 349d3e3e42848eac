#pragma once

#include <cstddef>
#include <limits>

#include "simulation/fabric.hpp"
#include "simulation/job.hpp"

namespace hnbc::simulation {

inline constexpr Microseconds never = std::numeric_limits<Microseconds>::infinity();

/// One call, which all ranks start at time 0.
struct Cell {
  Wiring wiring;
  std::size_t bytes;
  Microseconds give_up_at = never;
};

/// When the last rank ends, or `never` if that is too late. Throws std::logic_error if the job deadlocks.
Microseconds play(const Job& job, const Cell& cell, const Cluster& cluster, Fabric& fabric);

/// A time that one rank needs at least for its plan, however soon its messages come.
Microseconds least_time(const Plan& plan, Rank rank, std::size_t bytes, const Cluster& cluster);

}  // namespace hnbc::simulation
