#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "schedules/plan.hpp"

namespace hnbc::detail {
inline namespace verifier {

/// Stands for the length of a piece of data. Pieces are sure to be equally long only if these are equal.
enum class Length : std::uint32_t {};

/// How a buffer's blocks lie in memory.
enum class Spacing : std::uint8_t {
  regular,     ///< in a row and all equally long, so scratch may have any number of them
  contiguous,  ///< in a row
  scattered,   ///< each in a place of its own, with holes between them
};

/// One buffer of a call. A block is one piece, unless other ranks cut the same data elsewhere.
struct SideShape {
  Spacing spacing = Spacing::contiguous;
  std::vector<Length> pieces{};  ///< none if the rank lacks the buffer
  /// Each block's first piece, then the end. Empty if each piece is a block.
  std::vector<std::uint32_t> cuts{};

  [[nodiscard]] std::size_t blocks() const { return cuts.empty() ? pieces.size() : cuts.size() - 1; }
  [[nodiscard]] std::uint32_t first_piece(std::uint32_t block) const {
    return cuts.empty() ? block : cuts[block];
  }
  [[nodiscard]] Length length(std::uint32_t piece) const {
    return pieces[spacing == Spacing::regular ? 0 : piece];
  }
};

/// What one rank brings to a call.
struct Buffers {
  SideShape input{};
  SideShape output{};
  Region data{};    ///< where its contribution lies at the start, if it has one
  Region result{};  ///< where its result belongs, if it gets one
  Pieces split = uncut;
  std::optional<Side> read_only = Side::input;
  bool overlapping = false;  ///< the output lies somewhere in the input
  bool all_defined = false;  ///< what lies beside `data` in the two buffers may be read too

  [[nodiscard]] const SideShape& shape(Side side) const { return side == Side::input ? input : output; }

  /// How many pieces lie from the block `first` up to the block `end` of a side.
  [[nodiscard]] std::uint32_t pieces(Side side, std::uint32_t first, std::uint32_t end) const {
    return shape(side).first_piece(end) - shape(side).first_piece(first);
  }
  [[nodiscard]] std::uint32_t pieces(Region region) const {
    return pieces(region.shape, region.first, region.end());
  }
};

}  // namespace verifier
}  // namespace hnbc::detail
