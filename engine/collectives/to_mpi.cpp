// Request::to_mpi(): a generalized request that the engine completes.

#include <atomic>
#include <boost/pool/singleton_pool.hpp>
#include <cstdio>

#include "engine/errors.hpp"
#include "engine/registry.hpp"
#include "hnbc/request.hpp"

namespace hnbc {
namespace {

/// The state of a generalized request. MPI may use and free it in any thread and after the engine is
/// gone, so it refers to nothing of the engine's.
struct Ticket {
  MPI_Request handle = MPI_REQUEST_NULL;
  int error_class = MPI_SUCCESS;
  std::atomic<bool> ended{false};
  /// The engine and MPI. MPICH frees its request at once if the user does, without waiting for its end.
  std::atomic<int> owners{2};
};
using TicketPool = boost::singleton_pool<Ticket, sizeof(Ticket)>;

int let_go(void* state) {
  // The last owner must see all that the other one did.
  if (static_cast<Ticket*>(state)->owners.fetch_sub(1, std::memory_order_acq_rel) == 1)
    TicketPool::free(state);
  return MPI_SUCCESS;
}

int query(void* state, MPI_Status* status) {
  PMPI_Status_set_elements(status, MPI_BYTE, 0);
  PMPI_Status_set_cancelled(status, 0);
  status->MPI_SOURCE = MPI_ANY_SOURCE;
  status->MPI_TAG = MPI_ANY_TAG;
  return static_cast<Ticket*>(state)->error_class;
}

/// MPI does not let a collective be cancelled.
int ignore_cancel(void* /*state*/, int /*complete*/) { return MPI_SUCCESS; }

void punch(void* state, const std::optional<Error>& error) noexcept {
  auto& ticket = *static_cast<Ticket*>(state);
  if (error) {
    // MPI will report only the class.
    std::fprintf(stderr, "%s\n", error->what());
    ticket.error_class = detail::mpi_class_of(error->fault());
  }
  PMPI_Grequest_complete(ticket.handle);
  ticket.ended.store(true, std::memory_order_relaxed);
  let_go(state);
}

#if defined(MPICH)
int poll_ticket(void* /*state*/, MPI_Status* /*status*/) {
  detail::Registry::instance().poll_or_idle(detail::Caller::testing);
  return MPI_SUCCESS;
}

int wait_for_tickets(int count, void** states, double /*timeout*/, MPI_Status* /*status*/) {
  for (void* state : std::span{states, static_cast<std::size_t>(count)}) {
    while (!static_cast<Ticket*>(state)->ended.load(std::memory_order_relaxed)) {
      detail::Registry::instance().poll_or_idle(detail::Caller::waiting);
    }
  }
  return MPI_SUCCESS;
}

int start_generalized(Ticket& ticket) {
  return PMPIX_Grequest_start(query, let_go, ignore_cancel, poll_ticket, wait_for_tickets, &ticket,
                              &ticket.handle);
}
#else
int start_generalized(Ticket& ticket) {
  return PMPI_Grequest_start(query, let_go, ignore_cancel, &ticket, &ticket.handle);
}
#endif

Ticket& issue_ticket() {
  void* memory = TicketPool::malloc();
  if (memory == nullptr) throw Error{Fault::no_memory, "no memory left"};
  Ticket& ticket = *new (memory) Ticket;
  const int code = start_generalized(ticket);
  if (code != MPI_SUCCESS) TicketPool::free(memory);
  detail::check_mpi(code, "MPI_Grequest_start");
  return ticket;
}

}  // namespace

MPI_Request Request::to_mpi() {
  if (!active_) return MPI_REQUEST_NULL;
  const detail::Core::Locked locked{*core_};
  if (request_->callback != nullptr)
    detail::refuse(Fault::request, "to_mpi()", " on a request that has a callback");
  Ticket& ticket = issue_ticket();
  MPI_Request handle = ticket.handle;
  let_go().hand_to({punch, &ticket});
  return handle;
}

}  // namespace hnbc
