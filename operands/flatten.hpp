#pragma once

#include <mpi.h>

#include "operands/layout.hpp"

namespace hnbc::detail {

/// How many constructors deep a datatype may be. It bounds the stack that flattening and packing use.
inline constexpr int max_type_depth = 256;

/// Builds a layout from the constructors that made `type`. Time and memory are linear in their arguments.
[[nodiscard]] LayoutPtr flatten(MPI_Datatype type);

}  // namespace hnbc::detail
