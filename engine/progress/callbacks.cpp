#include "engine/progress/callbacks.hpp"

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

/// After each callback, `relock()` answers whether it has got the lock back.
template <class Relock>
Callbacks::Tried Callbacks::run_some(ScheduledRequest* awaited, Relock relock) noexcept {
  returned_.collect([this](Callback& callback) { finish(callback); });
  for (int count = 0; count < callbacks_per_poll; ++count) {
    // A callback may release the awaited request, so only the first turn looks at that.
    Callback* const callback = take(count == 0 ? awaited : nullptr);
    if (callback == nullptr) return {.ran = count != 0, .locked = true};
    call(*callback);
    if (!relock()) {
      returned_.leave(*callback);
      return {.ran = true, .locked = false};
    }
    finish(*callback);
  }
  return {.ran = true, .locked = true};
}

bool Callbacks::run(ScheduledRequest* awaited) noexcept {
  return run_some(awaited, [this] { return lock_.lock_again(), true; }).ran;
}

Callbacks::Tried Callbacks::try_to_run() noexcept {
  return run_some(nullptr, [this] { return lock_.try_lock(); });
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

bool Callbacks::may_report(const ScheduledRequest& request) noexcept {
  if (request.callback == nullptr) return true;
  return request.callback->reported |= request.callback == innermost_callback;
}

bool Callbacks::running() noexcept { return innermost_callback != nullptr; }

}  // namespace hnbc::detail
