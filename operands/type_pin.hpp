#pragma once

#include <mpi.h>

namespace hnbc::detail {

/// Keeps a committed, derived datatype's handle valid after its owner has freed it. MPI has no call for
/// that, so the pin is an object of MPI's own that refers to the type. It must go before MPI_Finalize ends.
class TypePin {
 public:
  explicit TypePin(MPI_Datatype type);
  TypePin(const TypePin&) = delete;
  TypePin& operator=(const TypePin&) = delete;
  ~TypePin();

 private:
  MPI_Request receive_ = MPI_REQUEST_NULL;
  MPI_Datatype wrapper_ = MPI_DATATYPE_NULL;
};

}  // namespace hnbc::detail
