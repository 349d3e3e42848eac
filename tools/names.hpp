// What the names on a command line stand for. One that is unknown throws an error that lists the known ones.

#pragma once

#include <string>

#include "hnbc/collective.hpp"
#include "hnbc/element.hpp"

namespace hnbc::tools {

[[nodiscard]] detail::Collective collective_typed_as(const std::string& typed);

/// "f16", "int32_t" or "MPI_DOUBLE".
[[nodiscard]] detail::Element element_typed_as(const std::string& typed);

/// "sum", "MPI_MAX" or "hnbc::average".
[[nodiscard]] detail::Predefined op_typed_as(const std::string& typed);

}  // namespace hnbc::tools
