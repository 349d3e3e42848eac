// MPI's Test and Wait calls, on any mix of hnbc's requests and the library's.
//
// To the library a ticket's handle is a request that is not active, so it gets each array as it is and deals
// with all but the active tickets.

#include <mpi.h>

#include <memory>
#include <span>

#include "interpose/progress.hpp"
#include "interpose/service.hpp"
#include "interpose/symbols.hpp"

namespace hnbc::interpose {
namespace {

using detail::Waiter;

Ticket* active_ticket_at(const MPI_Request* request) {
  Ticket* ticket = ticket_at(request);
  return ticket != nullptr && ticket->active() ? ticket : nullptr;
}

/// One of Waiter's functions. From inside an op or a poll the engine cannot be asked, and the answer is no.
bool has_ended(Ticket& ticket, bool (*ask)(RequestHandle&) = Waiter::advance) noexcept {
  try {
    return ask(ticket);
  } catch (const Error&) {
    return false;
  }
}

/// What a call does to a request that has ended.
enum class Effect : bool { look, complete };

/// The first failure among the tickets of one call. Its handler runs once the call has done all else.
class Outcome {
 public:
  /// Waits for the ticket, and gives its error class.
  int take(Ticket& ticket, MPI_Request& handle, MPI_Status* status, Effect effect = Effect::complete) {
    if (status != MPI_STATUS_IGNORE) *status = service_.empty_status;
    if (effect == Effect::look) return Waiter::hand_back_buffers(ticket), MPI_SUCCESS;
    int error_class = MPI_SUCCESS;
    try {
      ticket.wait();
    } catch (...) {
      error_class = note_failure(ticket);
    }
    if (ticket.use == Ticket::Use::once && !ticket.active()) {
      handle = MPI_REQUEST_NULL;
      service_.tickets.retire(ticket);
    }
    return error_class;
  }

  /// The same for a call with an array of statuses, of which `filled` hold others' already.
  void take(Ticket& ticket, MPI_Request& handle, MPI_Status* statuses, int position, int filled,
            Effect effect) {
    if (statuses == MPI_STATUSES_IGNORE) return void(take(ticket, handle, MPI_STATUS_IGNORE, effect));
    const bool failed_before = failed();
    const int error_class = take(ticket, handle, statuses + position, effect);
    // MPI sets these fields only if some request has failed.
    for (int other = 0; failed() && !failed_before && other < filled; ++other)
      statuses[other].MPI_ERROR = MPI_SUCCESS;
    statuses[position].MPI_ERROR = error_class;
  }

  [[nodiscard]] int of_one() { return failed() ? service_.raise(blame_, error_class_) : MPI_SUCCESS; }
  [[nodiscard]] int of_many() { return of_one() == MPI_SUCCESS ? MPI_SUCCESS : MPI_ERR_IN_STATUS; }

 private:
  [[nodiscard]] bool failed() const { return error_class_ != MPI_SUCCESS; }

  [[gnu::cold, gnu::noinline]] int note_failure(const Ticket& ticket) {
    const int error_class = Service::announce_error();
    if (!failed()) error_class_ = error_class, blame_ = service_.tickets.blame_of(ticket);
    return error_class;
  }

  Service& service_ = *Service::running();
  int error_class_ = MPI_SUCCESS;
  Blame blame_;
};

int conclude(Ticket& ticket, MPI_Request& handle, MPI_Status* status, Effect effect = Effect::complete) {
  Outcome outcome;
  outcome.take(ticket, handle, status, effect);
  return outcome.of_one();
}

/// The array of one call. `library` is always the library's part of that call, on the whole array.
class Requests {
 public:
  Requests(int count, const MPI_Request* handles, Effect effect = Effect::complete) : effect_{effect} {
    if (!any_tickets() || count <= 0 || handles == nullptr) return;
    handles_ = {const_cast<MPI_Request*>(handles), static_cast<std::size_t>(count)};
    const Tickets& tickets = Service::running()->tickets;
    for (MPI_Request handle : handles_) {
      Ticket* ticket = tickets.find(handle);
      if (first_ == nullptr && ticket != nullptr && ticket->active()) first_ = ticket;
      mixed_ |= ticket == nullptr && handle != MPI_REQUEST_NULL;
    }
  }

  /// Whether the library can make the call alone.
  [[nodiscard]] bool without_tickets() const { return first_ == nullptr; }

  /// For a call that goes round until something has ended.
  Requests& waiting() { return turn_ = mixed_ ? Waiter::advance : Waiter::await, *this; }

  template <class Library>
  int wait_all(MPI_Status* statuses, Library library) {
    if (mixed_) {
      if (const int code = library(); code != MPI_SUCCESS) return leave_pending(statuses), code;
    } else if (statuses != MPI_STATUSES_IGNORE) {
      std::fill_n(statuses, handles_.size(), Service::running()->empty_status);
    }
    return take_all(statuses);
  }

  template <class Library>
  int test_all(int* flag, MPI_Status* statuses, Library library) {
    if (without_tickets() || flag == nullptr) return poll_once(), library();
    MPI_Request* const pending = find_ticket([](Ticket& ticket) { return !has_ended(ticket); });
    if (pending != nullptr && !mixed_) return *flag = 0, MPI_SUCCESS;
    if (const int code = pending == nullptr ? library() : with_endless_request_at(*pending, library);
        code != MPI_SUCCESS)
      return *flag = 0, leave_pending(statuses), code;
    return *flag != 0 ? take_all(statuses) : MPI_SUCCESS;
  }

  template <class Library>
  int test_any(int* index, int* flag, MPI_Status* status, Library library) {
    if (without_tickets() || index == nullptr || flag == nullptr) return poll_once(), library();
    advance();
    if (MPI_Request* ended = find_ticket([](Ticket& ticket) { return has_ended(ticket, Waiter::ended); })) {
      *flag = 1;
      *index = static_cast<int>(ended - handles_.data());
      return conclude(*ticket_at(ended), *ended, status, effect_);
    }
    *index = MPI_UNDEFINED;
    const int code = mixed_ ? library() : MPI_SUCCESS;
    *flag = *index != MPI_UNDEFINED;
    return code;
  }

  template <class Library>
  int test_some(int* count, int* indices, MPI_Status* statuses, Library library) {
    if (without_tickets() || count == nullptr || indices == nullptr) return poll_once(), library();
    advance();
    *count = 0;
    if (const int code = mixed_ ? library() : MPI_SUCCESS; code != MPI_SUCCESS) return code;
    if (*count == MPI_UNDEFINED) *count = 0;
    Outcome outcome;
    for_each_ticket([&](int position, Ticket& ticket) {
      if (!has_ended(ticket, Waiter::ended)) return;
      outcome.take(ticket, handles_[position], statuses, *count, *count, effect_);
      indices[(*count)++] = position;
    });
    return outcome.of_many();
  }

 private:
  /// A poll for one ticket serves all, since they share the engine. Waiter::ended() then only looks.
  void advance() { has_ended(*first_, turn_); }

  /// Calls `visit(position, ticket)` for each active ticket.
  template <class Visit>
  void for_each_ticket(Visit visit) {
    for (int position = 0; position < std::ssize(handles_); ++position) {
      if (Ticket* ticket = active_ticket_at(&handles_[position])) visit(position, *ticket);
    }
  }

  /// The handle of the first active ticket that passes the test, or null.
  template <class Test>
  MPI_Request* find_ticket(Test test) {
    for (MPI_Request& handle : handles_) {
      Ticket* ticket = active_ticket_at(&handle);
      if (ticket != nullptr && test(*ticket)) return &handle;
    }
    return nullptr;
  }

  int take_all(MPI_Status* statuses) {
    Outcome outcome;
    for_each_ticket([&](int position, Ticket& ticket) {
      outcome.take(ticket, handles_[position], statuses, position, static_cast<int>(handles_.size()),
                   effect_);
    });
    return outcome.of_many();
  }

  /// After one of the library's requests has failed.
  void leave_pending(MPI_Status* statuses) {
    if (statuses == MPI_STATUSES_IGNORE) return;
    for_each_ticket(
        [&](int position, Ticket& /*ticket*/) { statuses[position].MPI_ERROR = MPI_ERR_PENDING; });
  }

  /// So the library advances its requests, and completes none.
  template <class Library>
  static int with_endless_request_at(MPI_Request& place, Library library) {
    const auto restore = [ticket = place](MPI_Request* changed) { *changed = ticket; };
    const std::unique_ptr<MPI_Request, decltype(restore)> restored{&place, restore};
    place = Service::running()->own.endless_request();
    return library();
  }

  Effect effect_;
  std::span<MPI_Request> handles_;
  Ticket* first_ = nullptr;  ///< among the active tickets
  bool mixed_ = false;       ///< whether any request is the library's
  bool (*turn_)(RequestHandle&) = Waiter::advance;
};

template <class Library>
int test_one(MPI_Request* request, int* flag, MPI_Status* status, Effect effect, Library library) {
  Ticket* ticket = flag == nullptr ? nullptr : active_ticket_at(request);
  if (ticket == nullptr) return poll_once(), library();
  *flag = has_ended(*ticket);
  return *flag != 0 ? conclude(*ticket, *request, status, effect) : MPI_SUCCESS;
}

[[gnu::flatten]] int wait_one(MPI_Request* request, MPI_Status* status) {
  Ticket* ticket = active_ticket_at(request);
  return ticket == nullptr ? wait_for_library(request, status) : conclude(*ticket, *request, status);
}

int wait_all(int count, MPI_Request* handles, MPI_Status* statuses) {
  const auto library = [&] {
    return poll_or_block(
        [&](int& done) { return HNBC_LIBRARY(MPI_Testall)(count, handles, &done, statuses); },
        [&] { return HNBC_LIBRARY(MPI_Waitall)(count, handles, statuses); });
  };
  Requests requests{count, handles};
  return requests.without_tickets() ? library() : requests.wait_all(statuses, library);
}

/// Repeats `test(requests, done)` until it is done, unless the library can wait by itself.
template <class Test, class Block>
int wait_by_testing(Requests requests, Test test, Block block) {
  if (requests.without_tickets())
    return poll_or_block([&](int& done) { return test(requests, done); }, block);
  int code = MPI_SUCCESS;
  for (int done = 0; code == MPI_SUCCESS && done == 0;) code = test(requests.waiting(), done);
  return code;
}

int wait_any(int count, MPI_Request* handles, int* index, MPI_Status* status) {
  const auto test = [&](Requests& requests, int& done) {
    return requests.test_any(index, &done, status,
                             [&] { return HNBC_LIBRARY(MPI_Testany)(count, handles, index, &done, status); });
  };
  return wait_by_testing({count, handles}, test,
                         [&] { return HNBC_LIBRARY(MPI_Waitany)(count, handles, index, status); });
}

int wait_some(int count, MPI_Request* handles, int* ended, int* indices, MPI_Status* statuses) {
  const auto test = [&](Requests& requests, int& done) {
    const int code = requests.test_some(ended, indices, statuses, [&] {
      return HNBC_LIBRARY(MPI_Testsome)(count, handles, ended, indices, statuses);
    });
    done = code == MPI_SUCCESS && *ended != 0;
    return code;
  };
  return wait_by_testing({count, handles}, test, [&] {
    return HNBC_LIBRARY(MPI_Waitsome)(count, handles, ended, indices, statuses);
  });
}

}  // namespace
}  // namespace hnbc::interpose

using namespace hnbc::interpose;

HNBC_FORWARD(MPI_Wait, 2, wait_one)
HNBC_FORWARD(MPI_Waitall, 3, wait_all)
HNBC_FORWARD(MPI_Waitany, 4, wait_any)
HNBC_FORWARD(MPI_Waitsome, 5, wait_some)

/// A call that is `...`, in which `library` is the library's part. Programs repeat these in tight loops, so
/// without tickets they are only a jump.
#define HNBC_TEST(Name, arity, ...)                                                                 \
  [[gnu::noinline]] static int Name##_with_tickets(BOOST_PP_ENUM(arity, HNBC_PARAMETER, P##Name)) { \
    const auto library = [&] { return HNBC_LIBRARY(Name)(HNBC_ARGUMENTS(arity)); };                 \
    return __VA_ARGS__;                                                                             \
  }                                                                                                 \
  HNBC_DEFINE(Name, arity) {                                                                        \
    return any_tickets() ? Name##_with_tickets(HNBC_ARGUMENTS(arity))                               \
                         : HNBC_LIBRARY(Name)(HNBC_ARGUMENTS(arity));                               \
  }

/// A call on an array, as the member of Requests that takes the arguments `...`.
#define HNBC_TEST_MANY(Name, arity, effect, member, ...) \
  HNBC_TEST(Name, arity, Requests{a0, a1, effect}.member(__VA_ARGS__, library))

HNBC_TEST(MPI_Test, 3, test_one(a0, a1, a2, Effect::complete, library))
HNBC_TEST_MANY(MPI_Testall, 4, Effect::complete, test_all, a2, a3)
HNBC_TEST_MANY(MPI_Testany, 5, Effect::complete, test_any, a2, a3, a4)
HNBC_TEST_MANY(MPI_Testsome, 5, Effect::complete, test_some, a2, a3, a4)

HNBC_TEST(MPI_Request_get_status, 3, test_one(&a0, a1, a2, Effect::look, library))
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
HNBC_TEST_MANY(MPI_Request_get_status_all, 4, Effect::look, test_all, a2, a3)
HNBC_TEST_MANY(MPI_Request_get_status_any, 5, Effect::look, test_any, a2, a3, a4)
HNBC_TEST_MANY(MPI_Request_get_status_some, 5, Effect::look, test_some, a2, a3, a4)
#endif

#if MPICH_NUMVERSION >= 40300000
HNBC_DEFINE(MPIX_Request_is_complete, 1) {
  Ticket* ticket = active_ticket_at(&a0);
  return ticket != nullptr ? has_ended(*ticket, Waiter::ended) : HNBC_LIBRARY(MPIX_Request_is_complete)(a0);
}
#endif
