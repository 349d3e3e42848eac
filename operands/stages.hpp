#pragma once

#include <cstddef>
#include <optional>

#include "hnbc/element.hpp"

namespace hnbc::detail {

class KernelTable;

/// The kernels of a fold whose steps differ: it keeps a running value that is wider than its elements, or
/// divides at the end. Each takes the Stages as its state, and counts the bytes of its right operand.
struct Stages {
  Kernel only;   ///< two operands to the result
  Kernel first;  ///< two operands to a running value
  Kernel next;   ///< that and an operand to a running value
  Kernel last;   ///< that and an operand to the result
  double divisor = 1;
  double reciprocal = 1;

  /// A running value is at most this many times as long as an operand. Its layout depends on that length.
  static constexpr std::size_t widening = 2;

  /// The kernel that takes in operand number `operand` of `count`, from 1 on.
  [[nodiscard]] Kernel taking(std::size_t operand, std::size_t count) const {
    if (operand + 1 == count) return operand == 1 ? only : last;
    return operand == 1 ? first : next;
  }
};

/// The stages of `op`, which must be defined on `element`, for this processor. Only an average may have a
/// `divisor` other than 1. There are none if find_kernel() does as well.
[[nodiscard]] std::optional<Stages> find_stages(Predefined op, Element element, double divisor = 1) noexcept;

/// Adds the ops on two operands of 16-bit floats.
void add_half_kernels(KernelTable& table) noexcept;

}  // namespace hnbc::detail
