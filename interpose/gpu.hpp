#pragma once

namespace hnbc::interpose {

/// Whether the MPI library of this process takes GPU memory, so that the program may pass some. Only after
/// MPI_Init.
[[nodiscard]] bool mpi_takes_gpu_memory();

}  // namespace hnbc::interpose
