#include "hnbc/request.hpp"

#include <chrono>
#include <cstdio>

#include "engine/collectives/operation.hpp"
#include "engine/diagnosis/words.hpp"

namespace hnbc {
namespace {

using detail::Caller;
using detail::Core;
using detail::ScheduledRequest;

/// How many polls one test may make while they all find work.
constexpr int polls_per_test = 16;
/// How long a destructor waits before it says so.
constexpr std::chrono::seconds silent_wait{5};

/// For a request that has ended or has a callback.
void release(ScheduledRequest& request) noexcept {
  if (request.callback == nullptr) [[likely]]
    return ScheduledRequest::destroy(request);
  request.callback->handle = detail::Handle::let_go;
}

/// For a request that is complete, before its owner learns that and may change the buffers. One who has
/// closed the engine knows it already, and may have freed them.
void check_input(const Core& core, const ScheduledRequest& request) noexcept {
  if (request.observation != nullptr && !core.closed()) [[unlikely]]
    detail::Checker::compare_input(*request.observation);
}

void print_if_detached_fails(void* /*argument*/, const std::optional<Error>& error) noexcept {
  if (error) std::fprintf(stderr, "%s (from a request that was detached)\n", error->what());
}

[[gnu::noinline]] ScheduledRequest& launch_keyed(Core& core, detail::Communicator& communicator,
                                                 const Options& options, detail::Operation& operation) {
  return launch(core, communicator, communicator.serials.of(options.key), *operation.cached->program,
                operation.operands, std::move(operation.holdings), detail::Form::nonblocking, options.stream);
}

}  // namespace

/// Polls for a while. If the request has ended, it runs `on_end` under the lock and returns true. Otherwise a
/// callback may have done anything to this handle.
template <class OnEnd>
inline bool RequestHandle::poll(Caller caller, OnEnd on_end) {
  Core& core = *core_;
  ScheduledRequest& request = *request_;
  // Once its engine is gone, the core may end with this request.
  const detail::Report::Stopwatch watch{core.settings.report && !core.closed() ? &core.report : nullptr,
                                        request};
  bool worked = false;
  {
    const Core::Locked locked{core};
    for (int polls = 0; polls < polls_per_test && !request.complete() && core.progress.poll(&request);
         ++polls) {
      worked = true;
      if (core.lock_is_wanted()) break;
    }
    bool ended = request.complete();
    if (core.callbacks.any()) [[unlikely]] {
      const bool was_active = active_;
      if (core.call_back(&request)) {
        worked = true;
        if (request_ != &request || active_ != was_active) return false;
      }
      ended = request.complete() && detail::Callbacks::may_report(request);
    }
    if (ended) return core.after_end(), on_end(), true;
  }
  core.after_poll(worked, caller);
  return false;
}

ScheduledRequest& RequestHandle::let_go() noexcept {
  active_ = false;
  --core_->references;
  return *std::exchange(request_, nullptr);
}

[[gnu::flatten]] void RequestHandle::start(const detail::Call& call) {
  with_engine_for(call, [&](Core& core, detail::Communicator& communicator) {
    detail::Operation operation{core, communicator, call};
    borrows_ = operation.borrows;
    if (call.options.key) [[unlikely]] {
      request_ = &launch_keyed(core, communicator, call.options, operation);
    } else {
      request_ = &launch(core, communicator, communicator.serials, *operation.cached->program,
                         operation.operands, std::move(operation.holdings), call.form, call.options.stream);
    }
    core_ = &core;
  });
  active_ = true;
  keeps_result_ = call.owns_value;
}

/// Under the lock.
inline void RequestHandle::report_end() {
  active_ = false;
  check_input(*core_, *request_);
  if (request_->error) [[unlikely]]
    report_failure();
  if (!keeps_result_) release(let_go());
}

[[gnu::cold, gnu::noinline]] void RequestHandle::report_failure() {
  Error error = *request_->error;
  if (!keeps_result_) release(let_go());
  throw std::move(error);
}

bool RequestHandle::test() {
  return !active_ || poll(Caller::testing, [this] { report_end(); }) || !active_;
}

[[gnu::flatten]] void RequestHandle::wait() {
  while (active_) poll(Caller::waiting, [this] { report_end(); });
}

bool RequestHandle::wait_for(std::chrono::duration<double> longest) {
  const auto start = std::chrono::steady_clock::now();
  while (active_ && !detail::Waiter::await(*this)) {
    if (!(std::chrono::steady_clock::now() - start < longest)) return !active_;
  }
  return wait(), true;
}

void RequestHandle::attach(const detail::CallbackType& type, void* callable, detail::Handle handle) try {
  if (!active_) detail::refuse(Fault::request, "on_complete()", " on a request that is not active");
  Core& core = *core_;
  ScheduledRequest& request = *request_;
  // Once the lock is free, the callback may run in another thread and destroy this handle.
  const Core::Locked locked{core};
  if (request.complete()) check_input(core, request);
  core.callbacks.attach(request, type, callable, handle);
  if (handle == detail::Handle::let_go) let_go();
  core.rouse_thread();
  // Nothing polls an engine that is gone.
  if (core.closed()) [[unlikely]]
    core.call_back(&request);
} catch (const std::bad_alloc&) {
  throw detail::current_error();
}

void RequestHandle::detach() {
  if (!active_) return;
  const Core::Locked locked{*core_};
  if (request_->callback != nullptr) return release(let_go());
  if (borrows_) {
    detail::refuse(
        Fault::buffer, "detach()",
        " on a request that borrows a buffer; pass hnbc::owned(std::move(buffer)), or use on_complete()");
  }
  let_go().hand_to({print_if_detached_fails, nullptr});
}

const std::byte* RequestHandle::result() {
  if (request_ == nullptr) throw Error{Fault::request, "get() on a Future that holds no collective"};
  wait();
  if (request_->error) throw Error{*request_->error};
  return reinterpret_cast<const std::byte*>(request_->base(detail::Base::output));
}

void RequestHandle::abandon() noexcept {
  if (core_->disowned()) [[unlikely]]
    return active_ = false, void(request_ = nullptr);
  using Clock = std::chrono::steady_clock;
  const auto on_end = [this] {
    if (active_ && request_->error && !request_->error_seen && request_->callback == nullptr) {
      std::fprintf(stderr, "%s (from a request that was destroyed unchecked)\n", request_->error->what());
    }
    release(let_go());
  };
  try {
    std::optional<Clock::time_point> deadline;
    while (!poll(Caller::waiting, on_end) && request_ != nullptr) {
      if (!deadline) deadline = Clock::now() + silent_wait;
      if (Clock::now() < *deadline) continue;
      deadline = Clock::time_point::max();
      std::fprintf(stderr,
                   "hnbc: the destructor of a request is waiting for the other ranks to finish its %s\n",
                   request_words(*request_).c_str());
    }
  } catch (...) {
    std::fprintf(stderr, "%s\n", detail::current_error().what());
  }
}

bool detail::Waiter::ended(RequestHandle& request) {
  if (!request.active_) return true;
  {
    const Core::Locked locked{*request.core_};
    if (!request.request_->complete()) return false;
    if (detail::Callbacks::may_report(*request.request_)) return true;
  }
  // Nothing else may be running its engine's callbacks.
  return advance(request);
}

bool detail::Waiter::advance(RequestHandle& request) {
  return !request.active_ || request.poll(Caller::testing, [] {}) || !request.active_;
}

bool detail::Waiter::await(RequestHandle& request) {
  return !request.active_ || request.poll(Caller::waiting, [] {}) || !request.active_;
}

void detail::Waiter::hand_back_buffers(RequestHandle& request) {
  if (!request.active_ || !request.core_->diagnosis) return;
  const Core::Locked locked{*request.core_};
  check_input(*request.core_, *request.request_);
}

bool detail::Waiter::ends_by_itself(const RequestHandle& request) {
  return request.active_ && request.core_->has_thread();
}

}  // namespace hnbc
