// MPI's progress rule where the library has no hook for it: a collective must advance while its rank is in
// any other call. With a hook, all of this is just the library's own call.

#pragma once

#include <mpi.h>

#include "hnbc/exchanges.hpp"
#include "interpose/async_task.hpp"
#include "interpose/service.hpp"
#include "interpose/symbols.hpp"

namespace hnbc::interpose {

/// For a call that a program may repeat until it succeeds.
inline void poll_once() {
  if constexpr (!library_polls) {
    if (any_tickets()) Service::running()->core->try_poll();
  }
}

/// Whether another thread may start a collective that nothing would advance but a call that blocks now.
inline bool must_watch_other_threads(const Service& service) {
  return !has_async_tasks && service.threads == detail::Lock::Threads::many;
}

/// Whether a collective may need polls before a call that blocks now has returned.
inline bool may_need_polls() {
  const Service* service = library_polls ? nullptr : Service::running();
  return service != nullptr && service->core != nullptr && !service->core->has_thread() &&
         (service->tickets.any() || must_watch_other_threads(*service));
}

/// One turn of a wait for something of the library's. It answers whether a collective is pending.
inline bool take_turn(const Service& service) {
  const Engine::Polled polled = service.tickets.any() ? service.core->try_poll() : Engine::Polled{};
  service.core->after_poll(polled.worked, detail::Caller::testing);
  return polled.pending;
}

/// Calls `test(done)` for as long as hnbc needs polls, and `block()` if that was not enough.
template <class Test, class Block>
int poll_or_block(Test test, Block block) {
  while (may_need_polls()) {
    int done = 0;
    if (const int code = test(done); code != MPI_SUCCESS || done != 0) return code;
    if (!take_turn(*Service::running()) && !must_watch_other_threads(*Service::running())) break;
  }
  return block();
}

/// MPI_Wait on a request of the library's.
inline int wait_for_library(MPI_Request* request, MPI_Status* status) {
  return poll_or_block([&](int& done) { return HNBC_LIBRARY(MPI_Test)(request, &done, status); },
                       [&] { return HNBC_LIBRARY(MPI_Wait)(request, status); });
}

/// Runs a step that only serves progress. If it fails, the library's call is still made, and reports what is
/// wrong with its arguments.
template <class Step>
void as_a_precaution(Step step) noexcept {
  Service* service = library_polls ? nullptr : Service::running();
  try {
    if (service != nullptr && service->core != nullptr) step(*service);
  } catch (...) {
    (void)Service::announce_error();
  }
}

/// Precedes a collective call that only the library can make and that blocks. Once all members have come this
/// far, that call needs nothing more from hnbc. It does nothing if some belong to another job, which may be
/// running without the drop-in.
inline void await_members(MPI_Comm comm) noexcept {
  as_a_precaution([comm](Service& service) {
    // A barrier between two groups only says that the other group has come.
    int barriers = 0;
    service.if_covered(comm,
                       [&](const detail::Communicator& members) { barriers = members.is_inter() ? 2 : 1; });
    for (; barriers > 0; --barriers) ibarrier(comm).wait();
  });
}

}  // namespace hnbc::interpose

/// Defines a call as the library's, after `...`, whose temporaries last until that has returned.
#define HNBC_PRECEDED(Name, arity, ...) \
  HNBC_DEFINE(Name, arity) { return __VA_ARGS__, HNBC_LIBRARY(Name)(HNBC_ARGUMENTS(arity)); }

/// Defines a call that a program may repeat until it succeeds.
#define HNBC_POLLING(Name, arity) HNBC_PRECEDED(Name, arity, poll_once())
