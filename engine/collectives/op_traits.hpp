// What an op and a type ask of selection. Calls, users' schedules and `hnbc explain` all go by this.

#pragma once

#include <optional>

#include "operands/kernels.hpp"
#include "operands/stages.hpp"
#include "schedules/algorithm.hpp"

namespace hnbc::detail {

/// The op of a reduction, and what it works on.
struct Arithmetic {
  std::optional<Predefined> op;  ///< none for a user's; else it is defined on the element
  Element element;
  bool reproducible = false;  ///< whether the user asks for the same bits on any layout
};

/// A sum of a few f16 can overflow where their mean is harmless. So each op below the top of the fixed tree
/// divides by the radix, which is exact and keeps its result near the mean of its operands. In no other
/// algorithm does a rank know how many inputs its operands stand for.
[[nodiscard]] inline bool averages_by_level(const Arithmetic& arithmetic) {
  return arithmetic.op == Predefined::average && arithmetic.element == Element::float16;
}

/// Whether the bits of the result may depend on how the operands are grouped.
[[nodiscard]] inline bool association_shows(const Arithmetic& arithmetic) {
  const std::optional<Predefined>& op = arithmetic.op;
  if (!op || op == Predefined::minloc || op == Predefined::maxloc) return true;
  // Just the types that round have an average.
  return op != Predefined::min && op != Predefined::max &&
         find_kernel(Predefined::average, arithmetic.element) != nullptr;
}

[[nodiscard]] inline OpCost cost_of(const Arithmetic& arithmetic) {
  if (!arithmetic.op) return OpCost::slight;
  switch (arithmetic.element) {
    case Element::long_double:
    case Element::complex_long_double:
    case Element::long_double_int:
    case Element::float128:
    case Element::complex_float128:
      return OpCost::scalar;
    default:
      // A fold that does not divide has stages only to convert each element to float and back.
      return find_stages(*arithmetic.op, arithmetic.element) ? OpCost::converting : OpCost::slight;
  }
}

[[nodiscard]] inline OpTraits traits_of(const Arithmetic& arithmetic) {
  const bool is_fixed =
      averages_by_level(arithmetic) || (arithmetic.reproducible && association_shows(arithmetic));
  return {.association = is_fixed ? Association::fixed : Association::any, .cost = cost_of(arithmetic)};
}

}  // namespace hnbc::detail
