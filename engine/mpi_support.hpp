#pragma once

#include <mpi.h>

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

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

/// Every rank's `count` items, in rank order. It blocks.
template <class T>
std::vector<T> gather_all(MPI_Comm comm, const T* mine, std::size_t count = 1) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::vector<T> all(count * size_of(comm));
  const auto bytes = static_cast<int>(count * sizeof(T));
  check_mpi(PMPI_Allgather(mine, bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, comm), "MPI_Allgather");
  return all;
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

  OwnedComm(OwnedComm&& other) noexcept : comm_{std::exchange(other.comm_, MPI_COMM_NULL)} {}
  OwnedComm& operator=(OwnedComm&& other) noexcept {
    std::swap(comm_, other.comm_);
    return *this;
  }
  ~OwnedComm() {
    if (comm_ != MPI_COMM_NULL) PMPI_Comm_free(&comm_);
  }

  [[nodiscard]] MPI_Comm get() const { return comm_; }

 private:
  explicit OwnedComm(MPI_Comm comm) : comm_{comm} { PMPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN); }

  MPI_Comm comm_;
};

}  // namespace hnbc::detail
