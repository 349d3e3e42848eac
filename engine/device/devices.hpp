#pragma once

#include <memory>
#include <optional>
#include <thread>
#include <tuple>
#include <vector>

#include "device/loader_watch.hpp"
#include "engine/device/device_task.hpp"

namespace hnbc::detail {

/// An engine's dealings with GPUs: it finds the tasks that touch their memory, and polls what those have in
/// flight. It asks CUDA nothing until the program has loaded that.
class Devices {
 public:
  Devices(Queue<TaskState>& ready, GpuUse use, std::size_t chunk_bytes);

  /// If not, the process has no CUDA, and so no buffer is on a device and no stream has work.
  [[nodiscard]] bool may_matter() const noexcept { return !watch_.quiet(); }
  [[nodiscard]] bool has_driver();

  // For these two there is a driver.

  /// Throws Error for a stream that will not do.
  void check(Stream stream);
  /// Gives a request that has yet to be launched what its buffers and its stream need. If it throws, the
  /// request must fail.
  void equip(ScheduledRequest& request, Stream stream);
  /// For a request with a gate, when it ends: lets the stream go on.
  static void release_stream(ScheduledRequest& request) noexcept;

  /// Reads memory of any kind, and waits for a device if need be. Throws Error and std::bad_alloc.
  void read_now(Place from, std::byte* to, std::size_t bytes);

  class Listener {
   public:
    /// Something of the request's has failed.
    virtual void fail(ScheduledRequest& request, const Error& error) noexcept = 0;
    /// It may have nothing left to wait for.
    virtual void review(ScheduledRequest& request) noexcept = 0;

   protected:
    ~Listener() = default;
  };

  [[nodiscard]] bool busy() const noexcept { return work_.tasks != 0; }
  /// Does a bounded amount of work, and answers whether there was any.
  bool poll(Listener& listener) noexcept;

  /// Gives back all that is CUDA's. Nothing is pending.
  void close() noexcept;

 private:
  [[nodiscard]] std::optional<GpuId> owner_of(Place place);
  [[nodiscard]] Staging& staging_for(GpuId context);
  void hold(ScheduledRequest& request, Staging& staging, Stream stream);

  static bool retire(Staging& staging, Lane lane, Listener& listener) noexcept;
  static bool flush_idle(Staging& staging, Listener& listener) noexcept;
  static bool feed_starved(Staging& staging, Lane lane) noexcept;
  bool pay_owing(Listener& listener) noexcept;
  bool open_gates(Listener& listener) noexcept;
  static bool try_to_open(Gate& gate, Listener& listener) noexcept;

  LoaderWatch watch_;
  DeviceWork work_;
  GpuUse use_;
  std::size_t chunk_bytes_;
  std::unique_ptr<GpuDriver> driver_;
  std::vector<std::unique_ptr<Staging>> stagings_;
  std::vector<Residence> residences_;  ///< of the task in hand
  /// Gates that are shut, by stream and oldest first. A stream's marks are passed in order.
  struct GateQueue {
    /// What a default stream is depends on the context and the thread.
    using Key = std::tuple<CUstream_st*, const Staging*, std::thread::id>;

    Key key;
    Queue<Gate> gates;
  };
  std::vector<GateQueue> gate_queues_;
  std::size_t next_queue_ = 0;
};

}  // namespace hnbc::detail
