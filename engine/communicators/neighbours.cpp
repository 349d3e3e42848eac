#include "engine/communicators/neighbours.hpp"

#include <algorithm>
#include <vector>

#include "engine/library/mpi_support.hpp"

namespace hnbc::detail {
namespace {

std::vector<std::optional<Rank>> to_ranks(const std::vector<int>& numbers) {
  std::vector<std::optional<Rank>> ranks;
  ranks.reserve(numbers.size());
  for (const int number : numbers) {
    ranks.push_back(number == MPI_PROC_NULL ? std::nullopt : std::optional{static_cast<Rank>(number)});
  }
  return ranks;
}

Neighbourhood on_grid(MPI_Comm comm) {
  int dimensions = 0;
  check_mpi(PMPI_Cartdim_get(comm, &dimensions), "MPI_Cartdim_get");
  std::vector<int> around;
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    int below = 0;
    int above = 0;
    check_mpi(PMPI_Cart_shift(comm, dimension, 1, &below, &above), "MPI_Cart_shift");
    around.insert(around.end(), {below, above});
  }
  return {to_ranks(around), to_ranks(around), true};
}

Neighbourhood on_graph(MPI_Comm comm) {
  const auto self = static_cast<int>(rank_in(comm));
  int count = 0;
  check_mpi(PMPI_Graph_neighbors_count(comm, self, &count), "MPI_Graph_neighbors_count");
  std::vector<int> around(static_cast<std::size_t>(count));
  if (count != 0) check_mpi(PMPI_Graph_neighbors(comm, self, count, around.data()), "MPI_Graph_neighbors");
  return {to_ranks(around), to_ranks(around), false};
}

Neighbourhood on_distributed_graph(MPI_Comm comm) {
  int in = 0;
  int out = 0;
  int weighted = 0;
  check_mpi(PMPI_Dist_graph_neighbors_count(comm, &in, &out, &weighted), "MPI_Dist_graph_neighbors_count");
  // One more than needed, since MPI refuses a null array even for no neighbours.
  std::vector<int> sources(static_cast<std::size_t>(in) + 1);
  std::vector<int> destinations(static_cast<std::size_t>(out) + 1);
  std::vector<int> source_weights(sources.size());
  std::vector<int> destination_weights(destinations.size());
  check_mpi(PMPI_Dist_graph_neighbors(comm, in, sources.data(), source_weights.data(), out,
                                      destinations.data(), destination_weights.data()),
            "MPI_Dist_graph_neighbors");
  sources.pop_back();
  destinations.pop_back();
  const auto self = static_cast<int>(rank_in(comm));
  if (std::ranges::count(sources, self) != std::ranges::count(destinations, self)) {
    throw Error{Fault::topology,
                "in the graph of comm, this rank is not its own source as often as its own destination"};
  }
  return {to_ranks(sources), to_ranks(destinations), false};
}

}  // namespace

Neighbourhood neighbourhood_of(MPI_Comm comm) {
  int kind = MPI_UNDEFINED;
  check_mpi(PMPI_Topo_test(comm, &kind), "MPI_Topo_test");
  if (kind == MPI_CART) return on_grid(comm);
  if (kind == MPI_GRAPH) return on_graph(comm);
  if (kind == MPI_DIST_GRAPH) return on_distributed_graph(comm);
  throw Error{Fault::topology, "comm has no Cartesian or graph topology, so there are no neighbours"};
}

}  // namespace hnbc::detail
