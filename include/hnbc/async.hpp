#pragma once

// co_await and std::future for requests. Both stand on on_complete().

#include <concepts>
#include <coroutine>
#include <exception>
#include <future>
#include <optional>
#include <type_traits>
#include <utility>

#include "hnbc/request.hpp"

namespace hnbc {
namespace detail {

template <class R>
concept AnyRequest = std::derived_from<std::remove_cvref_t<R>, RequestHandle>;

/// Waits, and gives the request's value if it has one.
template <AnyRequest R>
auto finish(R& request) {
  if constexpr (requires { request.get(); }) {
    return request.get();
  } else {
    request.wait();
  }
}

/// For a request that others may use too, and that so reports its own end. `R` may be a reference.
template <class R, class Executor>
struct SharingAwaiter {
  R request;
  Executor executor;

  [[nodiscard]] bool await_ready() const noexcept { return !request.active(); }
  void await_suspend(std::coroutine_handle<> coroutine) {
    // The executor moves out of the coroutine's frame, which may be gone before it has returned.
    static_cast<RequestHandle&>(request).on_complete(
        [coroutine, run = std::move(executor)](const std::optional<Error>& /*error*/) mutable {
          run(coroutine);
        });
  }
  auto await_resume() { return finish(request); }
};

/// For a temporary. The engine releases it after the coroutine has gone on, which saves that a wait.
template <class R, class Executor>
struct OwningAwaiter {
  using Result = decltype(finish(std::declval<R&>()));

  R request;
  Executor executor;
  std::optional<Error> error{};
  std::optional<std::conditional_t<std::is_void_v<Result>, bool, Result>> value{};

  [[nodiscard]] bool await_ready() const noexcept { return !request.active(); }
  void await_suspend(std::coroutine_handle<> coroutine) {
    std::move(request).on_complete([this, coroutine, run = std::move(executor)](
                                       const std::optional<Error>& failure, auto... result) mutable {
      if (failure) error = failure;
      value.emplace(result...);
      run(coroutine);
    });
  }
  Result await_resume() {
    if (!value) return finish(request);
    if (error) throw Error{*error};
    return static_cast<Result>(*value);
  }
};

template <class R>
concept Disposable = AnyRequest<R> && !std::is_reference_v<R> && !std::same_as<R, PersistentRequest>;

template <class R, class Executor>
auto awaiter_for(R&& request, Executor executor) {
  if constexpr (Disposable<R>) {
    return OwningAwaiter<R, Executor>{std::forward<R>(request), std::move(executor)};
  } else {
    return SharingAwaiter<R, Executor>{std::forward<R>(request), std::move(executor)};
  }
}

struct AtOnce {
  void operator()(std::coroutine_handle<> coroutine) const { coroutine(); }
};

}  // namespace detail

/// Suspends a coroutine until the request has ended, and gives its value or throws its error. The coroutine
/// goes on inside the request's callback.
template <detail::AnyRequest R>
auto operator co_await(R&& request) {
  return detail::awaiter_for(std::forward<R>(request), detail::AtOnce{});
}

/// For co_await: the callback only calls `executor(coroutine)`, which resumes it wherever it likes.
template <std::invocable<std::coroutine_handle<>> Executor, detail::AnyRequest R>
[[nodiscard]] auto resume_on(Executor executor, R&& request) {
  return detail::awaiter_for(std::forward<R>(request), std::move(executor));
}

/// Says that the program sees to it that Engine::poll() is called.
struct Polled {};
inline constexpr Polled polled;

/// A std::future that becomes ready in the request's callback. Waiting for it advances nothing.
template <detail::Disposable R>
[[nodiscard]] auto to_future(R&& request, Polled /*by_the_host*/) {
  std::promise<decltype(detail::finish(request))> promise;
  auto future = promise.get_future();
  std::forward<R>(request).on_complete(
      [kept = std::move(promise)](const std::optional<Error>& error, auto... value) mutable {
        error ? kept.set_exception(std::make_exception_ptr(*error)) : kept.set_value(value...);
      });
  return future;
}

/// The same if the request's engine has a progress thread. Otherwise nothing might ever make it ready, so the
/// future is a deferred one, whose get() and wait() wait for the request.
template <detail::Disposable R>
[[nodiscard]] auto to_future(R&& request) {
  if (detail::Waiter::ends_by_itself(request)) return to_future(std::forward<R>(request), polled);
  return std::async(std::launch::deferred,
                    [kept = std::forward<R>(request)]() mutable { return detail::finish(kept); });
}

}  // namespace hnbc
