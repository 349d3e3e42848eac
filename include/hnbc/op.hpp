#pragma once

#include <mpi.h>

#include <concepts>
#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "hnbc/element.hpp"
#include "hnbc/erased.hpp"

namespace hnbc {

/// The lesser of two values. On floating-point types a NaN wins.
struct Min {
  template <class T>
  constexpr auto operator()(const T& left, const T& right) const -> decltype(right < left ? right : left) {
    return right < left ? right : left;
  }
};
/// The greater of two values. On floating-point types a NaN wins.
struct Max {
  template <class T>
  constexpr auto operator()(const T& left, const T& right) const -> decltype(left < right ? right : left) {
    return left < right ? right : left;
  }
};
inline constexpr Min min;
inline constexpr Max max;

/// The sum divided by the number of ranks that gave an operand, on floating-point and complex types. It is
/// not for scans.
struct Average {};
inline constexpr Average average;

template <class F>
struct Commutative {
  F function;
};

/// Lets hnbc apply a callable to its operands in any order. Without this it keeps rank order.
template <class F>
[[nodiscard]] Commutative<std::decay_t<F>> commutative(F&& function) {
  return {std::forward<F>(function)};
}

struct Borrowed {
  MPI_Op op;
};

/// An op from MPI_Op_create. MPI cannot retain one, so the caller keeps it until the request has ended.
[[nodiscard]] inline Borrowed borrowed(MPI_Op op) { return {op}; }

namespace detail {

/// How to keep and run a callable whose type has been erased.
struct Callable {
  std::size_t bytes;
  std::size_t item_bytes;
  void (*move_to)(void* room, void* from);
  void (*destroy)(void* callable);
  Kernel kernel;
};

/// Any op, with its type erased. A callable is still the caller's.
struct Op {
  /// `by_mpi` is a handle that the MPI library applies, even if it is a predefined one.
  enum class Form : std::uint8_t { none, predefined, handle, borrowed, by_mpi, callable };

  Form form = Form::none;
  Predefined predefined{};
  bool commutative = false;
  MPI_Op handle{};
  const Callable* callable = nullptr;
  void* object = nullptr;
};

template <class T, class F>
void apply_callable(void* out, const void* left, const void* right, std::size_t bytes, void* state) {
  F& function = *static_cast<F*>(state);
  // Not in the loop's condition, where UBSan's check of the division makes GCC warn about the pragma.
  const std::size_t items = bytes / sizeof(T);
  // `out` equals an operand or is apart from both, so the iterations are independent.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
  for (std::size_t item = 0; item < items; ++item) {
    const std::size_t at = item * sizeof(T);
    const T result = static_cast<T>(function(load<T>(static_cast<const std::byte*>(left) + at),
                                             load<T>(static_cast<const std::byte*>(right) + at)));
    std::memcpy(static_cast<std::byte*>(out) + at, std::addressof(result), sizeof(T));
  }
}

template <class T, class F>
inline constexpr Callable callable_for{sizeof(F), sizeof(T), move_callable<F>,
                                       [](void* callable) { std::destroy_at(static_cast<F*>(callable)); },
                                       apply_callable<T, F>};

/// Which of MPI's reductions the functor F is on items of type T.
template <class F, class T>
consteval std::optional<Predefined> predefined_of() {
  const auto is = []<template <class> class Functor>() {
    return std::same_as<F, Functor<void>> || std::same_as<F, Functor<T>>;
  };
  if (std::same_as<F, Average>) return Predefined::average;
  if constexpr (!std::is_void_v<T>) {
    if (element_of<T>() == Element::opaque) return std::nullopt;
  }
  if (is.template operator()<std::plus>()) return Predefined::sum;
  if (is.template operator()<std::multiplies>()) return Predefined::product;
  if (is.template operator()<std::logical_and>()) return Predefined::logical_and;
  if (is.template operator()<std::logical_or>()) return Predefined::logical_or;
  if (is.template operator()<std::bit_and>()) return Predefined::bit_and;
  if (is.template operator()<std::bit_or>()) return Predefined::bit_or;
  if (is.template operator()<std::bit_xor>()) return Predefined::bit_xor;
  if (std::same_as<F, Min>) return Predefined::min;
  if (std::same_as<F, Max>) return Predefined::max;
  return std::nullopt;
}

template <class F>
inline constexpr bool is_commutative = false;
template <class F>
inline constexpr bool is_commutative<Commutative<F>> = true;

template <class T, class F>
Op op_of(F& op) {
  if constexpr (std::same_as<F, MPI_Op>) {
    return {.form = Op::Form::handle, .handle = op};
  } else if constexpr (std::same_as<F, Borrowed>) {
    return {.form = Op::Form::borrowed, .handle = op.op};
  } else if constexpr (is_commutative<F>) {
    Op erased = op_of<T>(op.function);
    erased.commutative = true;
    return erased;
  } else if constexpr (constexpr std::optional<Predefined> predefined = predefined_of<F, T>(); predefined) {
    return {.form = Op::Form::predefined, .predefined = *predefined};
  } else {
    static_assert(!std::is_void_v<T>,
                  "a callable needs buffers with a C++ type; with hnbc::buffer, pass an MPI_Op");
    static_assert(std::is_invocable_v<F&, T, T>,
                  "the op cannot be called with two items of the buffer's type");
    static_assert(alignof(F) <= 64, "an op may be aligned to at most 64 bytes");
    return {.form = Op::Form::callable, .callable = &callable_for<T, F>, .object = std::addressof(op)};
  }
}

}  // namespace detail
}  // namespace hnbc
