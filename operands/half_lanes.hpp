// Vectors of 16-bit floats, to and from vectors of floats.
//
// Highway includes this once for each instruction set, and so toggles its guard.

#if defined(HNBC_OPERANDS_HALF_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef HNBC_OPERANDS_HALF_LANES
#undef HNBC_OPERANDS_HALF_LANES
#else
#define HNBC_OPERANDS_HALF_LANES
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "hnbc/half.hpp"
#include "operands/lanes.hpp"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace hnbc::detail::ops::HWY_NAMESPACE {

/// `result`, with the one quiet NaN wherever `magnitude` is that of a NaN.
template <class Format, class V>
HWY_INLINE V with_nans_of(V magnitude, V result) {
  return hn::IfThenElse(hn::Gt(magnitude, all(result, Format::infinity)), all(result, Format::nan), result);
}

template <class V>
HWY_INLINE V magnitude_of(V halves) {
  return hn::And(halves, all(halves, 0x7fff));
}

// A vector of elements, in lanes of int16_t, widens to two of floats. Each format deals them out in whatever
// order is quickest, and narrow() puts them back.

template <class F>
HWY_INLINE void widen(Brain16 /*format*/, const std::byte* from, F& even, F& odd) {
  const auto pairs = load_lanes(hn::RebindToUnsigned<hn::DFromV<F>>{}, from);
  even = as<float>(hn::ShiftLeft<16>(pairs));
  odd = as<float>(hn::And(pairs, all(pairs, 0xffff'0000)));
}

/// It rounds in 16-bit lanes, which takes half the instructions. The lower half of a NaN is zero here, as in
/// the operands that it came from, so nothing carries into its sign.
template <class F>
HWY_INLINE auto narrow(Brain16 /*format*/, F even, F odd) {
  const auto kept =
      hn::OddEven(as<std::uint16_t>(odd), as<std::uint16_t>(hn::ShiftRight<16>(as<std::uint32_t>(even))));
  const auto lost =
      hn::OddEven(as<std::uint16_t>(hn::ShiftLeft<16>(as<std::uint32_t>(odd))), as<std::uint16_t>(even));
  // The top bit of what is lost rounds up, except in a tie whose result is even already.
  const auto carry = hn::ShiftRight<15>(hn::SaturatedSub(lost, hn::AndNot(kept, all(kept, 1))));
  return as<std::int16_t>(hn::Add(kept, carry));
}

// Highway's own conversions are right only where they are instructions: elsewhere they truncate, and know no
// infinity.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
template <class F>
HWY_INLINE void widen(Binary16 /*format*/, const std::byte* from, F& lower, F& upper) {
  const hn::DFromV<F> floats;
  const hn::Rebind<hwy::float16_t, decltype(floats)> halves;
  lower = hn::PromoteTo(floats, load_lanes(halves, from));
  upper = hn::PromoteTo(floats, load_lanes(halves, from + 2 * hn::Lanes(halves)));
}

template <class F>
HWY_INLINE auto narrow(Binary16 /*format*/, F lower, F upper) {
  const hn::Rebind<hwy::float16_t, hn::DFromV<F>> halves;
  return hn::Combine(hn::Repartition<std::int16_t, hn::DFromV<F>>{},
                     as<std::int16_t>(hn::DemoteTo(halves, upper)),
                     as<std::int16_t>(hn::DemoteTo(halves, lower)));
}
#else
/// From the upper half of each lane of int32_t.
template <class V>
HWY_INLINE auto widen_binary16(V x) {
  const V shifted = hn::ShiftRight<3>(hn::And(x, all(x, 0x7fff'0000)));
  const V least_normal = all(x, Binary16::least_normal);
  V wide = hn::Add(shifted, all(x, Binary16::rebias));
  const auto subnormal = hn::Sub(as<float>(hn::Add(shifted, least_normal)), as<float>(least_normal));
  wide = hn::IfThenElse(hn::Lt(wide, least_normal), as<std::int32_t>(subnormal), wide);
  wide = hn::IfThenElse(hn::Lt(shifted, all(x, Binary16::infinity << 13)), wide,
                        hn::Or(shifted, all(x, 0x7f80'0000)));
  return hn::CopySignToAbs(as<float>(wide), as<float>(x));
}

/// To the lower half of each lane of int32_t.
template <class F>
HWY_INLINE auto narrow_binary16(F x) {
  const auto wide = as<std::int32_t>(hn::Abs(x));
  const auto odd = hn::And(hn::ShiftRight<13>(wide), all(wide, 1));
  const auto normal = hn::ShiftRight<13>(hn::Add(hn::Sub(wide, all(wide, Binary16::rebias - 0xfff)), odd));
  // The last place of a half is that of a subnormal, so the addition does the rounding.
  const F half = all(x, 0.5F);
  const auto subnormal = hn::Sub(as<std::int32_t>(hn::Add(hn::Abs(x), half)), as<std::int32_t>(half));
  auto result = hn::IfThenElse(hn::Lt(wide, all(wide, Binary16::least_normal)), subnormal,
                               hn::Min(normal, all(wide, Binary16::infinity)));
  result = hn::IfThenElse(hn::Gt(wide, all(wide, 0x7f80'0000)), all(wide, Binary16::nan), result);
  return hn::Or(result, hn::And(hn::ShiftRight<16>(as<std::int32_t>(x)), all(wide, 0x8000)));
}

template <class F>
HWY_INLINE void widen(Binary16 /*format*/, const std::byte* from, F& even, F& odd) {
  const auto pairs = load_lanes(hn::RebindToSigned<hn::DFromV<F>>{}, from);
  even = widen_binary16(hn::ShiftLeft<16>(pairs));
  odd = widen_binary16(pairs);
}

template <class F>
HWY_INLINE auto narrow(Binary16 /*format*/, F even, F odd) {
  return as<std::int16_t>(hn::Or(narrow_binary16(even), hn::ShiftLeft<16>(narrow_binary16(odd))));
}
#endif

}  // namespace hnbc::detail::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
