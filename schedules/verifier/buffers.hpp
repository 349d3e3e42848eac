#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedules/region.hpp"

namespace hnbc::detail {

/// Stands for the length of a block. Blocks are sure to be equally long only if these are equal.
enum class Length : std::uint32_t {};

/// The buffers that one rank brings to a call, block by block. A side with no blocks is one that it lacks.
struct Buffers {
  std::vector<Length> input;
  std::vector<Length> output;
  std::optional<std::uint32_t> in_place_at;  ///< in place, the block of the output at which the input lies

  [[nodiscard]] const std::vector<Length>& blocks(Side side) const {
    return side == Side::input ? input : output;
  }

  /// The memory behind a region, so that aliases compare equal.
  [[nodiscard]] Region resolve(Region region) const {
    if (region.buffer != BufferId::input || !in_place_at) return region;
    return {BufferId::output, Side::output, *in_place_at + region.first, region.count};
  }
};

}  // namespace hnbc::detail
