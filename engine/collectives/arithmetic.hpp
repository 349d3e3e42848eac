#pragma once

#include <cstdint>
#include <optional>

#include "engine/collectives/buffers.hpp"
#include "engine/collectives/op_traits.hpp"
#include "engine/communicators/communicator.hpp"
#include "engine/communicators/program_cache.hpp"
#include "engine/settings/settings.hpp"
#include "operands/stages.hpp"
#include "schedules/algorithms/fixed_tree.hpp"

// Where a reduction rounds, and where it divides.

namespace hnbc::detail {

[[nodiscard]] inline std::optional<Predefined> predefined_op_of(const Shape& shape) {
  return shape.user_kernel != nullptr ? std::nullopt : std::optional{static_cast<Predefined>(shape.op)};
}

/// What a reduction on `buffer` asks of its algorithm. All ranks find the same. check_op() must have passed.
[[nodiscard]] inline OpTraits traits_of(const Shape& shape, const Checked& buffer, const Settings& settings) {
  // With no bytes, the ranks need not agree on a type.
  if (buffer.bytes == 0) return {};
  return traits_of({predefined_op_of(shape), buffer.element, shape.reproducible || settings.reproducible});
}

/// What a fold of an algorithm divides by, in a reduction of `inputs` operands in all.
[[nodiscard]] inline double divisor_of(const Shape& shape, Element element, Completes completes,
                                       std::uint32_t inputs) {
  const bool by_level = averages_by_level({predefined_op_of(shape), element});
  if (completes == Completes::nothing) return by_level ? fixed_radix : 1;
  double divisor = shape.op == index(Predefined::average) ? inputs : 1;
  for (std::size_t level = by_level ? fixed_path(inputs, 0).size() : 1; level > 1; --level)
    divisor /= fixed_radix;
  return divisor;
}

/// The stages of a fold, which the program holds; null if its op has none. check_op() must have passed.
[[nodiscard]] inline Stages* hold_stages(const Shape& shape, const Checked& buffer, double divisor,
                                         Program& program) {
  if (shape.user_kernel != nullptr || buffer.bytes == 0) return nullptr;
  const std::optional<Stages> stages =
      find_stages(static_cast<Predefined>(shape.op), buffer.element, divisor);
  return stages ? &program.holdings.make<Stages>(*stages) : nullptr;
}

/// Gives the program the stages of all its folds.
inline void add_stages(const Shape& shape, const Checked& buffer, const Communicator& communicator,
                       Program& program) {
  for (const Completes completes : {Completes::nothing, Completes::own_group, Completes::other_group}) {
    const RankRange& inputs =
        completes == Completes::other_group ? communicator.peers() : communicator.members();
    program.stages[index(completes)] =
        hold_stages(shape, buffer, divisor_of(shape, buffer.element, completes, inputs.size), program);
  }
}

}  // namespace hnbc::detail
