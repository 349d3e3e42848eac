#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "engine/transport/arena.hpp"

namespace hnbc::detail {

/// A position in a process's shared heap.
enum class HeapOffset : std::uint64_t {};

/// The users' long buffers, in one arena that the other ranks of the host may map. It is made by the first of
/// them, and lasts as long as the process. Thread-safe.
class SharedHeap {
 public:
  /// Shorter blocks gain nothing here.
  static constexpr std::size_t shortest_block = 64 << 10;

  /// Whole pages; or null, if the caller should take ordinary memory.
  [[nodiscard]] static void* allocate(std::size_t bytes) noexcept;
  /// Answers whether the block was the heap's.
  [[nodiscard]] static bool free(void* block) noexcept;

  /// Null before the first block. Pairs with the release in allocate().
  [[nodiscard]] static const SharedHeap* if_made() noexcept { return made.load(std::memory_order_acquire); }

  [[nodiscard]] std::optional<HeapOffset> offset_of(const void* address) const noexcept {
    const std::uintptr_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(arena_.data());
    return offset < reach_ ? std::optional{HeapOffset{offset}} : std::nullopt;
  }
  [[nodiscard]] const ArenaAddress& address() const { return arena_.address(); }
  /// How much a peer must map.
  [[nodiscard]] std::size_t reach() const { return reach_; }

 private:
  struct Block {
    std::size_t bytes;
    bool used;
  };
  using Blocks = std::map<std::size_t, Block>;

  SharedHeap();
  [[nodiscard]] void* take(std::size_t bytes);
  void give_back(Blocks::iterator block) noexcept;

  static void before_fork() noexcept;
  static void after_fork_in_parent() noexcept;
  static void after_fork_in_child() noexcept;

  static inline std::atomic<SharedHeap*> made{nullptr};
  static inline std::mutex mutex;

  std::size_t reach_;
  Arena arena_;
  std::size_t length_ = 0;                                ///< of the file, as far as blocks have reached
  Blocks blocks_;                                         ///< by offset, with no gap up to `reach_`
  std::set<std::pair<std::size_t, std::size_t>> unused_;  ///< their bytes and offsets
  void* snapshot_ = nullptr;                              ///< during a fork
  bool inherited_ = false;                                ///< from the parent, as ordinary memory
};

}  // namespace hnbc::detail
