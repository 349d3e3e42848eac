#pragma once

#include <mpi.h>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <optional>
#include <ranges>
#include <utility>

#include "hnbc/call.hpp"
#include "hnbc/callback.hpp"
#include "hnbc/export.hpp"

namespace hnbc {

namespace detail {
class ScheduledRequest;
struct Prepared;
enum class Caller : bool;
struct Waiter;

/// Whether a request's handle goes on referring to it once it has a callback.
enum class Handle : bool { let_go, kept };
}  // namespace detail

/// What all kinds of request can do. One thread at a time may use a request.
class HNBC_API RequestHandle {
 public:
  /// Whether it has been started, and test() or wait() has yet to report its end.
  [[nodiscard]] bool active() const noexcept { return active_; }

  /// Advances what is pending, and answers whether this request has ended. If it failed, the call that
  /// finds it ended throws its Error. On a request that is not active, it just returns true.
  [[nodiscard]] bool test();
  /// Tests until the request has ended.
  void wait();
  /// Tests until then or for about that long, and answers like test().
  [[nodiscard]] bool wait_for(std::chrono::duration<double> longest);

  /// Has `callback(error)` called once when this active request has ended: by a later test, wait or poll of
  /// its engine, or by the progress thread, and with no lock held. The request reports its end only after
  /// that has returned, or inside it.
  template <CompletionCallback F>
  void on_complete(F callback) & {
    attach(detail::callback_type<F>, std::addressof(callback), detail::Handle::kept);
  }

 protected:
  RequestHandle() = default;
  RequestHandle(RequestHandle&& other) noexcept { *this = std::move(other); }
  /// First ends this request, as the destructor does.
  RequestHandle& operator=(RequestHandle&& other) noexcept {
    if (this == &other) return *this;
    reset();
    core_ = other.core_;
    request_ = std::exchange(other.request_, nullptr);
    active_ = std::exchange(other.active_, false);
    keeps_result_ = other.keeps_result_;
    borrows_ = other.borrows_;
    return *this;
  }
  /// Waits for an active request, and prints its error if it has one.
  ~RequestHandle() { reset(); }

  void start(const detail::Call& call);
  void reset() noexcept {
    if (request_ != nullptr) abandon();
  }
  void attach(const detail::CallbackType& type, void* callable, detail::Handle handle);
  /// Lets an active request go on without this handle.
  void detach();
  /// Under the engine's lock. The caller sees to it that the request is released.
  detail::ScheduledRequest& let_go() noexcept;
  /// Waits, and gives the result of a call that owns its value.
  [[nodiscard]] const std::byte* result();

  // In this order a move copies them one by one. A wider load would stall right after they were stored.
  detail::Core* core_ = nullptr;
  bool active_ = false;
  detail::ScheduledRequest* request_ = nullptr;
  bool keeps_result_ = false;
  bool borrows_ = false;  ///< a buffer that it does not own

 private:
  friend struct detail::Waiter;

  template <class OnEnd>
  bool poll(detail::Caller caller, OnEnd on_end);
  void abandon() noexcept;
  void report_end();
  [[noreturn]] void report_failure();
};

/// A collective that has been started. Its buffers must stay as they are until it has ended.
class HNBC_API [[nodiscard]] Request : public RequestHandle {
 public:
  /// A request that is not active.
  Request() = default;
  explicit Request(const detail::Call& call) { start(call); }

  using RequestHandle::on_complete;
  /// The same, and nothing waits for the request. Its buffers must last until the callback is called.
  template <CompletionCallback F>
  void on_complete(F callback) && {
    attach(detail::callback_type<F>, std::addressof(callback), detail::Handle::let_go);
  }

  /// Lets the collective go on with nothing waiting for it, and leaves this request not active. Unless it has
  /// a callback, all its buffers must be owned(), and its error is printed.
  using RequestHandle::detach;

  /// Hands the collective over to an MPI_Request, for MPI_Test, MPI_Wait and their any, all and some forms.
  /// It gives MPI_REQUEST_NULL if this request is not active, and leaves this one not active.
  [[nodiscard]] MPI_Request to_mpi();
};

/// A collective that owns its value.
template <class T>
class [[nodiscard]] Future : public RequestHandle {
 public:
  Future() = default;
  explicit Future(const detail::Call& call) { start(call); }

  /// Waits for the result. It can be called again.
  [[nodiscard]] T get() { return detail::load<T>(result()); }

  /// As for a Request, with `callback(error, value)`. After an error the value's bytes are zero.
  template <CompletionCallback<T> F>
  void on_complete(F callback) & {
    attach(detail::callback_type<F, T>, std::addressof(callback), detail::Handle::kept);
  }
  template <CompletionCallback<T> F>
  void on_complete(F callback) && {
    attach(detail::callback_type<F, T>, std::addressof(callback), detail::Handle::let_go);
  }
  using RequestHandle::detach;
};

/// A collective that can be started any number of times, one after the other.
class HNBC_API [[nodiscard]] PersistentRequest : public RequestHandle {
 public:
  PersistentRequest() = default;
  explicit PersistentRequest(const detail::Call& call);
  PersistentRequest(PersistentRequest&& other) noexcept { *this = std::move(other); }
  PersistentRequest& operator=(PersistentRequest&& other) noexcept;
  ~PersistentRequest();

  /// Ranks may start different persistent requests in different orders.
  void start();

  /// Starts it this once on other buffers, of the same types and counts as those that it was made with.
  /// For a v or w collective they are the buffers without blocks(), whose tables stay as they were.
  template <SendBuffer Send, ReceiveBufferOrInPlace Receive>
  void start(Send&& send, Receive&& receive) {
    start_on(detail::memory_of(send), detail::memory_of(receive));
  }
  /// The same for a bcast.
  template <ReceiveBuffer Receive>
  void start(Receive&& buffer) {
    start(in_place, buffer);
  }

 private:
  template <class Locate>
  void start_with(Locate operands_for);
  void start_on(const detail::Memory& send, const detail::Memory& receive);
  void discard() noexcept;

  detail::Prepared* prepared_ = nullptr;
};

namespace detail {

/// What the calls on many requests need: to look and to advance without reporting an end.
struct HNBC_API Waiter {
  static bool ended(RequestHandle& request);
  /// One test's worth of progress.
  static bool advance(RequestHandle& request);
  /// One turn of a wait.
  static bool await(RequestHandle& request);
  /// For one that has ended, if its owner is told so without a test or a wait.
  static void hand_back_buffers(RequestHandle& request);
  /// Whether it is active on an engine with a progress thread.
  static bool ends_by_itself(const RequestHandle& request);
};

template <class R>
concept Requests =
    std::ranges::forward_range<R> && std::derived_from<std::ranges::range_value_t<R>, RequestHandle>;

}  // namespace detail

/// Waits until all have ended, then throws the first error. Later requests keep theirs for their own wait().
template <detail::Requests R>
void wait_all(R&& requests) {
  try {
    for (RequestHandle& request : requests) request.wait();
  } catch (...) {
    for (RequestHandle& request : requests) {
      while (!detail::Waiter::await(request)) {
      }
    }
    throw;
  }
}

/// If all have ended, does what wait_all() does and returns true. Otherwise all stay active.
template <detail::Requests R>
[[nodiscard]] bool test_all(R&& requests) {
  for (RequestHandle& request : requests) {
    if (!detail::Waiter::advance(request)) return false;
  }
  wait_all(requests);
  return true;
}

/// Waits until an active one has ended, and gives its position or throws its error. Nothing if none is
/// active.
template <detail::Requests R>
std::optional<std::size_t> wait_any(R&& requests) {
  for (;;) {
    RequestHandle* pending = nullptr;
    std::size_t position = 0;
    for (RequestHandle& request : requests) {
      if (request.active() && detail::Waiter::ended(request)) return request.wait(), position;
      if (request.active() && pending == nullptr) pending = &request;
      ++position;
    }
    if (pending == nullptr) return std::nullopt;
    detail::Waiter::await(*pending);
  }
}

}  // namespace hnbc
