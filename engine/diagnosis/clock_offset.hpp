#pragma once

#include <mpi.h>

#include <chrono>

#include "engine/topology/survey.hpp"

namespace hnbc::detail {

/// For inside together(): what to add to this process's steady clock to get that of rank 0. It is off by at
/// most half of the quickest round trip between their nodes, and exact on one host.
[[nodiscard]] std::chrono::nanoseconds clock_offset(MPI_Comm comm, const Topology& topology);

}  // namespace hnbc::detail
