#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "operands/copy.hpp"
#include "operands/place.hpp"

namespace hnbc::detail {

/// Fills the chunks for one reader, with ordinary stores or with streaming ones that bypass the caches.
///
/// Streaming is up to twice as fast where the reader's cache is far, and half as fast where it is near.
/// hwloc's answer is only the first guess, because a virtual machine's cores move. So now and then one
/// write of each kind is timed. The choice never changes a byte of the data.
class ChunkWriter {
 public:
  enum class Reader : bool { far, shares_cache };

  explicit ChunkWriter(Reader guess) : lead_{guess == Reader::far ? 1 : 0} {}

  void write(std::byte* chunk, const Place& from, std::size_t bytes) {
    if (!from.dense()) return from.read(chunk, bytes);
    const std::uint32_t phase = writes_++ % (std::abs(lead_) == max_lead ? calm_period : unsure_period);
    if (phase > 1) [[likely]]
      return copy(lead_ > 0 ? Stores::streaming : Stores::ordinary, chunk, from, bytes);

    const Clock::time_point start = Clock::now();
    copy(phase == 0 ? Stores::ordinary : Stores::streaming, chunk, from, bytes);
    std::atomic_thread_fence(
        std::memory_order_seq_cst);  // or the clock is read before the stores have landed
    const double cost = static_cast<double>((Clock::now() - start).count()) / static_cast<double>(bytes);
    if (phase == 0) {
      ordinary_cost_ = cost;
    } else {
      lead_ = std::clamp(lead_ + (cost * handicap < ordinary_cost_ ? 1 : -1), -max_lead, max_lead);
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr int max_lead = 2;
  static constexpr std::uint32_t unsure_period = 8;
  static constexpr std::uint32_t calm_period = 128;
  /// The reader of a streamed chunk pays too, by fetching it from memory.
  static constexpr double handicap = 1.25;

  static void copy(Stores stores, std::byte* chunk, const Place& from, std::size_t bytes) {
    if (stores == Stores::streaming) return stream_copy(chunk, from.data(), bytes), fence_streams();
    from.read(chunk, bytes);
  }

  int lead_;                             ///< by how many of the latest comparisons streaming is ahead
  std::uint32_t writes_ = -calm_period;  // wraps early, so that tests cross it
  double ordinary_cost_ = 0;
};

}  // namespace hnbc::detail
