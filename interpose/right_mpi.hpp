#pragma once

namespace hnbc::interpose {

/// If an MPI library is loaded that this build does not fit, names both and ends the process. It passes
/// nothing to MPI but text.
void stop_under_wrong_mpi() noexcept;

}  // namespace hnbc::interpose
