#include "interpose/tickets.hpp"

#include <algorithm>

#include "interpose/symbols.hpp"

namespace hnbc::interpose {

void Tickets::close() {
  for (Ticket& ticket : all_) {
    if (ticket.use == Ticket::Use::none) continue;
    ticket.reset();
    retire(ticket);
    ticket.unlink();
  }
  for (Ticket& ticket : spare_) HNBC_LIBRARY(MPI_Request_free)(&ticket.handle);
}

Ticket& Tickets::issue(const detail::Call& call, Ticket::Use use) {
  if (any_abandoned_.load(std::memory_order_relaxed)) [[unlikely]]
    retire_abandoned();
  std::unique_lock locked{lock_};
  if (spare_.empty()) [[unlikely]]
    add_spare(locked);
  Ticket& ticket = spare_.front();
  ticket.unlink();
  those_like(call.comm).push_back(ticket);
  ticket.use = use;
  ticket.blame_.comm = call.comm;
  in_use_.store(in_use_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  locked.unlock();

  try {
    if (call.op.form == detail::Op::Form::borrowed) {
      ops.keep(call.op.handle);
      ticket.kept_op_ = call.op.handle;
    }
    ticket.take_on(call);
  } catch (...) {
    retire(ticket);
    throw;
  }
  return ticket;
}

[[gnu::cold, gnu::noinline]] void Tickets::add_spare(std::unique_lock<detail::Lock>& locked) {
  locked.unlock();
  MPI_Request handle = own_.make_idle_request();
  locked.lock();
  try {
    by_handle_.add(all_.emplace_back(handle));
  } catch (const std::bad_alloc&) {
    locked.unlock();
    HNBC_LIBRARY(MPI_Request_free)(&handle);
    throw;
  }
  spare_.push_front(all_.back());
}

void Tickets::retire(Ticket& ticket) {
  if (ticket.use == Ticket::Use::persistent) ticket.PersistentRequest::operator=({});
  if (ticket.kept_op_ != MPI_OP_NULL) ops.release(std::exchange(ticket.kept_op_, MPI_OP_NULL));
  Handler released_after_the_lock;
  const std::scoped_lock locked{lock_};
  if (ticket.blame_.handler) [[unlikely]]
    released_after_the_lock.swap(ticket.blame_.handler);
  ticket.use = Ticket::Use::none;
  ticket.unlink();
  spare_.push_front(ticket);
  in_use_.store(in_use_.load(std::memory_order_relaxed) - 1, std::memory_order_relaxed);
}

void Tickets::abandon(Ticket& ticket) {
  const std::scoped_lock locked{lock_};
  ticket.unlink();
  abandoned_.push_back(ticket);
  any_abandoned_.store(true, std::memory_order_relaxed);
}

/// Two for each new ticket, so that they cannot pile up.
[[gnu::cold, gnu::noinline]] void Tickets::retire_abandoned() {
  for (int turn = 0; turn < 2; ++turn) {
    std::unique_lock locked{lock_};
    if (abandoned_.empty()) return any_abandoned_.store(false, std::memory_order_relaxed);
    Ticket& ticket = abandoned_.front();
    ticket.unlink();
    locked.unlock();
    if (detail::Waiter::advance(ticket)) {
      ticket.reset();
      retire(ticket);
    } else {
      abandon(ticket);
    }
  }
}

Blame Tickets::blame_of(const Ticket& ticket) {
  const std::scoped_lock locked{lock_};
  return ticket.blame_;
}

void Tickets::outlive(MPI_Comm comm) {
  // One that has a handler belongs to an earlier communicator with the same handle.
  const auto is_its = [comm](const Ticket& ticket) {
    return ticket.blame_.comm == comm && !ticket.blame_.handler;
  };
  detail::Queue<Ticket>& candidates = those_like(comm);
  if (const std::scoped_lock locked{lock_}; std::none_of(candidates.begin(), candidates.end(), is_its))
    return;
  const Handler handler = handler_of(comm);
  const std::scoped_lock locked{lock_};
  for (Ticket& ticket : candidates) {
    if (is_its(ticket)) ticket.blame_.handler = handler;
  }
}

}  // namespace hnbc::interpose
