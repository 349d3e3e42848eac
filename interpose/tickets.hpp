#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <deque>
#include <mutex>

#include "engine/lock.hpp"
#include "hnbc/request.hpp"
#include "interpose/handle_table.hpp"
#include "interpose/kept_ops.hpp"
#include "interpose/own_comm.hpp"
#include "requests/request_base.hpp"

namespace hnbc::interpose {

/// Where a request's errors go.
struct Blame {
  MPI_Comm comm = MPI_COMM_NULL;
  Handler handler{};  ///< the one that it had, once the program has freed it
};

/// A collective behind an MPI_Request. The handle is one of the library's own that is never active, so it
/// converts to Fortran like any other, and the library skips it in an array of its requests.
class Ticket : public PersistentRequest, public detail::QueueHook {
 public:
  enum class Use : std::uint8_t { none, once, persistent };

  explicit Ticket(MPI_Request idle) : handle{idle} {}

  /// Starts a call that is made once, or prepares a persistent one. Throws Error.
  void take_on(const detail::Call& call) {
    if (use == Use::once) return RequestHandle::start(call);
    PersistentRequest::operator=(PersistentRequest{call});
  }

  using RequestHandle::reset;

  MPI_Request handle;
  Use use = Use::none;

 private:
  friend class Tickets;

  Blame blame_;
  MPI_Op kept_op_ = MPI_OP_NULL;
};

/// All the tickets of a process. Each keeps its handle from one use to the next. Thread-safe.
class Tickets {
 public:
  Tickets(OwnComm& own, detail::Lock::Threads threads) : ops{threads}, own_{own} { lock_.allow(threads); }

  /// Waits for those that are active, and lets go of MPI. The handles that the program still holds stay
  /// valid.
  void close();

  [[nodiscard]] bool any() const { return in_use_.load(std::memory_order_relaxed) != 0; }

  /// Null if the handle is the library's.
  [[nodiscard]] Ticket* find(MPI_Request handle) const { return any() ? by_handle_.find(handle) : nullptr; }

  /// A ticket that has taken on the call. Throws Error and std::bad_alloc.
  [[nodiscard]] Ticket& issue(const detail::Call& call, Ticket::Use use);
  /// It is not active.
  void retire(Ticket& ticket);
  /// Lets an active one go on without its handle.
  void abandon(Ticket& ticket);

  [[nodiscard]] Blame blame_of(const Ticket& ticket);
  /// Keeps the communicator's error handler for its tickets. Throws Error and std::bad_alloc.
  void outlive(MPI_Comm comm);

  KeptOps ops;

 private:
  detail::Queue<Ticket>& those_like(MPI_Comm comm) {
    return by_comm_[detail::hash_of(comm) % by_comm_.size()];
  }
  void add_spare(std::unique_lock<detail::Lock>& locked);
  void retire_abandoned();

  OwnComm& own_;
  detail::Lock lock_;  ///< never held in a call to MPI or to the engine
  std::deque<Ticket> all_;
  HandleTable<Ticket> by_handle_;
  std::atomic<std::size_t> in_use_ = 0;
  std::atomic<bool> any_abandoned_ = false;
  // Each ticket is in one of these.
  detail::Queue<Ticket> spare_;
  detail::Queue<Ticket> abandoned_;
  std::array<detail::Queue<Ticket>, 1024> by_comm_;
};

}  // namespace hnbc::interpose
