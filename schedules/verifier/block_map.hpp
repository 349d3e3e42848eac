#pragma once

#include <cstdint>
#include <vector>

#include "schedules/plan.hpp"
#include "schedules/verifier/buffers.hpp"

namespace hnbc::detail {

/// Numbers all blocks of one rank's memory in a row. Blocks that alias get one number.
class BlockMap {
 public:
  BlockMap(const Plan& plan, const Buffers& buffers) : plan_{plan}, buffers_{buffers} {
    starts_ = {0, buffers.input.size(), buffers.input.size() + buffers.output.size()};
    for (const Region& extent : plan.scratch) starts_.push_back(starts_.back() + extent.count);
  }

  [[nodiscard]] std::size_t size() const { return starts_.back(); }

  /// The number of the region's first block.
  std::size_t operator[](Region region) const {
    region = buffers_.resolve(region);
    const std::uint32_t skipped =
        is_scratch(region.buffer) ? plan_.scratch[scratch_number(region.buffer)].first : 0;
    return starts_[index(region.buffer)] + region.first - skipped;
  }

 private:
  const Plan& plan_;
  const Buffers& buffers_;
  std::vector<std::size_t> starts_;  ///< by buffer, then the end
};

}  // namespace hnbc::detail
