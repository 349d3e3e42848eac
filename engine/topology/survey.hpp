#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>

#include "engine/settings/settings.hpp"
#include "engine/topology/machine.hpp"
#include "engine/topology/topology.hpp"
#include "engine/transport/shared_memory.hpp"

namespace hnbc::detail {

struct Survey {
  Topology topology;
  std::size_t cache_share = 0;                  ///< this process's bytes of its last-level cache
  std::unique_ptr<SharedMemory> shared_memory;  ///< null if this process is alone on its node
  ThreadPlace thread_place;                     ///< only if the settings ask for a progress thread
};

/// For inside together(): finds out who is where, and maps the arenas of this process's node.
[[nodiscard]] Survey survey(MPI_Comm comm, const Settings& settings);

}  // namespace hnbc::detail
