#pragma once

#include <cstddef>
#include <string_view>

#include "hnbc/element.hpp"

namespace hnbc::detail {

/// The kernel for this processor, or null if MPI does not define `op` on `element`.
[[nodiscard]] Kernel find_kernel(Predefined op, Element element) noexcept;

/// The bytes of one packed element. `element` is not opaque.
[[nodiscard]] std::size_t packed_size(Element element) noexcept;

[[nodiscard]] std::string_view name_of(Element element) noexcept;
[[nodiscard]] std::string_view name_of(Predefined op) noexcept;

}  // namespace hnbc::detail
