#pragma once

#include <cstddef>

#include "engine/drop_box.hpp"
#include "engine/lock.hpp"
#include "hnbc/request.hpp"
#include "requests/scheduled_request.hpp"

namespace hnbc::detail {

/// A user's callback until it has returned. It lies in its request's holdings, before the user's callable.
struct alignas(cache_line) Callback {
  const CallbackType& type;
  ScheduledRequest& request;
  Handle handle;
  bool reported = false;  ///< it has itself tested or waited for its request
  Callback* next_returned = nullptr;
};

/// Runs the callbacks of an engine's requests, outside its lock. All else here happens under that.
///
/// Callbacks do not nest, or a backlog of them that each wait would overflow the stack. The exception is
/// that of the very request which a callback waits for.
class Callbacks {
 public:
  /// `due` is where requests with a callback go when they end.
  Callbacks(Lock& lock, Queue<ScheduledRequest>& due) : lock_{lock}, due_{due} {}

  /// Throws what moving the callable throws, and std::bad_alloc.
  void attach(ScheduledRequest& request, const CallbackType& type, void* callable, Handle handle);

  /// Whether any has yet to return.
  [[nodiscard]] bool any() const { return outstanding_ != 0; }

  /// Runs some of those that are due, `awaited`'s first, and answers whether there were any.
  bool run(ScheduledRequest* awaited = nullptr) noexcept;

  struct Tried {
    bool ran;
    bool locked;
  };
  /// The same without waiting for the lock, which the caller may so have lost.
  Tried try_to_run() noexcept;

  /// For a request that has ended: whether its handle may say so, which is after its callback or inside it.
  [[nodiscard]] static bool may_report(const ScheduledRequest& request) noexcept;
  /// Whether this thread is inside one.
  [[nodiscard]] static bool running() noexcept;

 private:
  template <class Relock>
  Tried run_some(ScheduledRequest* awaited, Relock relock) noexcept;
  Callback* take(ScheduledRequest* awaited) noexcept;
  void call(Callback& callback) noexcept;
  void finish(Callback& callback) noexcept;

  std::size_t outstanding_ = 0;
  Lock& lock_;
  Queue<ScheduledRequest>& due_;
  /// Those whose threads could not get the lock back.
  DropBox<Callback, &Callback::next_returned> returned_;
};

}  // namespace hnbc::detail
