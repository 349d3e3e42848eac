// The three forms of any collective.

#pragma once

#include <mpi.h>

#include "interpose/mpi_call.hpp"

namespace hnbc::interpose {

/// MPI's return code, or `no` if the call is the library's. Returning a std::optional would stall.
enum class Served : int { no = -1 };

[[nodiscard]] Served serve_blocking(Call&& call);
[[nodiscard]] Served serve_nonblocking(Call&& call, MPI_Request* request, const void* return_address);
[[nodiscard]] Served serve_persistent(Call&& call, MPI_Request* request);

}  // namespace hnbc::interpose
