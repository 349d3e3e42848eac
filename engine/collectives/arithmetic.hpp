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

/// Gives the program the stages of its folds, if its op has any. check_op() must have passed.
inline void add_stages(const Shape& shape, const Checked& buffer, const Communicator& communicator,
                       Program& program) {
  if (shape.user_kernel != nullptr || buffer.bytes == 0) return;
  const auto op = static_cast<Predefined>(shape.op);
  const bool by_level = averages_by_level(shape, buffer.element);
  const auto last_divisor = [&](std::uint32_t operands) {
    double divisor = op == Predefined::average ? operands : 1;
    for (std::size_t level = by_level ? fixed_path(operands, 0).size() : 1; level > 1; --level)
      divisor /= fixed_radix;
    return divisor;
  };
  const auto add = [&](Completes completes, double divisor) {
    if (const std::optional<Stages> stages = find_stages(op, buffer.element, divisor))
      program.stages[index(completes)] = &program.holdings.make<Stages>(*stages);
  };
  add(Completes::nothing, by_level ? fixed_radix : 1);
  add(Completes::own_group, last_divisor(communicator.members().size));
  add(Completes::other_group, last_divisor(communicator.peers().size));
}

}  // namespace hnbc::detail
