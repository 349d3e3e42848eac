#pragma once

#include <cstddef>

namespace hnbc::detail {

/// Copies with stores that bypass the cache, then fences them, so that a later release store publishes the
/// data. `to` is 64-byte aligned and apart from `from`; `bytes` is any number.
void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept;

}  // namespace hnbc::detail
