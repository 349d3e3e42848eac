#pragma once

#include <mpi.h>

#include "schedules/neighbourhood.hpp"

namespace hnbc::detail {

/// This rank's neighbours in the topology of `comm`. Throws Error{Fault::topology} if it has none.
[[nodiscard]] Neighbourhood neighbourhood_of(MPI_Comm comm);

}  // namespace hnbc::detail
