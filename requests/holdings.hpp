#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "requests/pool.hpp"

namespace hnbc::detail {

/// Whatever a request must keep alive: datatypes, an op's state, scratch. It is held in pool memory and
/// released once, newest first. Holding nothing costs nothing.
class Holdings {
 public:
  using Destructor = void (*)(void*);

  explicit Holdings(Pool& pool) noexcept : pool_{&pool} {}
  Holdings(Holdings&& other) noexcept : pool_{other.pool_}, newest_{std::exchange(other.newest_, nullptr)} {}
  Holdings& operator=(Holdings&& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(newest_, other.newest_);
    return *this;
  }
  ~Holdings() {
    while (newest_ != nullptr) {
      Item* item = std::exchange(newest_, newest_->older);
      if (item->destroy != nullptr) item->destroy(item + 1);
      pool_->free(item, item->bytes);
    }
  }

  /// Uninitialised, cache-line aligned memory.
  [[nodiscard]] std::byte* allocate(std::size_t bytes) {
    bytes += sizeof(Item);
    newest_ = new (pool_->allocate(bytes)) Item{newest_, bytes, nullptr};
    return reinterpret_cast<std::byte*>(newest_ + 1);
  }

  /// The same for an array, whose items are never destroyed.
  template <class T>
  [[nodiscard]] T* allocate_array(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= cache_line);
    return reinterpret_cast<T*>(allocate(count * sizeof(T)));
  }

  /// Its items are value-initialised.
  template <class T>
  [[nodiscard]] std::span<T> make_array(std::size_t count) {
    T* const first = allocate_array<T>(count);
    return {first, std::uninitialized_value_construct_n(first, count)};
  }

  /// Has `destroy` run on the latest allocation when it is released.
  void destroy_with(Destructor destroy) noexcept { newest_->destroy = destroy; }

  template <class T, class... Args>
  T& make(Args&&... args) {
    static_assert(alignof(T) <= cache_line);
    T* object = new (allocate(sizeof(T))) T(std::forward<Args>(args)...);
    destroy_with([](void* held) { std::destroy_at(static_cast<T*>(held)); });
    return *object;
  }

 private:
  struct alignas(cache_line) Item {
    Item* older;
    std::size_t bytes;
    Destructor destroy;
  };

  Pool* pool_;
  Item* newest_ = nullptr;
};

}  // namespace hnbc::detail
