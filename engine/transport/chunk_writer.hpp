#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "operands/copy.hpp"
#include "operands/place.hpp"

namespace hnbc::detail {

/// Fills the chunks for one reader, with ordinary stores or with streaming ones that bypass the caches.
///
/// Streaming is up to three times as fast where the reader's cache is far, and half as fast where it is near.
/// hwloc's answer is only the first guess, because a virtual machine's cores move. So now and then one
/// write of each kind is timed. The choice never changes a byte of the data.
class ChunkWriter {
 public:
  enum class Reader : bool { far, shares_cache };
  /// Where scattered bytes are packed before they are streamed. It stays in the first-level cache.
  using Tile = std::array<std::byte, 16 << 10>;

  ChunkWriter(Reader guess, Tile& tile)
      : tile_{tile}, of_runs_{.lead = guess == Reader::far ? 1 : 0}, of_scattered_{of_runs_} {}

  void write(std::byte* chunk, const Place& from, std::size_t bytes) {
    Tally& tally = from.dense() ? of_runs_ : of_scattered_;
    const std::uint32_t phase =
        tally.writes++ % (std::abs(tally.lead) == max_lead ? calm_period : unsure_period);
    if (phase > 1) [[likely]]
      return copy(tally.lead > 0 ? Stores::streaming : Stores::ordinary, chunk, from, bytes);

    const Clock::time_point start = Clock::now();
    copy(phase == 0 ? Stores::ordinary : Stores::streaming, chunk, from, bytes);
    // Or the clock is read before the stores have landed.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    const double cost = static_cast<double>((Clock::now() - start).count()) / static_cast<double>(bytes);
    if (phase == 0) {
      tally.ordinary_cost = cost;
    } else {
      tally.lead =
          std::clamp(tally.lead + (cost * handicap < tally.ordinary_cost ? 1 : -1), -max_lead, max_lead);
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr int max_lead = 2;
  static constexpr std::uint32_t unsure_period = 8;
  static constexpr std::uint32_t calm_period = 128;
  /// The reader of a streamed chunk pays too, by fetching it from memory.
  static constexpr double handicap = 1.25;

  struct Tally {
    int lead;                             ///< by how many of the latest comparisons streaming is ahead
    std::uint32_t writes = -calm_period;  // wraps early, so that tests cross it
    double ordinary_cost = 0;
  };

  void copy(Stores stores, std::byte* chunk, const Place& from, std::size_t bytes) {
    if (stores == Stores::ordinary)
      return from.dense() ? copy_to_share(chunk, from.data(), bytes) : from.read(chunk, bytes);
    if (from.dense()) {
      stream_copy(chunk, from.data(), bytes);
    } else {
      for (std::size_t done = 0; done < bytes; done += tile_.size()) {
        const std::size_t length = std::min(tile_.size(), bytes - done);
        (from + done).read(tile_.data(), length);
        stream_copy(chunk + done, tile_.data(), length);
      }
    }
    fence_streams();
  }

  Tile& tile_;
  Tally of_runs_;
  Tally of_scattered_;
};

}  // namespace hnbc::detail
