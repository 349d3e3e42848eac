#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <cstddef>

#include "operands/handle_hash.hpp"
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
  static constexpr std::size_t slot_count = 512;

  struct Slot {
    std::atomic<const Layout*> layout{nullptr};
    MPI_Datatype type{};
  };

  static std::size_t home_of(MPI_Datatype type) noexcept { return hash_of(type) % slot_count; }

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
