// The calls that start requests, and that free what a request may still need.

#include <mpi.h>

#include "engine/communicators/freeing.hpp"
#include "engine/errors.hpp"
#include "interpose/async_task.hpp"
#include "interpose/progress.hpp"
#include "interpose/service.hpp"
#include "interpose/symbols.hpp"

namespace hnbc::interpose {
namespace {

/// Runs `action`, whose errors go to the handler of the ticket's communicator.
template <class Action>
int on_ticket(Ticket& ticket, Action action) {
  Service& service = *Service::running();
  return reporting_to(service, ticket, [&] {
    if (ticket.use == Ticket::Use::none)
      detail::refuse(Fault::request, "the request", " has been completed or freed");
    action(service.tickets);
  });
}

int start(MPI_Request* request) {
  Ticket* ticket = ticket_at(request);
  if (ticket == nullptr) return HNBC_LIBRARY(MPI_Start)(request);
  return on_ticket(*ticket, [&](Tickets& /*tickets*/) {
    if (ticket->use != Ticket::Use::persistent)
      detail::refuse(Fault::request, "the request", " is not persistent");
    ticket->start();
    poll_inside_library();
  });
}

int start_all(int count, MPI_Request* requests) {
  bool any = false;
  for (int position = 0; requests != nullptr && position < count && !any; ++position)
    any = ticket_at(requests + position) != nullptr;
  if (!any) return HNBC_LIBRARY(MPI_Startall)(count, requests);
  int code = MPI_SUCCESS;
  for (int position = 0; position < count && code == MPI_SUCCESS; ++position)
    code = start(requests + position);
  return code;
}

int free_request(MPI_Request* request) {
  Ticket* ticket = ticket_at(request);
  if (ticket == nullptr) return HNBC_LIBRARY(MPI_Request_free)(request);
  return on_ticket(*ticket, [&](Tickets& tickets) {
    ticket->active() ? tickets.abandon(*ticket) : tickets.retire(*ticket);
    *request = MPI_REQUEST_NULL;
  });
}

int cancel(MPI_Request* request) {
  Ticket* ticket = ticket_at(request);
  if (ticket == nullptr) return HNBC_LIBRARY(MPI_Cancel)(request);
  return on_ticket(*ticket, [](Tickets& /*tickets*/) {
    detail::refuse(Fault::request, "a collective", " cannot be cancelled");
  });
}

int free_op(MPI_Op* op) {
  Service* service = Service::running();
  if (service == nullptr || op == nullptr || !service->tickets.ops.put_off_freeing(*op))
    return HNBC_LIBRARY(MPI_Op_free)(op);
  *op = MPI_OP_NULL;
  return MPI_SUCCESS;
}

/// `library` is one of the two calls that free a communicator.
int end_comm(int (*library)(MPI_Comm*), MPI_Comm* comm) {
  if (comm == nullptr || Service::running() == nullptr) return library(comm);
  if (any_tickets()) {
    Service& service = *Service::running();
    const int code = reporting_to(service, *comm, [&] { service.tickets.outlive(*comm); });
    if (code != MPI_SUCCESS) return code;
  }
  const detail::Freeing freeing{*comm};
  return library(comm);
}

int free_comm(MPI_Comm* comm) { return end_comm(HNBC_LIBRARY(MPI_Comm_free), comm); }

int disconnect(MPI_Comm* comm) {
  if (comm != nullptr) await_members(*comm);
  return end_comm(HNBC_LIBRARY(MPI_Comm_disconnect), comm);
}

#if defined(OPEN_MPI)
/// Open MPI mixes up the steps of MPI_Comm_idup with non-blocking collectives that follow it. The program may
/// follow it with a blocking one, which must not bring the engine's handshake along.
template <class Library>
int after_handshake(MPI_Comm comm, Library library) {
  Service* service = Service::running();
  const int code = service == nullptr ? MPI_SUCCESS : reporting_to(*service, comm, [&] {
    service->if_covered(comm, [&](detail::Communicator& communicator) {
      detail::Core& core = *service->core;
      core.communicators.introduce(communicator, core.pool, core.network);
    });
  });
  return code == MPI_SUCCESS ? library() : code;
}
#endif

}  // namespace
}  // namespace hnbc::interpose

HNBC_FORWARD(MPI_Start, 1, start)
HNBC_FORWARD(MPI_Startall, 2, start_all)
HNBC_FORWARD(MPI_Request_free, 1, free_request)
HNBC_FORWARD(MPI_Cancel, 1, cancel)
HNBC_FORWARD(MPI_Op_free, 1, free_op)
HNBC_FORWARD(MPI_Comm_free, 1, free_comm)
HNBC_FORWARD(MPI_Comm_disconnect, 1, disconnect)

#if defined(OPEN_MPI)
HNBC_DEFINE(MPI_Comm_idup, 3) {
  return hnbc::interpose::after_handshake(a0, [&] { return HNBC_LIBRARY(MPI_Comm_idup)(HNBC_ARGUMENTS(3)); });
}
#if OMPI_MAJOR_VERSION >= 5
HNBC_DEFINE(MPI_Comm_idup_with_info, 4) {
  return hnbc::interpose::after_handshake(
      a0, [&] { return HNBC_LIBRARY(MPI_Comm_idup_with_info)(HNBC_ARGUMENTS(4)); });
}
#endif
#endif
