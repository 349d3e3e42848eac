// What a scenario of hnbc::verify() gives each rank, and what it expects of it, counted in items.

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hnbc/verify.hpp"
#include "schedules/custom/script.hpp"

namespace hnbc::detail {

/// A rank's entry in one of the scenario's lists.
template <class T>
[[nodiscard]] T for_rank(const std::vector<T>& repeating, std::uint32_t rank) {
  return repeating[rank % repeating.size()];
}

[[nodiscard]] Stretch output_of(const Scenario& scenario, std::uint32_t rank);

/// The buffer that holds the rank's contribution.
[[nodiscard]] Stretch data_of(const Scenario& scenario, std::uint32_t rank);

/// Items of a rank's result, and whose items from `source` on they fold.
struct Due {
  std::size_t first;
  std::size_t count;
  Blocks ranks;
  std::size_t source = 0;
};

/// The rank's result, one stretch right after the other.
[[nodiscard]] std::vector<Due> dues_of(const Scenario& scenario, std::uint32_t rank);

}  // namespace hnbc::detail
