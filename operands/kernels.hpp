#pragma once

#include <array>
#include <cstddef>

#include "hnbc/element.hpp"
#include "operands/element_facts.hpp"

namespace hnbc::detail {

/// One instruction set's kernels.
class KernelTable {
 public:
  [[nodiscard]] Kernel find(Predefined op, Element element) const noexcept {
    return kernels_[index(op, element)];
  }
  void add(Predefined op, Element element, Kernel kernel) noexcept { kernels_[index(op, element)] = kernel; }

 private:
  static std::size_t index(Predefined op, Element element) noexcept {
    return static_cast<std::size_t>(element) * predefined_count + static_cast<std::size_t>(op);
  }

  std::array<Kernel, element_count * predefined_count> kernels_{};
};

/// The kernels of the best instruction set that Highway finds on this processor.
[[nodiscard]] KernelTable make_kernel_table() noexcept;

/// The kernel for this processor, or null if `op` is not defined on `element`. That of an average
/// only adds; see find_stages().
[[nodiscard]] inline Kernel find_kernel(Predefined op, Element element) noexcept {
  static const KernelTable table = make_kernel_table();
  return table.find(op, element);
}

}  // namespace hnbc::detail
