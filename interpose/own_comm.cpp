#include "interpose/own_comm.hpp"

#include "interpose/symbols.hpp"

namespace hnbc::interpose {

Handler handler_of(MPI_Comm comm) {
  const std::shared_ptr<MPI_Errhandler> handler{new MPI_Errhandler{MPI_ERRHANDLER_NULL},
                                                [](MPI_Errhandler* held) {
                                                  if (*held != MPI_ERRHANDLER_NULL)
                                                    PMPI_Errhandler_free(held);
                                                  delete held;
                                                }};
  detail::check_mpi(PMPI_Comm_get_errhandler(comm, handler.get()), "MPI_Comm_get_errhandler");
  return handler;
}

OwnComm::OwnComm() {
  detail::check_mpi(PMPI_Irecv(nullptr, 0, MPI_BYTE, 0, 0, comm_.get(), &endless_), "MPI_Irecv");
}

OwnComm::~OwnComm() {
  HNBC_LIBRARY(MPI_Cancel)(&endless_);
  HNBC_LIBRARY(MPI_Wait)(&endless_, MPI_STATUS_IGNORE);
}

MPI_Request OwnComm::make_idle_request() {
  static char unused;
  const std::scoped_lock locked{mutex_};
  MPI_Request request = MPI_REQUEST_NULL;
  constexpr int tag = 1;  // not the endless request's
  detail::check_mpi(PMPI_Recv_init(&unused, 0, MPI_BYTE, 0, tag, comm_.get(), &request), "MPI_Recv_init");
  // It must have succeeded once. When a call on an array fails, Open MPI frees each request there whose
  // status holds an error, and until then that status is junk.
  detail::check_mpi(HNBC_LIBRARY(MPI_Start)(&request), "MPI_Start");
  detail::check_mpi(HNBC_LIBRARY(MPI_Send)(&unused, 0, MPI_BYTE, 0, tag, comm_.get()), "MPI_Send");
  detail::check_mpi(HNBC_LIBRARY(MPI_Wait)(&request, MPI_STATUS_IGNORE), "MPI_Wait");
  return request;
}

// MPI_Reduce_local would report to the handler of MPI_COMM_WORLD or MPI_COMM_SELF.
bool OwnComm::library_defines(MPI_Op op, MPI_Datatype type) {
  char unused = 0;
  const std::scoped_lock locked{mutex_};
  return HNBC_LIBRARY(MPI_Allreduce)(MPI_IN_PLACE, &unused, 0, type, op, comm_.get()) == MPI_SUCCESS;
}

void OwnComm::call(const Handler& handler, int error_class) {
  const std::scoped_lock locked{mutex_};
  // A handler may throw.
  const std::unique_ptr<OwnComm, void (*)(OwnComm*)> restore{
      this, [](OwnComm* self) { PMPI_Comm_set_errhandler(self->comm_.get(), MPI_ERRORS_RETURN); }};
  PMPI_Comm_set_errhandler(comm_.get(), *handler);
  PMPI_Comm_call_errhandler(comm_.get(), error_class);
}

}  // namespace hnbc::interpose
