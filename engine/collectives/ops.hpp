#pragma once

#include <mpi.h>

#include "engine/collectives/buffers.hpp"
#include "engine/communicators/program_cache.hpp"
#include "hnbc/call.hpp"
#include "requests/holdings.hpp"

namespace hnbc::detail {

/// Fills in the op's part of `shape`, for items like those of `buffer`. It gives the op's state, which it
/// keeps in `holdings`.
[[nodiscard]] void* hold_op(const Op& op, const Memory& buffer, MPI_Comm quiet, Shape& shape,
                            Holdings& holdings);

/// Sets the program's kernel and unit. Throws if the op does not fit the buffer.
void check_op(const Op& op, const Shape& shape, const Checked& buffer, Program& program);

}  // namespace hnbc::detail
