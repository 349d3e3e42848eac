#pragma once

#include <mpi.h>

#include <optional>

#include "engine/core.hpp"
#include "hnbc/engine.hpp"
#include "interpose/handed_over.hpp"
#include "interpose/own_comm.hpp"
#include "interpose/shared_objects.hpp"
#include "interpose/tickets.hpp"

namespace hnbc::interpose {

/// Whether the library advances hnbc inside its own calls. If not, the drop-in has to.
#if defined(OPEN_MPI)
inline constexpr bool library_polls = true;
#else
inline constexpr bool library_polls = false;
#endif

/// The drop-in's state, from MPI_Init until the program's last callback in MPI_Finalize has returned.
class Service {
 public:
  /// Collective, right after the library's MPI_Init. If it fails, it says why and aborts the job.
  static void open();
  /// Null outside that time, when every call goes straight to the library.
  [[nodiscard]] static Service* running() { return instance; }

  /// Runs `action` under the engine's lock, unless the engine does not cover `comm`. Throws Error and
  /// std::bad_alloc.
  template <class Action>
  bool if_covered(MPI_Comm comm, Action action) {
    if (core == nullptr || comm == MPI_COMM_NULL || comm == MPI_Comm{}) return false;
    const detail::Core::Locked locked{*core};
    detail::Communicator* communicator = core->communicators.find(comm);
    if (communicator != nullptr) action(*communicator);
    return communicator != nullptr;
  }

  /// Prints the reason of the exception being handled, which an error class cannot carry, and gives the
  /// class.
  [[nodiscard]] static int announce_error() noexcept;
  /// Calls the error handler, and gives the class back.
  int raise(const Blame& blame, int error_class);

  const detail::Lock::Threads threads;
  const detail::Settings settings;
  const bool gpu_memory;
  /// Null if nothing is to be served.
  detail::Core* core = nullptr;
  OwnComm own;
  Tickets tickets{own, threads};
  Callers callers;
  HandedOver handed_over;
  MPI_Status empty_status{};
  /// A copy of MPI_COMM_WORLD, for the messages that stand in for a hook into the library's progress.
  std::optional<detail::OwnedComm> world;

 private:
  static inline Service* instance = nullptr;

  Service();
  void close();
  static int on_finalize(MPI_Comm comm, int key, void* attribute, void* state);

  std::optional<Engine> engine_;
};

/// Whether any request of hnbc's is in use. If so, the service is running and has an engine.
[[nodiscard]] inline bool any_tickets() {
  return Service::running() != nullptr && Service::running()->tickets.any();
}

/// Null if the request is the library's, or if there is none.
[[nodiscard]] inline Ticket* ticket_at(const MPI_Request* request) {
  Service* service = Service::running();
  return service == nullptr || request == nullptr ? nullptr : service->tickets.find(*request);
}

/// Runs `action`, and turns what it throws into an error class and a call of the error handler that belongs
/// to a communicator or a ticket.
template <class Subject, class Action>
int reporting_to(Service& service, const Subject& subject, Action action) {
  int error_class = MPI_SUCCESS;
  try {
    return action(), MPI_SUCCESS;
  } catch (...) {
    error_class = Service::announce_error();
  }
  if constexpr (std::same_as<Subject, Ticket>) {
    return service.raise(service.tickets.blame_of(subject), error_class);
  } else {
    return service.raise({subject}, error_class);
  }
}

}  // namespace hnbc::interpose
