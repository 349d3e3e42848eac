// Highway compiles this file once for each instruction set, by including it again.
#include "operands/copy.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operands/copy.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hnbc::detail::HWY_NAMESPACE {
namespace {

/// The two ends are copied unaligned, so that the stores between them can be aligned.
void copy_vectors(std::uint8_t* to, const std::uint8_t* from, std::size_t bytes) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<std::uint8_t, 64> tag;
  const std::size_t lanes = hn::Lanes(tag);
  const auto copy_at = [&](std::size_t at) HWY_ATTR { hn::StoreU(hn::LoadU(tag, from + at), tag, to + at); };
  copy_at(0);
  std::size_t at = -reinterpret_cast<std::uintptr_t>(to) % lanes;
  for (; at + 4 * lanes <= bytes; at += 4 * lanes) {
    const auto first = hn::LoadU(tag, from + at);
    const auto second = hn::LoadU(tag, from + at + lanes);
    const auto third = hn::LoadU(tag, from + at + 2 * lanes);
    const auto fourth = hn::LoadU(tag, from + at + 3 * lanes);
    hn::Store(first, tag, to + at);
    hn::Store(second, tag, to + at + lanes);
    hn::Store(third, tag, to + at + 2 * lanes);
    hn::Store(fourth, tag, to + at + 3 * lanes);
  }
  for (; at + lanes <= bytes; at += lanes) copy_at(at);
  copy_at(bytes - lanes);
}

/// Only whole lines are streamed: a partial one would be flushed piecemeal.
void stream_bytes(std::uint8_t* to, const std::uint8_t* from, std::size_t bytes) {
  std::size_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr std::size_t line = 64;
  const hn::CappedTag<std::uint8_t, line> tag;
  at = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line);
  if (at != 0) std::memcpy(to, from, at);
  const std::size_t whole_lines = at + (bytes - at) / line * line;
  const std::size_t lanes = hn::Lanes(tag);
  // The loads go first, since one stalls behind a store that overlaps it in the low bits of the address.
  for (; at + 4 * lanes <= whole_lines; at += 4 * lanes) {
    const auto first = hn::LoadU(tag, from + at);
    const auto second = hn::LoadU(tag, from + at + lanes);
    const auto third = hn::LoadU(tag, from + at + 2 * lanes);
    const auto fourth = hn::LoadU(tag, from + at + 3 * lanes);
    hn::Stream(first, tag, to + at);
    hn::Stream(second, tag, to + at + lanes);
    hn::Stream(third, tag, to + at + 2 * lanes);
    hn::Stream(fourth, tag, to + at + 3 * lanes);
  }
  for (; at < whole_lines; at += lanes) hn::Stream(hn::LoadU(tag, from + at), tag, to + at);
#endif
  if (at < bytes) std::memcpy(to + at, from + at, bytes - at);
}

}  // namespace
}  // namespace hnbc::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hnbc::detail {

HWY_EXPORT(copy_vectors);
HWY_EXPORT(stream_bytes);

void long_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  const auto copy = HWY_DYNAMIC_DISPATCH(copy_vectors);
  copy(reinterpret_cast<std::uint8_t*>(to), reinterpret_cast<const std::uint8_t*>(from), bytes);
}

void fence_streams() noexcept { hwy::FlushStream(); }

void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  const auto stream = HWY_DYNAMIC_DISPATCH(stream_bytes);
  stream(reinterpret_cast<std::uint8_t*>(to), reinterpret_cast<const std::uint8_t*>(from), bytes);
}

}  // namespace hnbc::detail
#endif
