#pragma once

#include <cstdint>
#include <vector>

#include "schedules/plan.hpp"
#include "schedules/verifier/buffers.hpp"

namespace hnbc::detail {
inline namespace verifier {

/// Numbers all pieces of one rank's memory in a row.
class PieceMap {
 public:
  PieceMap(const Plan& plan, const Buffers& buffers) : plan_{plan}, buffers_{buffers} {
    starts_ = {0, buffers.input.pieces.size(), buffers.input.pieces.size() + buffers.output.pieces.size()};
    for (const Region& extent : plan.scratch) starts_.push_back(starts_.back() + buffers.pieces(extent));
  }

  [[nodiscard]] std::size_t size() const { return starts_.back(); }

  /// The number of the region's first piece.
  std::size_t operator[](Region region) const {
    const std::uint32_t first_block =
        is_scratch(region.buffer) ? plan_.scratch[scratch_number(region.buffer)].first : 0;
    return starts_[index(region.buffer)] + buffers_.pieces(region.shape, first_block, region.first);
  }

 private:
  const Plan& plan_;
  const Buffers& buffers_;
  std::vector<std::size_t> starts_;  ///< by buffer, then the end
};

}  // namespace verifier
}  // namespace hnbc::detail
