#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <vector>

#include "device/gpu.hpp"
#include "engine/device/gpu_use.hpp"
#include "engine/device/shared_allocations.hpp"
#include "operands/place.hpp"
#include "requests/request_base.hpp"

namespace hnbc::detail {

class DeviceTask;

/// A stretch of one task's bytes on its way between the host and a device.
struct Piece : QueueHook {
  Lane lane{};
  Mark mark{};
  std::byte* slot = nullptr;  ///< of pinned memory

  DeviceTask* task = nullptr;
  std::size_t begin = 0;  ///< as the task's cursor counts
  std::size_t end = 0;
  bool landed = false;                         ///< a fetch has arrived
  std::uint32_t idle_polls = 0;                ///< since a store last grew
  std::chrono::steady_clock::time_point used;  ///< when a fetch last moved its task
};

/// A task's place in a queue other than the runner's.
struct Waiting : QueueHook {
  explicit Waiting(DeviceTask& of) : task{of} {}
  DeviceTask& task;
};

/// What keeps a stream of the program's waiting, and tells when its earlier work is done.
struct Latch {
  Mark mark;
  std::uint32_t* word;
};

/// An engine's share of one CUDA context: a fixed number of pieces, and the queues that they pass through.
///
/// No rank can make another wait for a piece. A store needs only this rank's device to end, and a fetch that
/// lies unused may be thrown away, since its bytes are still there.
class Staging {
 public:
  /// All that may wait for the device is done here, so that it is never done behind a stream that is held.
  Staging(GpuDriver& driver, GpuId context, GpuUse wanted, std::size_t chunk_bytes);

  struct Queues {
    Queue<Piece> free;
    Queue<Piece> in_flight;  ///< in the stream's order
    /// Fetches that have landed, with the one used longest ago first; or stores that are being filled.
    Queue<Piece> resting;
    Queue<Waiting> starved;
  };
  [[nodiscard]] Queues& operator[](Lane lane) { return queues_[static_cast<std::size_t>(lane)]; }

  /// Null if none is free.
  [[nodiscard]] Piece* take(Lane lane, DeviceTask& task, std::size_t position) noexcept;
  void give_back(Piece& piece) noexcept;

  /// Has `enqueue` put the piece's work on its lane. If this throws, none of that is in flight any more.
  template <class Enqueue>
  void launch(Piece& piece, Enqueue enqueue) {
    try {
      enqueue();
      gpu->mark(piece.lane, piece.mark);
    } catch (...) {
      gpu->drain(piece.lane);
      throw;
    }
    piece.unlink();
    (*this)[piece.lane].in_flight.push_back(piece);
  }

  /// One of the two places is dense. `mover` is for the other one, if that is not.
  void copy(Lane lane, Place to, Place from, std::size_t bytes, Mover mover);
  /// How many of the first `bytes` of such a place a bounded number of calls to the driver moves, roughly.
  [[nodiscard]] std::size_t affordable(Place place, std::size_t bytes, Mover mover);
  /// Waits for the bytes, and so for the fetches before them.
  void read_now(Place from, std::byte* to, std::size_t bytes);

  [[nodiscard]] Latch take_latch();
  void give_back(const Latch& latch) noexcept { free_latches_.push_back(latch); }

  const GpuId context;
  const GpuUse use;
  const std::size_t slot_bytes;
  const std::unique_ptr<Gpu> gpu;
  SharedAllocations shared{*gpu};

 private:
  static constexpr std::size_t pieces_per_lane = 16;
  static constexpr std::size_t most_latches = 1 << 16;

  std::array<Queues, 2> queues_;
  std::array<Piece, 2 * pieces_per_lane> pieces_;
  Piece spare_;  ///< for read_now()
  std::vector<Latch> free_latches_;
  std::size_t latches_ = 0;
  std::vector<Runs> runs_;
};

}  // namespace hnbc::detail
