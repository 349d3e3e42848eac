// What sets the collectives apart, as far as schedules care. The engine's table of their arguments is in
// engine/collectives/description.hpp, and a test holds the two together.

#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "hnbc/collective.hpp"

namespace hnbc::detail {

inline constexpr std::array<Collective, collective_count> all_collectives = [] {
  std::array<Collective, collective_count> all{};
  for (std::size_t number = 0; number < all.size(); ++number) all[number] = static_cast<Collective>(number);
  return all;
}();

std::string_view name_of(Collective collective);

/// Whether it has an op.
constexpr bool is_reduction(Collective collective) {
  return collective >= Collective::reduce && collective <= Collective::exscan;
}

constexpr bool is_scan(Collective collective) {
  return collective == Collective::scan || collective == Collective::exscan;
}

constexpr bool is_reduce_scatter(Collective collective) {
  return collective == Collective::reduce_scatter || collective == Collective::reduce_scatter_block;
}

constexpr bool has_root(Collective collective) {
  using enum Collective;
  return collective == bcast || collective == reduce || (collective >= gather && collective <= scatterv);
}

constexpr bool has_neighbours(Collective collective) {
  return collective >= Collective::neighbor_allgather && collective <= Collective::neighbor_alltoallw;
}

/// Whether it has one vector, and not a block for each rank or neighbour.
constexpr bool has_one_vector(Collective collective) {
  return collective <= Collective::exscan && !is_reduce_scatter(collective);
}

constexpr bool works_in_place(Collective collective) {
  return collective != Collective::barrier && collective != Collective::bcast && !has_neighbours(collective);
}

constexpr bool works_across_groups(Collective collective) {
  return !is_scan(collective) && !has_neighbours(collective);
}

/// Whether all ranks know how long its data is, so that selection may go by that.
constexpr bool all_know_bytes(Collective collective, bool inter) {
  using enum Collective;
  if (inter) return collective == bcast || collective == reduce || collective == allreduce;
  return collective != barrier && collective != gatherv && collective != scatterv && collective < alltoallv;
}

}  // namespace hnbc::detail
