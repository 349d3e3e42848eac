// The three forms of any collective. Each gives MPI's return code, or nothing if the call is the library's.

#pragma once

#include <mpi.h>

#include <optional>

#include "interpose/mpi_call.hpp"

namespace hnbc::interpose {

using Served = std::optional<int>;

[[nodiscard]] Served serve_blocking(MpiCall&& made);
[[nodiscard]] Served serve_nonblocking(MpiCall&& made, MPI_Request* request, const void* return_address);
[[nodiscard]] Served serve_persistent(MpiCall&& made, MPI_Request* request);

}  // namespace hnbc::interpose
