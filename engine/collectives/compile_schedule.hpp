#pragma once

#include "engine/communicators/program_cache.hpp"
#include "engine/core.hpp"

namespace hnbc::detail {

/// Has a user's schedule write this rank's steps for a call of a new shape, and checks, lowers and binds
/// them.
[[nodiscard]] CachedProgram compile_schedule(Core& core, Communicator& communicator, const Call& call,
                                             const Shape& shape);

}  // namespace hnbc::detail
