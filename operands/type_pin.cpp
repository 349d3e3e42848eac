#include "operands/type_pin.hpp"

#include <memory>

#include "operands/mpi_check.hpp"

namespace hnbc::detail {
namespace {

/// A receive that is never started, and so matches nothing.
MPI_Request idle_receive(MPI_Datatype type) {
  static char unused;
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(PMPI_Recv_init(&unused, 0, type, 0, 0, MPI_COMM_SELF, &request), "MPI_Recv_init");
  return request;
}

MPI_Datatype wrapper_of(MPI_Datatype type) {
  MPI_Datatype wrapper = MPI_DATATYPE_NULL;
  check_mpi(PMPI_Type_contiguous(1, type, &wrapper), "MPI_Type_contiguous");
  return wrapper;
}

/// A transport may keep its own description of a request's type and let the handle go, so try it: free a type
/// under a receive, and see whether its attributes are deleted.
bool receives_keep_types() {
  static bool deleted = false;
  const auto note_deletion = [](MPI_Datatype /*type*/, int /*key*/, void* /*value*/, void* /*state*/) {
    deleted = true;
    return int{MPI_SUCCESS};
  };
  int key = MPI_KEYVAL_INVALID;
  check_mpi(PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, note_deletion, &key, nullptr),
            "MPI_Type_create_keyval");
  const std::unique_ptr<int, decltype(&PMPI_Type_free_keyval)> frees_key{&key, PMPI_Type_free_keyval};
  MPI_Datatype type = wrapper_of(MPI_INT);
  std::unique_ptr<MPI_Datatype, decltype(&PMPI_Type_free)> frees_type{&type, PMPI_Type_free};
  check_mpi(PMPI_Type_commit(&type), "MPI_Type_commit");
  check_mpi(PMPI_Type_set_attr(type, key, nullptr), "MPI_Type_set_attr");
  MPI_Request receive = idle_receive(type);
  deleted = false;  // an earlier try may have failed
  frees_type.reset();
  const bool kept = !deleted;
  PMPI_Request_free(&receive);
  return kept;
}

}  // namespace

// A request comes from a free list, whereas a wrapper takes several heap allocations. Neither can be cached
// in the type's attribute: that is deleted with the last reference, which the pin itself would hold.
TypePin::TypePin(MPI_Datatype type) {
  static const bool use_receive = receives_keep_types();
  if (use_receive) {
    receive_ = idle_receive(type);
  } else {
    wrapper_ = wrapper_of(type);
  }
}

TypePin::~TypePin() {
  // A request's handle may outlive MPI, which has then let go of everything.
  int finalized = 0;
  PMPI_Finalized(&finalized);
  if (finalized != 0) return;
  if (receive_ != MPI_REQUEST_NULL) PMPI_Request_free(&receive_);
  if (wrapper_ != MPI_DATATYPE_NULL) PMPI_Type_free(&wrapper_);
}

}  // namespace hnbc::detail
