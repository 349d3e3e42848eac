#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "hnbc/element.hpp"
#include "operands/place.hpp"
#include "operands/stages.hpp"

namespace hnbc::detail {

/// An op on packed elements of `unit` bytes.
struct Reduction {
  Kernel kernel = nullptr;
  void* state = nullptr;
  std::size_t unit = 1;
  Stages* stages = nullptr;  ///< if set, these take the place of the kernel and its state

  /// Takes in operand number `operand` of `count`, from 1 on.
  void apply(std::size_t operand, std::size_t count, std::byte* out, const std::byte* left,
             const std::byte* right, std::size_t bytes) const {
    if (stages != nullptr) return stages->taking(operand, count)(out, left, right, bytes, stages);
    kernel(out, left, right, bytes, state);
  }
};

/// Folds operands from the left, whatever their layouts. With one operand, that is a copy.
class Folder {
 public:
  /// `operand(i)` gives the Place of each of `count` operands. `result` may be one of them.
  /// Throws what a user's op throws, and std::bad_alloc.
  template <class Operand>
  void fold(const Reduction& reduction, std::size_t count, Operand operand, Place result, std::size_t bytes) {
    const Place first = operand(0);
    if (count == 1) {
      if (result.dense()) return first.read(result.data(), bytes);
      if (first.dense()) return result.write(first.data(), bytes);
    } else if (count == 2) {
      const Place second = operand(1);
      if (result.dense() && first.dense() && second.dense()) {
        return reduction.apply(1, 2, result.data(), first.data(), second.data(), bytes);
      }
    }
    fold_in_tiles(reduction, count, operand, result, bytes);
  }

 private:
  /// Two of them fit the first-level cache beside the operands that stream through it.
  static constexpr std::size_t tile_bytes = 8 << 10;

  template <class Operand>
  [[gnu::noinline]] void fold_in_tiles(const Reduction& reduction, std::size_t count, Operand operand,
                                       Place result, std::size_t bytes) {
    // A running value of stages needs room of its own, which halved tiles leave.
    static_assert(Stages::widening == 2);
    const std::size_t room = reduction.stages != nullptr ? tile_bytes / 2 : tile_bytes;
    const std::size_t tile = count == 1 ? room : std::max(reduction.unit, room - room % reduction.unit);
    if (tiles_.size() < 2 * tile) tiles_.resize(2 * tile);
    std::byte* const accumulator = tiles_.data();
    std::byte* const running = reduction.stages != nullptr ? accumulator + 2 * tile : accumulator;

    for (std::size_t offset = 0; offset < bytes; offset += tile) {
      const std::size_t length = std::min(tile, bytes - offset);
      const auto packed = [&](std::size_t which, std::byte* into) {
        const Place place = operand(which) + offset;
        if (place.dense()) return place.data();
        place.read(into, length);
        return into;
      };
      const std::byte* partial = packed(0, accumulator);
      for (std::size_t next = 1; next < count; ++next) {
        // Only the last step writes the result, which may be an operand that is still to come.
        std::byte* out = next + 1 != count ? running
                         : result.dense()  ? (result + offset).data()
                                           : accumulator;
        reduction.apply(next, count, out, partial, packed(next, accumulator + tile), length);
        partial = out;
      }
      if (!result.dense()) (result + offset).write(partial, length);
    }
  }

  std::vector<std::byte> tiles_ = std::vector<std::byte>(2 * tile_bytes);
};

}  // namespace hnbc::detail
