// Highway compiles this file once for each instruction set, by including it again.
#include "operands/stream_copy.hpp"

#include <cstdint>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operands/stream_copy.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hnbc::detail::HWY_NAMESPACE {
namespace {

/// Only whole lines are streamed: a partial one would be flushed piecemeal.
void stream_bytes(std::uint8_t* to, const std::uint8_t* from, std::size_t bytes) {
  std::size_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr std::size_t line = 64;
  const hn::CappedTag<std::uint8_t, line> tag;
  const std::size_t whole_lines = bytes / line * line;
#pragma GCC unroll 4
  for (; at < whole_lines; at += hn::Lanes(tag)) hn::Stream(hn::LoadU(tag, from + at), tag, to + at);
#endif
  if (at < bytes) std::memcpy(to + at, from + at, bytes - at);
  hwy::FlushStream();
}

}  // namespace
}  // namespace hnbc::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hnbc::detail {

HWY_EXPORT(stream_bytes);

void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept {
  const auto stream = HWY_DYNAMIC_DISPATCH(stream_bytes);
  stream(reinterpret_cast<std::uint8_t*>(to), reinterpret_cast<const std::uint8_t*>(from), bytes);
}

}  // namespace hnbc::detail
#endif
