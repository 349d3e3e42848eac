#pragma once

#include <mpi.h>

#include <cstddef>
#include <utility>

#include "operands/mpi_check.hpp"

namespace hnbc::detail {

inline std::size_t size_of(MPI_Comm comm) {
  int size = 0;
  check_mpi(PMPI_Comm_size(comm, &size), "MPI_Comm_size");
  return static_cast<std::size_t>(size);
}

inline std::size_t rank_in(MPI_Comm comm) {
  int rank = 0;
  check_mpi(PMPI_Comm_rank(comm, &rank), "MPI_Comm_rank");
  return static_cast<std::size_t>(rank);
}

inline bool is_inter(MPI_Comm comm) {
  int inter = 0;
  check_mpi(PMPI_Comm_test_inter(comm, &inter), "MPI_Comm_test_inter");
  return inter != 0;
}

/// A communicator of hnbc's own, whose errors are returned.
class OwnedComm {
 public:
  /// Collective. Unlike a duplicate, a split runs none of the user's attribute callbacks.
  [[nodiscard]] static OwnedComm split(MPI_Comm comm, std::size_t colour) {
    MPI_Comm part = MPI_COMM_NULL;
    check_mpi(PMPI_Comm_split(comm, static_cast<int>(colour), 0, &part), "MPI_Comm_split");
    return OwnedComm{part};
  }

  /// Collective. All processes of `comm`, of both its groups if it has two.
  [[nodiscard]] static OwnedComm all_of(MPI_Comm comm) {
    if (!is_inter(comm)) return split(comm, 0);
    MPI_Comm merged = MPI_COMM_NULL;
    check_mpi(PMPI_Intercomm_merge(comm, 0, &merged), "MPI_Intercomm_merge");
    return OwnedComm{merged};
  }

  /// The same communicator, which stays this one's to free.
  [[nodiscard]] OwnedComm lend() const { return {comm_, false}; }

  OwnedComm(OwnedComm&& other) noexcept : comm_{other.comm_}, owns_{std::exchange(other.owns_, false)} {}
  OwnedComm& operator=(OwnedComm&& other) noexcept {
    std::swap(comm_, other.comm_);
    std::swap(owns_, other.owns_);
    return *this;
  }
  ~OwnedComm() {
    if (owns_) PMPI_Comm_free(&comm_);
  }

  [[nodiscard]] MPI_Comm get() const { return comm_; }

 private:
  OwnedComm(MPI_Comm comm, bool owns) : comm_{comm}, owns_{owns} {}
  explicit OwnedComm(MPI_Comm comm) : OwnedComm{comm, true} {
    PMPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  }

  MPI_Comm comm_;
  bool owns_;
};

}  // namespace hnbc::detail
