#pragma once

#include <bitset>
#include <cstdint>

namespace hnbc::detail {

/// The same for all processes of one running system, whichever job they belong to.
enum class HostId : std::uint64_t {};

[[nodiscard]] HostId this_host();

/// Where on its host a process may run.
struct Placement {
  static constexpr std::int32_t no_cache = -1;

  std::bitset<4096> processors;
  std::int32_t last_level_cache = no_cache;  ///< hwloc's number for the one that covers all of them
  std::size_t cache_bytes = 0;               ///< of the last level, over its first processor

  [[nodiscard]] bool shares_cache_with(const Placement& other) const {
    return last_level_cache != no_cache && last_level_cache == other.last_level_cache;
  }
};

/// Throws Error if hwloc cannot read the machine.
[[nodiscard]] Placement this_placement();

}  // namespace hnbc::detail
