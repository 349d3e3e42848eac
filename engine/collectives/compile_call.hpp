#pragma once

#include <span>

#include "engine/collectives/part.hpp"
#include "engine/core.hpp"
#include "engine/program_cache.hpp"

namespace hnbc::detail {

/// In place, a reduce_scatter's receive buffer is cut up as its send buffer would be.
[[nodiscard]] inline bool input_is_in_receive_buffer(const Description& description, const Part& part) {
  return part.in_place && description.send.blocks == Per::member;
}

/// Checks a call of a new shape, chooses its plan, binds that, and adds it to the communicator's programs.
[[gnu::noinline]] const CachedProgram& compile_call(Core& core, Communicator& communicator, const Call& call,
                                                    const Shape& shape, std::span<const BlockShape> blocks);

}  // namespace hnbc::detail
