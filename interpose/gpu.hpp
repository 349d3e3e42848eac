#pragma once

namespace hnbc::interpose {

/// Whether the MPI library of this process takes GPU memory of a kind that this build does not, so that the
/// program may pass some. Only after MPI_Init.
[[nodiscard]] bool mpi_takes_memory_that_hnbc_cannot();

}  // namespace hnbc::interpose
