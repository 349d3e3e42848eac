#pragma once

#include <cstddef>
#include <cstring>

namespace hnbc::detail {

/// From here on glibc's memcpy uses `rep movsb`. On AMD Zen that is several times slower when the two
/// addresses are a few bytes apart within their pages, as a chunk and a large malloc block always are.
inline constexpr std::size_t long_copy_bytes = 2048;

/// A copy by vector loads and stores, of at least long_copy_bytes.
void long_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept;

/// Copies between ranges that are apart. With no bytes, the pointers may be null.
[[gnu::always_inline]] inline void copy_bytes(std::byte* to, const std::byte* from,
                                              std::size_t bytes) noexcept {
  if (!__builtin_constant_p(bytes) && bytes >= 8 && bytes <= 16) {
    std::memcpy(to, from, 8);
    std::memcpy(to + bytes - 8, from + bytes - 8, 8);
  } else if (bytes >= long_copy_bytes) {
    long_copy(to, from, bytes);
  } else if (bytes != 0) {
    std::memcpy(to, from, bytes);
  }
}

/// Copies with stores that bypass the cache, then fences them, so that a later release store publishes the
/// data. `to` is 64-byte aligned and apart from `from`; `bytes` is any number.
void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept;

}  // namespace hnbc::detail
