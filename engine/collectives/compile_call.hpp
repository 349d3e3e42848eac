#pragma once

#include <span>

#include "engine/collectives/part.hpp"
#include "engine/core.hpp"
#include "engine/program_cache.hpp"
#include "schedules/selection.hpp"

namespace hnbc::detail {

/// In place, a reduce_scatter's receive buffer is cut up as its send buffer would be.
[[nodiscard]] inline bool input_is_in_receive_buffer(const Description& description, const Part& part) {
  return part.in_place && description.send.blocks == Per::member;
}

/// Whether the program's elements, of which it knows the size, can be folded as they arrive.
[[nodiscard]] Fusion fusion_for(const Core& core, const Program& program);
/// All of a call's situation but its size and association.
[[nodiscard]] Situation situation_of(const Core& core, const Communicator& communicator, const Shape& shape,
                                     Fusion fusion);
/// By the engine's settings and the built-in rules.
[[nodiscard]] const Algorithm& algorithm_for(const Core& core, const Situation& situation);

/// Checks a call of a new shape, chooses its plan, binds that, and adds it to the communicator's programs.
[[gnu::noinline]] const CachedProgram& compile_call(Core& core, Communicator& communicator, const Call& call,
                                                    const Shape& shape, std::span<const BlockShape> blocks);

}  // namespace hnbc::detail
