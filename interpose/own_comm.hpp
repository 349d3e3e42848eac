#pragma once

#include <mpi.h>

#include <memory>
#include <mutex>

#include "engine/library/mpi_support.hpp"

namespace hnbc::interpose {

/// A reference to an error handler.
using Handler = std::shared_ptr<const MPI_Errhandler>;

[[nodiscard]] Handler handler_of(MPI_Comm comm);

/// A communicator of this process alone, for what the drop-in must ask of MPI on some communicator.
/// Thread-safe.
class OwnComm {
 public:
  OwnComm();
  ~OwnComm();

  /// An active receive that nothing matches.
  [[nodiscard]] MPI_Request endless_request() const { return endless_; }

  /// A persistent receive that stays inactive.
  [[nodiscard]] MPI_Request make_idle_request();

  /// Whether the library defines a predefined op on a datatype.
  [[nodiscard]] bool library_defines(MPI_Op op, MPI_Datatype type);

  /// For a handler whose communicator is gone.
  void call(const Handler& handler, int error_class);

 private:
  std::recursive_mutex mutex_;  ///< a handler may call MPI
  detail::OwnedComm comm_ = detail::OwnedComm::split(MPI_COMM_SELF, 0);
  MPI_Request endless_ = MPI_REQUEST_NULL;
};

}  // namespace hnbc::interpose
