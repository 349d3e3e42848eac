#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "hnbc/export.hpp"

namespace hnbc {
namespace detail {

/// Aligned to 64 bytes. Throws std::bad_alloc.
[[nodiscard]] HNBC_API void* allocate_for_collectives(std::size_t bytes);
HNBC_API void free_for_collectives(void* memory) noexcept;

}  // namespace detail

/// Gives memory that the other ranks of a node can map, so that they read long messages straight out of it.
/// It needs neither MPI nor an engine, and gives ordinary memory for short blocks or where the system
/// refuses.
template <class T>
struct allocator {       // NOLINT(readability-identifier-naming)
  using value_type = T;  // NOLINT(readability-identifier-naming)

  allocator() = default;
  template <class Other>
  constexpr allocator(const allocator<Other>& /*other*/) noexcept {}  // NOLINT: converts

  [[nodiscard]] T* allocate(std::size_t count) {
    static_assert(alignof(T) <= 64, "hnbc::allocator aligns to at most 64 bytes");
    if (count > PTRDIFF_MAX / sizeof(T)) throw std::bad_array_new_length{};
    return static_cast<T*>(detail::allocate_for_collectives(count * sizeof(T)));
  }
  void deallocate(T* items, std::size_t /*count*/) noexcept { detail::free_for_collectives(items); }

  friend constexpr bool operator==(const allocator& /*one*/, const allocator& /*other*/) noexcept {
    return true;
  }
};

}  // namespace hnbc
