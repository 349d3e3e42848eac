#pragma once

#include <mpi.h>

#include "operands/mpi_check.hpp"

namespace hnbc::detail {

/// MPI_Finalize deletes the attributes of MPI_COMM_SELF first, newest first, while all of MPI still works.
inline void call_in_finalize(MPI_Comm_delete_attr_function* callback) {
  int key = MPI_KEYVAL_INVALID;
  check_mpi(PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, callback, &key, nullptr),
            "MPI_Comm_create_keyval");
  const int code = PMPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  // Once the callback is set, this must not throw.
  PMPI_Comm_free_keyval(&key);
  check_mpi(code, "MPI_Comm_set_attr");
}

}  // namespace hnbc::detail
