// Highway compiles this file once for each instruction set, by including it again.
#include "operands/kernels.hpp"

#include <cstdint>

#include "operands/scalar_ops.hpp"
#include "operands/stages.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operands/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "operands/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace hnbc::detail::ops::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR
/// The type of the lanes that hold an element, or void if there is none. Pairs take two lanes.
template <class T>
struct LaneOf {
  static constexpr bool exists =
      std::is_integral_v<T> ? sizeof(T) <= 8
                            : std::is_same_v<T, float> || (std::is_same_v<T, double> && HWY_HAVE_FLOAT64);
  using Type = std::conditional_t<exists, T, void>;
};
template <class T>
struct LaneOf<Complex<T>> : LaneOf<T> {};
template <class Value, class Index>
struct LaneOf<Located<Value, Index>>
    : LaneOf<std::conditional_t<sizeof(Value) == sizeof(Index), Value, void*>> {};

/// Describes vectors as wide as V, with lanes of type Lane.
template <class Lane, class V>
using Tag = hn::Repartition<Lane, hn::DFromV<V>>;

/// Selects the overloads for elements of type T, which a vector's own type does not tell.
template <class T>
struct Of {};

template <class T, class V>
HWY_INLINE V combine_lanes(Sum /*op*/, Of<T> /*element*/, V a, V b) {
  return canonical_lanes(hn::Add(a, b));
}

template <class T, class V>
HWY_INLINE V combine_lanes(Product /*op*/, Of<T> /*element*/, V a, V b) {
  if constexpr (sizeof(T) == 1) {
    // No instruction multiplies bytes, so the even and the odd ones each go through 16-bit lanes.
    const Tag<std::uint16_t, V> wide;
    const auto a16 = hn::BitCast(wide, a);
    const auto b16 = hn::BitCast(wide, b);
    const auto low_byte = hn::Set(wide, 0xff);
    const auto even = hn::And(hn::Mul(a16, b16), low_byte);
    const auto odd = hn::Mul(hn::ShiftRight<8>(a16), hn::AndNot(low_byte, b16));
    return hn::BitCast(Tag<T, V>{}, hn::Or(even, odd));
  } else {
    return canonical_lanes(hn::Mul(a, b));
  }
}

template <class T, class V>
HWY_INLINE V combine_lanes(Product /*op*/, Of<Complex<T>> /*element*/, V a, V b) {
  const V by_real = hn::Mul(hn::DupEven(a), b);
  const V by_imaginary = hn::Mul(hn::DupOdd(a), hn::Reverse2(Tag<T, V>{}, b));
  return canonical_lanes(hn::OddEven(hn::Add(by_real, by_imaginary), hn::Sub(by_real, by_imaginary)));
}

template <class T, class V>
HWY_INLINE V combine_lanes(BitAnd /*op*/, Of<T> /*element*/, V a, V b) {
  return hn::And(a, b);
}

template <class T, class V>
HWY_INLINE V combine_lanes(BitOr /*op*/, Of<T> /*element*/, V a, V b) {
  return hn::Or(a, b);
}

template <class T, class V>
HWY_INLINE V combine_lanes(BitXor /*op*/, Of<T> /*element*/, V a, V b) {
  return hn::Xor(a, b);
}

template <class V>
HWY_INLINE V truth_of(V x) {
  const hn::DFromV<V> tag;
  return hn::IfThenZeroElse(hn::Eq(x, hn::Zero(tag)), hn::Set(tag, 1));
}

template <class BitOp, class T, class V>
HWY_INLINE V combine_lanes(Logical<BitOp> /*op*/, Of<T> element, V a, V b) {
  return combine_lanes(BitOp{}, element, truth_of(a), truth_of(b));
}

template <Extreme Order, class T, class V>
HWY_INLINE V combine_lanes(Order /*order*/, Of<T> /*element*/, V a, V b) {
  constexpr bool least = std::same_as<Order, Least>;
  V result = least ? hn::Min(a, b) : hn::Max(a, b);
  if constexpr (Real<T>) {
    // Instruction sets differ on zeros and NaNs. Equal operands differ at most in the sign bit.
    result = hn::IfThenElse(hn::Eq(a, b), least ? hn::Or(a, b) : hn::And(a, b), result);
    result = hn::IfThenElse(hn::Or(hn::IsNaN(a), hn::IsNaN(b)), hn::Set(Tag<T, V>{}, quiet_nan<T>()), result);
  }
  return result;
}

template <class Order, class V>
HWY_INLINE auto lanes_beat(V a, V b) {
  auto ahead = std::same_as<Order, Least> ? hn::Lt(a, b) : hn::Lt(b, a);
  if constexpr (Real<hn::TFromV<V>>) ahead = hn::Or(ahead, hn::AndNot(hn::IsNaN(b), hn::IsNaN(a)));
  return ahead;
}

template <class Order, class Value, class Index, class V>
HWY_INLINE V combine_lanes(Location<Order> /*op*/, Of<Located<Value, Index>> /*element*/, V a, V b) {
  const V a_value = hn::DupEven(a);
  const V b_value = hn::DupEven(b);
  const auto a_index = hn::BitCast(Tag<Index, V>{}, hn::DupOdd(a));
  const auto b_index = hn::BitCast(Tag<Index, V>{}, hn::DupOdd(b));
  const auto b_is_earlier = hn::RebindMask(Tag<Value, V>{}, hn::Lt(b_index, a_index));
  const auto b_wins = hn::Or(lanes_beat<Order>(b_value, a_value),
                             hn::AndNot(lanes_beat<Order>(a_value, b_value), b_is_earlier));
  return hn::IfThenElse(b_wins, b, a);
}

/// Reduces the whole vectors that fit in [at, end), and returns where they end.
template <class Op, class T, class ByteTag>
HWY_INLINE std::size_t reduce_vectors(ByteTag bytes, std::byte* out, const std::byte* left,
                                      const std::byte* right, std::size_t at, std::size_t end) {
  const hn::Repartition<typename LaneOf<T>::Type, ByteTag> lanes;
  const std::size_t width = hn::Lanes(bytes);
  const std::size_t vectors_end = end / width * width;
#pragma GCC unroll 4
  for (; at < vectors_end; at += width) {
    const auto a = load_lanes(lanes, left + at);
    const auto b = load_lanes(lanes, right + at);
    store_lanes(combine_lanes(Op{}, Of<T>{}, a, b), out + at);
  }
  return at;
}
#endif

template <class Op, class T>
void reduce(void* out_data, const void* left_data, const void* right_data, std::size_t bytes,
            void* /*state*/) {
  auto* out = static_cast<std::byte*>(out_data);
  const auto* left = static_cast<const std::byte*>(left_data);
  const auto* right = static_cast<const std::byte*>(right_data);
  std::size_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (LaneOf<T>::exists) {
    at = reduce_vectors<Op, T>(hn::ScalableTag<std::uint8_t>{}, out, left, right, at, bytes);
    // Narrow elements would leave the scalar loop dozens of turns.
    if constexpr (sizeof(T) <= 2) {
      at = reduce_vectors<Op, T>(hn::CappedTag<std::uint8_t, 8>{}, out, left, right, at, bytes);
    }
  }
#endif
  for (; at < bytes; at += sizeof(T)) store(combine(Op{}, load<T>(left + at), load<T>(right + at)), out + at);
}

template <class T>
void add_arithmetic(KernelTable& table, Element element) {
  table.add(Predefined::sum, element, reduce<Sum, T>);
  table.add(Predefined::product, element, reduce<Product, T>);
}

template <class T>
void add_extremes(KernelTable& table, Element element) {
  table.add(Predefined::min, element, reduce<Least, T>);
  table.add(Predefined::max, element, reduce<Greatest, T>);
}

template <class T>
void add_logical(KernelTable& table, Element element) {
  table.add(Predefined::logical_and, element, reduce<Logical<BitAnd>, T>);
  table.add(Predefined::logical_or, element, reduce<Logical<BitOr>, T>);
  table.add(Predefined::logical_xor, element, reduce<Logical<BitXor>, T>);
}

template <class T>
void add_bitwise(KernelTable& table, Element element) {
  table.add(Predefined::bit_and, element, reduce<BitAnd, T>);
  table.add(Predefined::bit_or, element, reduce<BitOr, T>);
  table.add(Predefined::bit_xor, element, reduce<BitXor, T>);
}

/// Only comparisons see the sign. The other ops share the unsigned kernels, whose arithmetic wraps.
template <class T, class Unsigned = std::make_unsigned_t<T>>
void add_integer(KernelTable& table, Element element) {
  add_extremes<T>(table, element);
  add_arithmetic<Unsigned>(table, element);
  add_logical<Unsigned>(table, element);
  add_bitwise<Unsigned>(table, element);
}

template <class T>
void add_real_and_complex(KernelTable& table, Element real, Element complex) {
  add_arithmetic<T>(table, real);
  add_extremes<T>(table, real);
  table.add(Predefined::sum, complex, reduce<Sum, T>);
  table.add(Predefined::average, real, reduce<Sum, T>);
  table.add(Predefined::average, complex, reduce<Sum, T>);
  table.add(Predefined::product, complex, reduce<Product, Complex<T>>);
}

template <class Value, class Index>
void add_pair(KernelTable& table, Element element) {
  table.add(Predefined::minloc, element, reduce<Location<Least>, Located<Value, Index>>);
  table.add(Predefined::maxloc, element, reduce<Location<Greatest>, Located<Value, Index>>);
}

void add_kernels(KernelTable& table) {
  using enum Element;
  add_integer<std::int8_t>(table, int8);
  add_integer<std::int16_t>(table, int16);
  add_integer<std::int32_t>(table, int32);
  add_integer<std::int64_t>(table, int64);
  add_integer<Int128, Uint128>(table, int128);
  add_integer<std::uint8_t>(table, uint8);
  add_integer<std::uint16_t>(table, uint16);
  add_integer<std::uint32_t>(table, uint32);
  add_integer<std::uint64_t>(table, uint64);
  add_real_and_complex<float>(table, float32, complex_float32);
  add_real_and_complex<double>(table, float64, complex_float64);
  add_real_and_complex<long double>(table, long_double, complex_long_double);
  add_real_and_complex<Float128>(table, float128, complex_float128);
  add_logical<std::uint8_t>(table, boolean);
  add_logical<std::uint16_t>(table, logical16);
  add_logical<std::uint32_t>(table, logical32);
  add_logical<std::uint64_t>(table, logical64);
  add_bitwise<std::uint8_t>(table, byte);
  add_pair<short, int>(table, short_int);
  add_pair<int, int>(table, int_int);
  add_pair<long, int>(table, long_int);
  add_pair<float, int>(table, float_int);
  add_pair<double, int>(table, double_int);
  add_pair<long double, int>(table, long_double_int);
  add_pair<float, float>(table, float_float);
  add_pair<double, double>(table, double_double);
}

}  // namespace
}  // namespace hnbc::detail::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hnbc::detail {
namespace ops {
HWY_EXPORT(add_kernels);
}

KernelTable make_kernel_table() noexcept {
  using namespace ops;
  KernelTable table;
  HWY_DYNAMIC_DISPATCH(add_kernels)(table);
  add_half_kernels(table);
  return table;
}

}  // namespace hnbc::detail
#endif
