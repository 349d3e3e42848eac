#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

struct hwloc_topology;

namespace hnbc::detail {

/// By the system's numbers.
using Processors = std::bitset<4096>;

/// Where on its host a process may run.
struct Placement {
  static constexpr std::int32_t no_cache = -1;
  static constexpr std::size_t levels = 4;

  Processors processors;
  /// The socket, NUMA node and L3 cache that hold all those processors, from the largest down, whichever way
  /// the machine nests them. The rest is 0.
  std::array<std::uint32_t, levels> homes{};
  std::int32_t last_level_cache = no_cache;  ///< hwloc's number for the one that covers all of them
  std::size_t cache_bytes = 0;               ///< of the last level, over its first processor

  [[nodiscard]] bool shares_cache_with(const Placement& other) const {
    return last_level_cache != no_cache && last_level_cache == other.last_level_cache;
  }
};

/// Where a rank's progress thread is to run.
struct ThreadPlace {
  std::optional<unsigned> processor{};  ///< by default, wherever its rank may
  bool spare = false;                   ///< whether no rank needs the processor that it gets there
};

/// What hwloc knows of this host, or of the one that HWLOC_SYNTHETIC or HWLOC_XMLFILE describes.
class Machine {
 public:
  /// Only place_thread() needs to know which processors are hardware threads of one core.
  enum class Detail : bool { caches, cores };

  /// Throws Error if hwloc cannot read it.
  explicit Machine(Detail detail = Detail::caches);
  /// Read once for all engines.
  [[nodiscard]] static const Machine& shared();

  /// Where the calling thread may run. Throws Error.
  [[nodiscard]] Processors binding() const;
  [[nodiscard]] Placement placement_on(const Processors& processors) const;

  /// For the `own`-th of a host's ranks, given where all of them may run. No two get the same processor.
  [[nodiscard]] ThreadPlace place_thread(std::span<const Processors> ranks, std::size_t own) const;
  /// Moves the calling thread. A refusal costs only speed.
  void bind_thread(unsigned processor) const noexcept;

  /// Asks that the pages come from the NUMA nodes of these processors, whoever touches them first. Answers
  /// whether the system agreed. Nothing is asked if those are all nodes.
  bool keep_near(const Processors& processors, std::span<std::byte> pages) const;

 private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> topology_;
};

}  // namespace hnbc::detail
