#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace hnbc::detail {

/// Fibonacci hashing, since MPI's handles are aligned pointers in one library and bit fields in another.
template <class Handle>
[[nodiscard]] std::size_t hash_of(Handle handle) noexcept {
  return (std::hash<Handle>{}(handle)*std::uint64_t{0x9e3779b97f4a7c15}) >> 32;
}

}  // namespace hnbc::detail
