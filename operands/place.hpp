#pragma once

#include <cstddef>
#include <cstdint>

#include "operands/copy.hpp"
#include "operands/layout.hpp"

namespace hnbc::detail {

/// A position in a stream of packed bytes, which lie in one run or scattered by a layout.
/// The address is an integer because it may be MPI_BOTTOM plus a displacement.
struct Place {
  std::uintptr_t address = 0;
  const Layout* layout = nullptr;  ///< null if the bytes lie in one run
  std::size_t offset = 0;

  [[nodiscard]] static Place at(const void* run) { return {reinterpret_cast<std::uintptr_t>(run)}; }

  [[nodiscard]] bool dense() const { return layout == nullptr; }
  /// Only for a dense place.
  [[nodiscard]] std::byte* data() const { return reinterpret_cast<std::byte*>(address + offset); }
  [[nodiscard]] Place operator+(std::size_t bytes) const { return {address, layout, offset + bytes}; }

  void read(std::byte* to, std::size_t bytes) const noexcept {
    if (dense()) return copy_bytes(to, data(), bytes);
    layout->pack(reinterpret_cast<const std::byte*>(address), offset, {to, bytes});
  }

  void write(const std::byte* from, std::size_t bytes) const noexcept {
    if (dense()) return copy_bytes(data(), from, bytes);
    layout->unpack(reinterpret_cast<std::byte*>(address), offset, {from, bytes});
  }
};

}  // namespace hnbc::detail
