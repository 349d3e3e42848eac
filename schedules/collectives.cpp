#include "schedules/collectives.hpp"

#include <iterator>

#include "schedules/region.hpp"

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

}  // namespace hnbc::detail
