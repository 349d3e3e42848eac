#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "schedules/block_lengths.hpp"
#include "schedules/joined_plans.hpp"
#include "schedules/problem.hpp"
#include "simulation/cluster.hpp"

namespace hnbc::simulation {

/// Whose engine runs the plans.
enum class Runner : std::uint8_t {
  hnbc,     ///< fused tasks stream, and most messages are copied at both ends
  library,  ///< whole steps run round by round, and only a receiver on the same node copies a message
};

/// One rank's plan for a call whose root is rank 0.
Plan plan_for(const Algorithm& algorithm, Runner runner, const HierarchyPtr& hierarchy, Rank rank);

/// Those of a call on doubles. `bytes` are those of its vector, or else of one block.
inline BlockLengths lengths_of(const Pieces& split, std::size_t bytes) {
  return {std::max(split[0], split[1]), bytes, std::min(bytes, sizeof(double))};
}

/// An algorithm's plans on a cluster.
struct Job : JoinedPlans {
  Job(const Algorithm& algorithm, Runner by, const Cluster& cluster);

  Runner runner;
  std::vector<Distance> distances;  ///< by message
};

}  // namespace hnbc::simulation
