// All that the engine asks of a GPU. Nothing here waits for the device unless it says so, and whatever fails
// throws an Error with CUDA's own words.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "device/kernel_bodies.hpp"
#include "hnbc/stream.hpp"
#include "operands/runs.hpp"
#include "operands/type_map.hpp"

namespace hnbc::detail {

/// Of hnbc's two streams in a context, one copies to the host and the other does all else.
enum class Lane : std::uint8_t { fetch, store };
/// A point in a stream.
enum class Mark : std::uintptr_t {};
/// One of the program's contexts.
enum class GpuId : std::uintptr_t {};
/// What moves bytes with gaps. A kernel takes one call for many runs, but reaches only pinned memory and its
/// own context's.
enum class Mover : bool { driver, kernel };

/// An allocation on a device, as another process of the host can open it.
struct SharedAllocation {
  std::array<std::byte, 64> handle;
  std::uint64_t id;  ///< no other allocation of its process ever has the same
  Address start;
  std::size_t bytes;
};

/// hnbc's streams, events and memory in one context. Any thread may use it, one at a time, and keeps its own
/// current context.
class Gpu {
 public:
  /// It may wait for the device.
  virtual ~Gpu() = default;

  /// False once the program has destroyed or reset the context.
  [[nodiscard]] virtual bool alive() const noexcept = 0;
  [[nodiscard]] virtual std::span<std::byte> pinned() const noexcept = 0;

  virtual void copy(Lane lane, std::span<const Runs> runs, Mover mover) = 0;
  /// On the store lane.
  virtual void fold(const DeviceFold& fold) = 0;

  [[nodiscard]] virtual Mark new_mark() = 0;
  virtual void mark(Lane lane, Mark mark) = 0;
  [[nodiscard]] virtual bool passed(Mark mark) = 0;
  /// Waits until nothing is in flight on the lane, or the context is beyond doing any more.
  virtual void drain(Lane lane) noexcept = 0;

  /// Marks a stream of the program's, and keeps it there until the word in pinned() has counted to `value`.
  virtual void hold(Stream stream, Mark mark, const std::uint32_t* word, std::uint32_t value) = 0;

  /// Nothing if those bytes are not of a kind that can be shared.
  [[nodiscard]] virtual std::optional<SharedAllocation> share(Address first, std::size_t bytes) noexcept = 0;

  // These may wait for the device. A refusal gives nothing.
  [[nodiscard]] virtual std::optional<Address> open(const SharedAllocation& theirs) noexcept = 0;
  virtual void close(Address opened) noexcept = 0;
  /// It lasts as long as this object.
  [[nodiscard]] virtual std::optional<Address> allocate(std::size_t bytes) = 0;
};

/// CUDA's driver, which the program has loaded. It never initialises CUDA or creates a context.
class GpuDriver {
 public:
  static constexpr const char* library_name = "libcuda.so.1";

  /// Null if the program has not loaded it.
  [[nodiscard]] static std::unique_ptr<GpuDriver> find();
  /// Whether this build has CUDA. If not, all memory counts as the host's, and a stream is refused.
  [[nodiscard]] static bool is_built_in() noexcept;

  virtual ~GpuDriver() = default;

  /// Nothing for the host's memory, pinned or not. Managed memory counts as a device's.
  [[nodiscard]] virtual std::optional<GpuId> owner_of(Address address) = 0;
  /// Throws for a stream that is being captured into a graph.
  [[nodiscard]] virtual GpuId owner_of(Stream stream) = 0;
  /// It may wait for the device. Only with Mover::kernel does it load the kernels.
  [[nodiscard]] virtual std::unique_ptr<Gpu> enter(GpuId context, std::size_t pinned_bytes, Mover mover) = 0;
};

}  // namespace hnbc::detail
