#include "engine/callbacks.hpp"

#include <cstdio>
#include <exception>

#include "engine/errors.hpp"

namespace hnbc::detail {
namespace {

constexpr int callbacks_per_poll = 16;

thread_local Callback* innermost_callback = nullptr;

}  // namespace

void Callbacks::attach(ScheduledRequest& request, const CallbackType& type, void* callable, Handle handle) {
  if (request.callback != nullptr)
    refuse(Fault::request, "on_complete()", " on a request that has a callback");
  auto* const callback =
      new (request.holdings().allocate(sizeof(Callback) + type.bytes)) Callback{type, request, handle};
  type.move_to(callback + 1, callable);
  request.callback = callback;
  ++outstanding_;
  if (request.complete()) due_.push_back(request);
}

bool Callbacks::run(ScheduledRequest* awaited) noexcept {
  finish_returned();
  int count = 0;
  // A callback may release the awaited request, so only the first turn looks at that.
  for (Callback* callback = take(awaited); callback != nullptr;
       callback = ++count < callbacks_per_poll ? take(nullptr) : nullptr) {
    call(*callback);
    lock_.lock_again();
    finish(*callback);
  }
  return count != 0;
}

Callbacks::Tried Callbacks::try_to_run() noexcept {
  finish_returned();
  for (int count = 0; count < callbacks_per_poll; ++count) {
    Callback* const callback = take(nullptr);
    if (callback == nullptr) return {.ran = count != 0, .locked = true};
    call(*callback);
    if (!lock_.try_lock()) {
      callback->next_returned = returned_.load(std::memory_order_relaxed);
      // Pairs with the acquire in finish_returned().
      while (!returned_.compare_exchange_weak(callback->next_returned, callback, std::memory_order_release,
                                              std::memory_order_relaxed)) {
      }
      return {.ran = true, .locked = false};
    }
    finish(*callback);
  }
  return {.ran = true, .locked = true};
}

Callback* Callbacks::take(ScheduledRequest* awaited) noexcept {
  if (due_.empty()) return nullptr;
  const bool awaited_is_due = awaited != nullptr && awaited->complete() && awaited->is_linked();
  if (!awaited_is_due && running()) return nullptr;
  ScheduledRequest& request = awaited_is_due ? *awaited : due_.front();
  request.unlink();
  return request.callback;
}

/// It lets go of the lock.
void Callbacks::call(Callback& callback) noexcept {
  const ScheduledRequest& request = callback.request;
  Callback* const outer = std::exchange(innermost_callback, &callback);
  lock_.unlock();
  try {
    callback.type.run(&callback + 1, request.error,
                      reinterpret_cast<const std::byte*>(request.base(Base::output)));
  } catch (const std::exception& exception) {
    std::fprintf(stderr, "hnbc: a completion callback threw: %s\n", exception.what());
  } catch (...) {
    std::fputs("hnbc: a completion callback threw\n", stderr);
  }
  innermost_callback = outer;
}

void Callbacks::finish(Callback& callback) noexcept {
  ScheduledRequest& request = callback.request;
  request.callback = nullptr;
  request.error_seen = true;
  --outstanding_;
  if (callback.handle == Handle::let_go) ScheduledRequest::destroy(request);
}

void Callbacks::finish_returned() noexcept {
  if (returned_.load(std::memory_order_relaxed) == nullptr) return;
  for (Callback* next = returned_.exchange(nullptr, std::memory_order_acquire); next != nullptr;)
    finish(*std::exchange(next, next->next_returned));
}

bool Callbacks::may_report(const ScheduledRequest& request) noexcept {
  if (request.callback == nullptr) return true;
  return request.callback->reported |= request.callback == innermost_callback;
}

bool Callbacks::running() noexcept { return innermost_callback != nullptr; }

}  // namespace hnbc::detail
