#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>

#include "hnbc/erased.hpp"
#include "hnbc/error.hpp"

namespace hnbc {

// clang-format off
/// Is called with a request's error, or with nothing if it has succeeded.
template <class F, class... Value>
concept CompletionCallback =
    std::move_constructible<F> && std::invocable<F&, const std::optional<Error>&, Value...>;
// clang-format on

namespace detail {

/// How to keep and run a callback whose type has been erased.
struct CallbackType {
  std::size_t bytes;
  void (*move_to)(void* room, void* from);
  /// Destroys it too, even if it throws.
  void (*run)(void* callable, const std::optional<Error>& error, const std::byte* result);
};

template <class F, class... Value>
void run_callback(void* callable, const std::optional<Error>& error,
                  [[maybe_unused]] const std::byte* result) {
  static_assert(alignof(F) <= 64, "a callback may be aligned to at most 64 bytes");
  const auto destroy = [](F* function) { std::destroy_at(function); };
  const std::unique_ptr<F, decltype(destroy)> function{static_cast<F*>(callable), destroy};
  (*function)(error, load<Value>(error ? std::array<std::byte, sizeof(Value)>{}.data() : result)...);
}

template <class F, class... Value>
inline constexpr CallbackType callback_type{sizeof(F), move_callable<F>, run_callback<F, Value...>};

}  // namespace detail
}  // namespace hnbc
