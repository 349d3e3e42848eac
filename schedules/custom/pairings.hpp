#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <tuple>

#include "schedules/custom/grid.hpp"

namespace hnbc::detail {

/// Stretches whose items go together, such as a step's operands or the two ends of a message. The verifier
/// walks them block by block, so they must be cut alike.
class Pairings {
 public:
  /// The `count` items from `first` on go with those from `other` on.
  void add(std::size_t first, std::size_t other, std::size_t count);

  /// Carries each mark to all that is paired with it, until no new one comes up. It gives up, and answers
  /// false, at more marks than the verifier could take for so many ranks.
  [[nodiscard]] bool carry(Marks& marks, std::uint32_t ranks) const;

 private:
  std::set<std::tuple<std::size_t, std::size_t, std::size_t>> all_;  ///< each both ways round
};

}  // namespace hnbc::detail
