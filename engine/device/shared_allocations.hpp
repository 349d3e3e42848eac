#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "device/gpu.hpp"

namespace hnbc::detail {

class Link;

/// How many of the program's streams wait for hnbc. While any does, a call that waits for the device would
/// wait for ever. It orders no other memory.
inline std::atomic<std::size_t> held_streams{0};

/// The device memory that crosses between processes: what this one has opened of others', and what it has
/// allocated for others to read. Both are slow to get, so a bounded amount of each is kept.
class SharedAllocations {
 public:
  explicit SharedAllocations(Gpu& gpu) : gpu_{gpu} {}
  SharedAllocations(const SharedAllocations&) = delete;
  SharedAllocations& operator=(const SharedAllocations&) = delete;
  ~SharedAllocations();

  /// A peer's allocation, as this process sees it. Whoever is given one counts down `users` when done.
  struct Mapping {
    const Link* peer = nullptr;  ///< null if the entry is empty
    SharedAllocation theirs{};
    Address here = 0;
    std::size_t users = 0;
    std::uint64_t last_use = 0;
  };
  /// Null if that is refused, or not safe now.
  [[nodiscard]] Mapping* open(const Link& peer, const SharedAllocation& theirs) noexcept;

  /// Room for bytes that do not last where they are. Whoever is given one clears `in_use` when done.
  struct Stash {
    Address start = 0;
    std::size_t bytes = 0;
    bool in_use = false;
  };
  /// Null if there is no room. Throws std::bad_alloc.
  [[nodiscard]] Stash* stash(std::size_t bytes);

 private:
  static constexpr std::size_t most_stashed = std::size_t{1} << 30;

  void close(Mapping& mapping) noexcept;

  Gpu& gpu_;
  std::array<Mapping, 64> mappings_;
  std::uint64_t uses_ = 0;
  std::array<Stash, 32> stashes_;
  std::size_t stashed_ = 0;
};

}  // namespace hnbc::detail
