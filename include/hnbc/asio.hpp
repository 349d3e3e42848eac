#pragma once

// Requests as operations of Boost.Asio. <hnbc/hnbc.hpp> leaves this header out, and so needs no Boost.

#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

// Boost 1.74 forgets <utility>, which must so come first.
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/execution/outstanding_work.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/prefer.hpp>

#include "hnbc/request.hpp"

namespace hnbc {
namespace detail {

template <class R>
struct AsioSignature {
  using Type = void(std::exception_ptr);
};
template <class T>
struct AsioSignature<Future<T>> {
  using Type = void(std::exception_ptr, T);
};

}  // namespace detail

/// Completes `token` on its own executor once the request has ended, with an exception_ptr that is null on
/// success, and a Future's value. Until then that executor's context does not run out of work.
///
/// A request that is not a temporary must outlive the operation, and is not active after it.
template <class R, class Token>
requires std::derived_from<std::remove_reference_t<R>, RequestHandle>
auto async_wait(R&& request, Token&& token) {
  namespace asio = boost::asio;
  using Handle = std::remove_reference_t<R>;
  static_assert(std::is_reference_v<R> || !std::same_as<R, PersistentRequest>);
  // A lazy token starts the operation later, so a temporary request travels with it.
  using Held = std::conditional_t<std::is_reference_v<R>, Handle*, Handle>;
  const auto initiate = [](auto handler, Held held) {
    auto executor =
        asio::prefer(asio::get_associated_executor(handler), asio::execution::outstanding_work.tracked);
    RequestHandle* kept = nullptr;
    if constexpr (std::is_reference_v<R>) kept = held;
    auto callback = [executor, kept, complete = std::move(handler)](const std::optional<Error>& error,
                                                                    auto... value) mutable {
      std::exception_ptr thrown = error ? std::make_exception_ptr(*error) : nullptr;
      try {
        if (kept != nullptr) kept->wait();
      } catch (const Error&) {
        // It is the one in `thrown`.
      }
      asio::post(executor,
                 [next = std::move(complete), thrown, value...]() mutable { next(thrown, value...); });
    };
    if constexpr (std::is_reference_v<R>) {
      held->on_complete(std::move(callback));
    } else {
      std::move(held).on_complete(std::move(callback));
    }
  };
  using Signature = typename detail::AsioSignature<Handle>::Type;
  if constexpr (std::is_reference_v<R>) {
    return asio::async_initiate<Token, Signature>(initiate, token, &request);
  } else {
    return asio::async_initiate<Token, Signature>(initiate, token, std::forward<R>(request));
  }
}

}  // namespace hnbc
