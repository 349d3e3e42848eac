#include "hnbc/request.hpp"

#include <chrono>
#include <cstdio>

#include "engine/collectives/operation.hpp"

namespace hnbc {
namespace {

using detail::Caller;
using detail::Core;
using detail::ScheduledRequest;

/// How many polls one test may make while they all find work.
constexpr int polls_per_test = 16;
/// How long a destructor waits before it says so.
constexpr std::chrono::seconds silent_wait{5};

/// Polls for a while, and runs `on_end` under the lock if the request has ended.
template <class OnEnd>
bool poll_for(Core& core, ScheduledRequest& request, Caller caller, OnEnd on_end) {
  const detail::Report::Stopwatch watch{core.settings.report ? &core.report : nullptr, request};
  bool worked = false;
  {
    const Core::Locked locked{core};
    for (int polls = 0; polls < polls_per_test && !request.complete() && core.progress.poll(&request);
         ++polls) {
      worked = true;
    }
    if (request.complete()) return core.after_end(), on_end(), true;
  }
  core.after_poll(worked, caller);
  return false;
}

void release(Core& core, ScheduledRequest*& request) noexcept {
  ScheduledRequest::destroy(*std::exchange(request, nullptr));
  --core.references;
}

}  // namespace

[[gnu::flatten]] void RequestHandle::start(const detail::Call& call) {
  with_engine_for(call, [&](Core& core, detail::Communicator& communicator) {
    detail::Operation operation{core, communicator, call};
    request_ = &launch(core, communicator, communicator.serials, *operation.cached->program,
                       operation.operands, std::move(operation.holdings));
    core_ = &core;
  });
  active_ = true;
  keeps_result_ = call.owns_value;
}

/// Under the lock.
inline void RequestHandle::report_end() {
  active_ = false;
  if (request_->error) [[unlikely]]
    report_failure();
  if (!keeps_result_) release(*core_, request_);
}

[[gnu::cold, gnu::noinline]] void RequestHandle::report_failure() {
  Error error = *request_->error;
  if (!keeps_result_) release(*core_, request_);
  throw std::move(error);
}

bool RequestHandle::test() {
  return !active_ || poll_for(*core_, *request_, Caller::testing, [this] { report_end(); });
}

[[gnu::flatten]] void RequestHandle::wait() {
  while (active_) poll_for(*core_, *request_, Caller::waiting, [this] { report_end(); });
}

const std::byte* RequestHandle::result() {
  if (request_ == nullptr) throw Error{Fault::request, "get() on a Future that holds no collective"};
  wait();
  if (request_->error) throw Error{*request_->error};
  return reinterpret_cast<const std::byte*>(request_->base(detail::Base::output));
}

void RequestHandle::abandon() noexcept {
  using Clock = std::chrono::steady_clock;
  const auto on_end = [this] {
    if (std::exchange(active_, false) && request_->error) {
      std::fprintf(stderr, "%s (from a request that was destroyed unchecked)\n", request_->error->what());
    }
    release(*core_, request_);
  };
  try {
    std::optional<Clock::time_point> deadline;
    while (!poll_for(*core_, *request_, Caller::waiting, on_end)) {
      if (!deadline) deadline = Clock::now() + silent_wait;
      if (Clock::now() < *deadline) continue;
      deadline = Clock::time_point::max();
      std::fprintf(stderr,
                   "hnbc: the destructor of a request is waiting for the other ranks to finish its %s\n",
                   describe(*request_).c_str());
    }
  } catch (...) {
    std::fprintf(stderr, "%s\n", detail::current_error().what());
  }
}

bool detail::Waiter::ended(RequestHandle& request) {
  if (!request.active_) return true;
  const Core::Locked locked{*request.core_};
  return request.request_->complete();
}

bool detail::Waiter::advance(RequestHandle& request) {
  return !request.active_ || poll_for(*request.core_, *request.request_, Caller::testing, [] {});
}

bool detail::Waiter::await(RequestHandle& request) {
  return !request.active_ || poll_for(*request.core_, *request.request_, Caller::waiting, [] {});
}

}  // namespace hnbc
