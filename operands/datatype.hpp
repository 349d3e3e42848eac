#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "operands/layout.hpp"

namespace hnbc::detail {

/// The layouts of the predefined datatypes seen so far. Their handles are never reused, so they alone may
/// serve as keys. Entries are never removed, which lets readers go without a lock.
class PredefinedLayouts {
 public:
  [[nodiscard]] const Layout* find(MPI_Datatype type) const noexcept {
    for (std::size_t index = home_of(type);; index = (index + 1) % slot_count) {
      // Pairs with the release in try_add(), which publishes the slot's type and the layout.
      const Layout* layout = slots_[index].layout.load(std::memory_order_acquire);
      if (layout == nullptr || slots_[index].type == type) return layout;
    }
  }

  /// Keeps `layout` for ever, unless the table is half full. One thread at a time may call this.
  bool try_add(MPI_Datatype type, const Layout& layout) noexcept;

 private:
  static constexpr int slot_bits = 9;
  static constexpr std::size_t slot_count = 1 << slot_bits;

  struct Slot {
    std::atomic<const Layout*> layout{nullptr};
    MPI_Datatype type{};
  };

  /// Fibonacci hashing, since handles are aligned pointers in one library and bit fields in another.
  static std::size_t home_of(MPI_Datatype type) noexcept {
    return (std::hash<MPI_Datatype>{}(type)*std::uint64_t{0x9e3779b97f4a7c15}) >> (64 - slot_bits);
  }

  std::array<Slot, slot_count> slots_{};
  std::size_t used_ = 0;
};

inline constinit PredefinedLayouts predefined_layouts;

/// The part of layout_of() that calls MPI.
[[nodiscard]] const Layout& look_up_or_flatten(MPI_Datatype type, MPI_Comm quiet);

/// The layout of `type`, flattened on first use. Thread-safe. A predefined type's lives for ever; a derived
/// type's while the type does, or while a LayoutPtr holds it. `quiet` has MPI_ERRORS_RETURN.
/// Throws Error{Fault::datatype} if the type is null, uncommitted or nested too deeply.
[[nodiscard]] inline const Layout& layout_of(MPI_Datatype type, MPI_Comm quiet) {
  const Layout* layout = predefined_layouts.find(type);
  return layout != nullptr ? *layout : look_up_or_flatten(type, quiet);
}

}  // namespace hnbc::detail
