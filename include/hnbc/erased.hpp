#pragma once

// What ops, callbacks and values need once their types have been erased.

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <new>
#include <utility>

namespace hnbc::detail {

/// The value that these bytes hold. They need no alignment.
template <class T>
T load(const std::byte* packed) {
  std::array<std::byte, sizeof(T)> bytes;
  std::memcpy(bytes.data(), packed, sizeof(T));
  return std::bit_cast<T>(bytes);
}

/// Moves the caller's callable into a request's memory.
template <class F>
void move_callable(void* room, void* from) {
  new (room) F(std::move(*static_cast<F*>(from)));
}

}  // namespace hnbc::detail
