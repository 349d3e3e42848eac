#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "engine/transport/arena.hpp"
#include "engine/transport/single_copy.hpp"
#include "requests/pool.hpp"

namespace hnbc::detail {

/// A process's position among those of its node.
enum class Slot : std::uint32_t {};

/// What a reader tells a writer. Only the reader stores here, and the writer looks only when it runs short.
/// Each store releases, and each load acquires: the writer may reuse what the reader has finished reading.
struct alignas(2 * cache_line) Receipts {
  std::atomic<std::uint64_t> cells;   ///< how many ring cells it has passed
  std::atomic<std::uint64_t> credit;  ///< how much credit it has given back
  std::atomic<std::uint64_t> chunks;  ///< one bit per chunk, flipped each time that it gives the chunk back
  std::atomic<bool> maps_heap;        ///< whether it has mapped the writer's shared heap
};

/// What a writer tells a reader of its shared heap.
struct alignas(2 * cache_line) LoanState {
  ArenaAddress heap;
  std::atomic<std::size_t> reach;                            ///< 0 until `heap` is set
  alignas(cache_line) std::atomic<std::uint64_t> unclaimed;  ///< a bit per chunk; whoever clears it decides
};

/// What an arena holds for one reader, beside its ring.
struct PairState {
  Receipts receipts;
  LoanState loans;
  OfferWords offers;
};

/// Where things are in an arena, which holds all that its owner sends: that and a ring for each
/// reader, and one pool of chunks for all. Rings shrink as a node's ranks grow, to about 1 MiB in all.
class ArenaMap {
 public:
  static constexpr std::size_t chunk_count = 40;

  ArenaMap(std::size_t slots, std::size_t chunk_bytes)
      : slots_{slots},
        chunk_bytes_{chunk_bytes},
        ring_bytes_{std::clamp(std::bit_floor(all_rings / slots), page, 16 * page)} {}

  [[nodiscard]] std::size_t chunk_bytes() const { return chunk_bytes_; }
  [[nodiscard]] std::size_t ring_cells() const { return ring_bytes_ / cache_line; }
  /// The longest payload that a ring takes.
  [[nodiscard]] std::size_t longest_record() const { return std::min<std::size_t>(ring_bytes_ / 4, 1536); }

  [[nodiscard]] std::size_t chunk(std::size_t number) const { return number * chunk_bytes_; }
  [[nodiscard]] std::size_t pair_state(Slot reader) const {
    return chunk(chunk_count) + static_cast<std::size_t>(reader) * sizeof(PairState);
  }
  [[nodiscard]] std::size_t ring(Slot reader) const {
    const std::size_t with_overhang = ring_bytes_ + longest_record() + 2 * cache_line;
    return chunk(chunk_count) + slots_ * sizeof(PairState) + static_cast<std::size_t>(reader) * with_overhang;
  }
  [[nodiscard]] std::size_t size() const { return ring(static_cast<Slot>(slots_)); }

 private:
  static constexpr std::size_t page = 4 << 10;
  static constexpr std::size_t all_rings = 1 << 20;

  std::size_t slots_;
  std::size_t chunk_bytes_;
  std::size_t ring_bytes_;
};

}  // namespace hnbc::detail
