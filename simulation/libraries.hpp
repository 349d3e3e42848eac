#pragma once

#include <cstddef>
#include <cstdint>

#include "schedules/algorithm.hpp"
#include "simulation/cluster.hpp"

namespace hnbc::simulation {

enum class Library : std::uint8_t { libnbc, mpich };

/// They are written for the sizes on which they do best: powers of two, with 2 to 32 ranks on a node.
bool libraries_fit(const Cluster& cluster);

/// What the library's non-blocking call does by default with a sum of doubles and rank 0 as the root. It is
/// for Runner::library, and the same object every time. Throws std::invalid_argument for a collective that
/// the simulation leaves out.
const Algorithm& choice_of(Library library, Collective collective, std::size_t bytes, const Cluster& cluster);

}  // namespace hnbc::simulation
