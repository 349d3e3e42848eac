#pragma once

#include <mpi.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "operands/handle_hash.hpp"

namespace hnbc::interpose {

/// Finds objects by their member `handle`. Nothing is ever removed, so readers need no lock.
template <class T>
class HandleTable {
 public:
  HandleTable() { publish(std::make_unique<Slots>(16)); }

  [[nodiscard]] T* find(MPI_Request handle) const noexcept {
    // Both loads pair with the releases below.
    const Slots& slots = *latest_.load(std::memory_order_acquire);
    for (std::size_t position = detail::hash_of(handle);; ++position) {
      T* item = slots[position & (slots.size() - 1)].load(std::memory_order_acquire);
      if (item == nullptr || item->handle == handle) return item;
    }
  }

  /// One thread at a time may call this. If it throws std::bad_alloc, nothing has changed.
  void add(T& item) {
    if (2 * (size_ + 1) > generations_.back()->size()) grow();
    place(item, *generations_.back());
    ++size_;
  }

 private:
  using Slots = std::vector<std::atomic<T*>>;

  static void place(T& item, Slots& slots) noexcept {
    std::size_t position = detail::hash_of(item.handle) & (slots.size() - 1);
    while (slots[position].load(std::memory_order_relaxed) != nullptr)
      position = (position + 1) & (slots.size() - 1);
    slots[position].store(&item, std::memory_order_release);
  }

  void grow() {
    auto larger = std::make_unique<Slots>(4 * generations_.back()->size());
    for (const std::atomic<T*>& slot : *generations_.back()) {
      if (T* item = slot.load(std::memory_order_relaxed)) place(*item, *larger);
    }
    publish(std::move(larger));
  }

  void publish(std::unique_ptr<Slots> slots) {
    latest_.store(generations_.emplace_back(std::move(slots)).get(), std::memory_order_release);
  }

  std::vector<std::unique_ptr<Slots>> generations_;  ///< a reader may still be in an old one
  std::atomic<const Slots*> latest_;
  std::size_t size_ = 0;
};

}  // namespace hnbc::interpose
