// What all kernels do with vectors.
//
// Highway includes this once for each instruction set, and so toggles its guard.

#if defined(HNBC_OPERANDS_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef HNBC_OPERANDS_LANES
#undef HNBC_OPERANDS_LANES
#else
#define HNBC_OPERANDS_LANES
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "operands/scalar_ops.hpp"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace hnbc::detail::ops::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Memory is accessed as bytes, since a misaligned pointer to anything wider is undefined.

template <class D>
HWY_INLINE auto load_lanes(D tag, const std::byte* from) {
  const hn::Repartition<std::uint8_t, D> bytes;
  return hn::BitCast(tag, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(from)));
}

template <class V>
HWY_INLINE void store_lanes(V lanes, std::byte* to) {
  const hn::Repartition<std::uint8_t, hn::DFromV<V>> bytes;
  hn::StoreU(hn::BitCast(bytes, lanes), bytes, reinterpret_cast<std::uint8_t*>(to));
}

template <class Lane, class V>
HWY_INLINE auto as(V lanes) {
  return hn::BitCast(hn::Repartition<Lane, hn::DFromV<V>>{}, lanes);
}

template <class V>
HWY_INLINE V all(V /*like*/, hn::TFromV<V> value) {
  return hn::Set(hn::DFromV<V>{}, value);
}

/// canonical() on each lane.
template <class V>
HWY_INLINE V canonical_lanes(V x) {
  using Lane = hn::TFromV<V>;
  if constexpr (Real<Lane>) x = hn::IfThenElse(hn::IsNaN(x), hn::Set(hn::DFromV<V>{}, quiet_nan<Lane>()), x);
  return x;
}

}  // namespace hnbc::detail::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
