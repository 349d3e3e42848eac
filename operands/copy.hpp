#pragma once

#include <cstddef>
#include <cstring>

namespace hnbc::detail {

/// From here on glibc's memcpy may use `rep movsb`, or may not, by its version. On AMD's Zen 3 that is
/// several times slower when the two addresses are a few bytes apart within their pages, as a chunk and a
/// large malloc block always are.
inline constexpr std::size_t long_copy_bytes = 2048;

/// Both take at least long_copy_bytes. The first is the second unless the processor has a faster way.
void long_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept;
void vector_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept;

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

/// The same into memory that another core has read, and will read again. On Zen 5 that takes half to a third
/// of the time of vector_copy().
void copy_to_share(std::byte* to, const std::byte* from, std::size_t bytes) noexcept;

/// Ordinary stores go through the cache. Streaming ones go round it, and need not read what they overwrite.
enum class Stores : bool { ordinary, streaming };

/// Copies any number of bytes with streaming stores. No release store publishes them until fence_streams().
void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept;
void fence_streams() noexcept;

}  // namespace hnbc::detail
