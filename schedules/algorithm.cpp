#include "schedules/algorithm.hpp"

#include <iterator>

#include "schedules/algorithm_table.hpp"

namespace hnbc::detail {

std::string_view name_of(Collective collective) {
  static constexpr std::string_view names[] = {"barrier",
                                               "bcast",
                                               "reduce",
                                               "allreduce",
                                               "reduce_scatter",
                                               "reduce_scatter_block",
                                               "scan",
                                               "exscan",
                                               "gather",
                                               "gatherv",
                                               "scatter",
                                               "scatterv",
                                               "allgather",
                                               "allgatherv",
                                               "alltoall",
                                               "alltoallv",
                                               "alltoallw",
                                               "neighbor_allgather",
                                               "neighbor_allgatherv",
                                               "neighbor_alltoall",
                                               "neighbor_alltoallv",
                                               "neighbor_alltoallw"};
  static_assert(std::size(names) == collective_count);
  if (collective == custom_collective) return "schedule";
  return index(collective) < collective_count ? names[index(collective)] : "unknown collective";
}

std::span<const Algorithm> algorithms() {
  static_assert(std::size(table::rows) < 256);
  return table::rows;
}

const Algorithm& algorithm_numbered(std::uint8_t number) {
  static constexpr Algorithm custom{custom_collective, "custom", nullptr};
  return number < custom_algorithm() ? table::rows[number] : custom;
}

}  // namespace hnbc::detail
