#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <limits>
#include <type_traits>

/// The predefined ops on single elements. They define the results; the vector forms give the same bits.
/// A GPU's kernels call these very functions, which nvcc allows of those that are constexpr.
///
/// Every NaN that arithmetic, MIN or MAX produces is the one quiet NaN. Which operand's payload hardware
/// keeps depends on their order, which a compiler may choose differently in each loop.
namespace hnbc::detail::ops {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;
#ifdef __SIZEOF_FLOAT128__
__extension__ using Float128 = __float128;
#else
using Float128 = long double;
#endif

template <class T>
concept Real = std::floating_point<T> || std::same_as<T, Float128>;

template <class T>
struct Complex {
  T real;
  T imaginary;
};

template <class Value, class Index>
struct [[gnu::packed]] Located {
  Value value;
  Index index;
};

struct Sum {};
struct Product {};
struct BitAnd {};
struct BitOr {};
struct BitXor {};
struct Least {};
struct Greatest {};
/// A bit op on the truth of its operands.
template <class BitOp>
struct Logical {};
/// MINLOC or MAXLOC.
template <class Order>
struct Location {};

template <class Order>
concept Extreme = std::same_as<Order, Least> || std::same_as<Order, Greatest>;

template <class T>
constexpr T quiet_nan() {
  return static_cast<T>(std::numeric_limits<double>::quiet_NaN());
}

template <class T>
constexpr bool is_nan(T x) {
  if constexpr (Real<T>) return __builtin_isnan(x);
  return false;
}

template <class T>
constexpr T canonical(T x) {
  if constexpr (Real<T>) return is_nan(x) ? quiet_nan<T>() : x;
  return x;
}

/// Integer sums and products are on unsigned types, which must not be promoted to int.
template <class T>
using Arithmetic = std::conditional_t<(sizeof(T) < sizeof(unsigned)), unsigned, T>;

template <class T>
constexpr T combine(Sum /*op*/, T a, T b) {
  return canonical(static_cast<T>(Arithmetic<T>{a} + Arithmetic<T>{b}));
}

template <class T>
constexpr T combine(Product /*op*/, T a, T b) {
  return canonical(static_cast<T>(Arithmetic<T>{a} * Arithmetic<T>{b}));
}

template <class T>
constexpr Complex<T> combine(Product /*op*/, Complex<T> a, Complex<T> b) {
  return {canonical(a.real * b.real - a.imaginary * b.imaginary),
          canonical(a.real * b.imaginary + a.imaginary * b.real)};
}

template <class T>
constexpr T combine(BitAnd /*op*/, T a, T b) {
  return a & b;
}

template <class T>
constexpr T combine(BitOr /*op*/, T a, T b) {
  return a | b;
}

template <class T>
constexpr T combine(BitXor /*op*/, T a, T b) {
  return a ^ b;
}

template <class BitOp, class T>
constexpr T combine(Logical<BitOp> /*op*/, T a, T b) {
  return combine(BitOp{}, T{a != 0}, T{b != 0});
}

/// Whether `a` comes strictly before `b` in the order, where NaNs come first.
template <Extreme Order, class T>
constexpr bool beats(Order /*order*/, T a, T b) {
  return (std::same_as<Order, Least> ? a < b : b < a) || (is_nan(a) && !is_nan(b));
}

/// -0 counts as less than +0, so that the order of the operands never shows.
template <Extreme Order, class T>
constexpr T combine(Order order, T a, T b) {
  if constexpr (Real<T>) {
    if (a == b) return std::signbit(static_cast<double>(a)) == std::same_as<Order, Least> ? a : b;
  }
  return canonical(beats(order, b, a) ? b : a);
}

template <class Order, class Value, class Index>
constexpr Located<Value, Index> combine(Location<Order> /*op*/, Located<Value, Index> a,
                                        Located<Value, Index> b) {
  const bool b_wins =
      beats(Order{}, b.value, a.value) || (!beats(Order{}, a.value, b.value) && b.index < a.index);
  return b_wins ? b : a;
}

template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

/// The x87 long double has padding, which is zeroed so that equal results are equal bytes.
template <class T>
void store(T value, std::byte* to) {
  constexpr bool x87 = std::same_as<T, long double> && std::numeric_limits<long double>::digits == 64;
  constexpr std::size_t significant = x87 ? 10 : sizeof(T);
  std::memcpy(to, &value, significant);
  std::memset(to + significant, 0, sizeof(T) - significant);
}

template <class T>
void store(Complex<T> value, std::byte* to) {
  store(value.real, to);
  store(value.imaginary, to + sizeof(T));
}

template <class Value, class Index>
void store(Located<Value, Index> pair, std::byte* to) {
  store(pair.value, to);
  store(pair.index, to + sizeof(Value));
}

}  // namespace hnbc::detail::ops
