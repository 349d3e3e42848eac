#pragma once

#include <span>

#include "engine/communicators/program_cache.hpp"
#include "engine/core.hpp"

namespace hnbc::detail {

/// Checks a call of a new shape, chooses its plan, binds that, and adds it to the communicator's programs.
[[gnu::noinline]] const CachedProgram& compile_call(Core& core, Communicator& communicator, const Call& call,
                                                    const Shape& shape, std::span<const BlockShape> blocks);

}  // namespace hnbc::detail
