#pragma once

#include <atomic>
#include <utility>

namespace hnbc::detail {

/// Where a thread that cannot take the engine's lock leaves objects for one that holds it. They are linked
/// through their member `next`, so leaving one neither waits nor allocates.
template <class T, T* T::*next>
class DropBox {
 public:
  void leave(T& item) noexcept {
    item.*next = newest_.load(std::memory_order_relaxed);
    // Pairs with the acquire in collect().
    while (!newest_.compare_exchange_weak(item.*next, &item, std::memory_order_release,
                                          std::memory_order_relaxed)) {
    }
  }

  /// Empties it, newest first. `take` may destroy what it is given.
  template <class Take>
  void collect(Take take) noexcept {
    if (newest_.load(std::memory_order_relaxed) == nullptr) return;
    for (T* item = newest_.exchange(nullptr, std::memory_order_acquire); item != nullptr;)
      take(*std::exchange(item, item->*next));
  }

 private:
  std::atomic<T*> newest_{nullptr};
};

}  // namespace hnbc::detail
