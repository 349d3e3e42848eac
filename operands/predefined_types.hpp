#pragma once

#include <mpi.h>

#include <cstddef>

#include "operands/type_contents.hpp"
#include "operands/type_map.hpp"

namespace hnbc::detail {

/// The type map of a named type, or of one from MPI_Type_create_f90_*, whose packed size is `size`.
[[nodiscard]] TypeMap predefined_type_map(MPI_Datatype type, std::size_t size, TypeContents& contents);

}  // namespace hnbc::detail
