// Highway compiles this file once for each instruction set, by including it again.
#include "operands/copy.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "operands/string_copy.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operands/copy.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hnbc::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t line_bytes = 64;
using ByteVector = hn::CappedTag<std::uint8_t, line_bytes>;

/// Copies the whole vectors from `at` to `end`. `to + at` is aligned to a vector.
template <Stores stores>
HWY_INLINE void copy_aligned(std::uint8_t* to, const std::uint8_t* from, std::size_t at, std::size_t end) {
  const ByteVector tag;
  const std::size_t lanes = hn::Lanes(tag);
  const auto store = [&](auto vector, std::size_t offset) HWY_ATTR {
    if constexpr (stores == Stores::streaming) {
      hn::Stream(vector, tag, to + offset);
    } else {
      hn::Store(vector, tag, to + offset);
    }
  };
  // The loads go first, since one stalls behind a store that overlaps it in the low bits of the address.
  for (; at + 4 * lanes <= end; at += 4 * lanes) {
    const auto first = hn::LoadU(tag, from + at);
    const auto second = hn::LoadU(tag, from + at + lanes);
    const auto third = hn::LoadU(tag, from + at + 2 * lanes);
    const auto fourth = hn::LoadU(tag, from + at + 3 * lanes);
    store(first, at);
    store(second, at + lanes);
    store(third, at + 2 * lanes);
    store(fourth, at + 3 * lanes);
  }
  for (; at + lanes <= end; at += lanes) store(hn::LoadU(tag, from + at), at);
}

/// The two ends are copied unaligned, so that the stores between them can be aligned.
void copy_vectors(std::uint8_t* to, const std::uint8_t* from, std::size_t bytes) {
  const ByteVector tag;
  const std::size_t lanes = hn::Lanes(tag);
  hn::StoreU(hn::LoadU(tag, from), tag, to);
  copy_aligned<Stores::ordinary>(to, from, -reinterpret_cast<std::uintptr_t>(to) % lanes, bytes);
  hn::StoreU(hn::LoadU(tag, from + bytes - lanes), tag, to + bytes - lanes);
}

/// Only whole lines are streamed: a partial one would be flushed piecemeal.
void stream_bytes(std::uint8_t* to, const std::uint8_t* from, std::size_t bytes) {
  std::size_t streamed = 0;
#if HWY_TARGET != HWY_SCALAR
  const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line_bytes);
  if (head != 0) std::memcpy(to, from, head);
  streamed = head + (bytes - head) / line_bytes * line_bytes;
  copy_aligned<Stores::streaming>(to, from, head, streamed);
#endif
  if (streamed < bytes) std::memcpy(to + streamed, from + streamed, bytes - streamed);
}

}  // namespace
}  // namespace hnbc::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hnbc::detail {

HWY_EXPORT(copy_vectors);
HWY_EXPORT(stream_bytes);

void vector_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  const auto copy = HWY_DYNAMIC_DISPATCH(copy_vectors);
  copy(reinterpret_cast<std::uint8_t*>(to), reinterpret_cast<const std::uint8_t*>(from), bytes);
}

void long_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  // A longer string copy into a buffer that is not in the cache takes up to 2.5 times the loop's time.
  constexpr std::size_t longest_string = 32 << 10;
  if (bytes > longest_string || !copy_by_string(to, from, bytes)) vector_copy(to, from, bytes);
}

void copy_to_share(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  if (!copy_by_string(to, from, bytes)) copy_bytes(to, from, bytes);
}

void fence_streams() noexcept { hwy::FlushStream(); }

void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  const auto stream = HWY_DYNAMIC_DISPATCH(stream_bytes);
  stream(reinterpret_cast<std::uint8_t*>(to), reinterpret_cast<const std::uint8_t*>(from), bytes);
}

}  // namespace hnbc::detail
#endif
