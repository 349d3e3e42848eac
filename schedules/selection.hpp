#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "schedules/algorithm.hpp"

namespace hnbc::detail {

/// All that selection may look at. Every rank of a call must see the same values, or they choose differently.
struct Situation {
  Collective collective;
  std::uint32_t ranks;
  std::size_t bytes;
  bool commutative;
  bool one_node;
  bool crowded;  ///< ranks outnumber cores
};

/// Whether `algorithm` gives the right result in `situation`, however slowly.
constexpr bool applies(const Algorithm& algorithm, const Situation& situation) {
  return algorithm.collective == situation.collective &&
         (situation.commutative || algorithm.needs != Needs::commutative_op);
}

/// The algorithm named `forced` if there is one that applies, or else the one expected to be fastest.
const Algorithm& select(const Situation& situation, std::string_view forced);

}  // namespace hnbc::detail
