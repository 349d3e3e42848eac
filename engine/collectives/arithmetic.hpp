#pragma once

#include <cstdint>
#include <optional>

#include "engine/collectives/buffers.hpp"
#include "engine/communicator.hpp"
#include "engine/program_cache.hpp"
#include "operands/kernels.hpp"
#include "operands/stages.hpp"
#include "schedules/algorithms/fixed_tree.hpp"

// Where a reduction rounds, and where it divides.

namespace hnbc::detail {

/// A sum of a few f16 can overflow where their mean is harmless. So each op below the top of the fixed tree
/// divides by the radix, which is exact and keeps its result near the mean of its operands. In no other
/// algorithm does a rank know how many inputs its operands stand for.
[[nodiscard]] inline bool averages_by_level(const Shape& shape, Element element) {
  return shape.op == index(Predefined::average) && element == Element::float16;
}

/// Whether the bits of the result may depend on how the operands are grouped.
[[nodiscard]] inline bool association_shows(const Shape& shape, Element element) {
  if (shape.user_kernel != nullptr) return true;
  const auto op = static_cast<Predefined>(shape.op);
  // Just the types that round have an average.
  return op != Predefined::min && op != Predefined::max &&
         (op == Predefined::minloc || op == Predefined::maxloc ||
          find_kernel(Predefined::average, element) != nullptr);
}

/// What a reduction on `buffer` asks of its algorithm. All ranks find the same.
[[nodiscard]] inline Association association_for(const Shape& shape, const Checked& buffer,
                                                 bool reproducible) {
  // With no bytes, the ranks need not agree on a type.
  const bool is_fixed = buffer.bytes != 0 && (averages_by_level(shape, buffer.element) ||
                                              (reproducible && association_shows(shape, buffer.element)));
  return is_fixed ? Association::fixed : Association::any;
}

/// What a fold of an algorithm divides by, in a reduction of `inputs` operands in all.
[[nodiscard]] inline double divisor_of(const Shape& shape, Element element, Completes completes,
                                       std::uint32_t inputs) {
  const bool by_level = averages_by_level(shape, element);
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

/// Whether the program's op converts each element to float and back, which takes longer than to fetch it.
[[nodiscard]] inline bool converts(const Program& program) {
  return program.stages[index(Completes::nothing)] != nullptr;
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
