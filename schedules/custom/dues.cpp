#include "schedules/custom/dues.hpp"

#include <utility>

#include "schedules/block_lengths.hpp"

namespace hnbc::detail {

Stretch output_of(const Scenario& scenario, std::uint32_t rank) {
  return {BufferId::output, 0, for_rank(scenario.output, rank)};
}

Stretch data_of(const Scenario& scenario, std::uint32_t rank) {
  if (scenario.in_place || scenario.computes == Computes::bcast) return output_of(scenario, rank);
  return {BufferId::input, 0, for_rank(scenario.input, rank)};
}

std::vector<Due> dues_of(const Scenario& scenario, std::uint32_t rank) {
  const auto ranks = static_cast<std::uint32_t>(scenario.ranks);
  const auto root = static_cast<std::uint32_t>(scenario.root);
  const auto part = [ranks](std::size_t whole, std::uint32_t which) {
    const BlockLengths parts{ranks, whole, 1};
    return std::pair{parts.between(0, which), parts.of({which, 1})};
  };
  const std::size_t items = data_of(scenario, rank).count;
  const auto [own_first, own_count] =
      part(data_of(scenario, scenario.computes == Computes::scatter ? root : rank).count, rank);
  const std::size_t home = scenario.in_place ? own_first : 0;
  std::vector<Due> dues;
  switch (scenario.computes) {
    case Computes::anything:
      break;
    case Computes::bcast:
      return {{0, items, {root, 1}}};
    case Computes::reduce:
    case Computes::allreduce:
      if (rank == root || scenario.computes == Computes::allreduce) return {{0, items, {0, ranks}}};
      break;
    case Computes::scan:
      return {{0, items, {0, rank + 1}}};
    case Computes::exscan:
      if (rank != 0) return {{0, items, {0, rank}}};
      break;
    case Computes::reduce_scatter:
      return {{home, own_count, {0, ranks}, own_first}};
    case Computes::scatter:
      return {{rank == root ? home : 0, own_count, {root, 1}, own_first}};
    case Computes::gather:
    case Computes::allgather:
    case Computes::alltoall:
      if (rank != root && scenario.computes == Computes::gather) break;
      for (std::uint32_t from = 0; from < ranks; ++from) {
        const auto [first, count] = part(output_of(scenario, rank).count, from);
        const std::size_t source = scenario.computes == Computes::alltoall ? own_first
                                   : scenario.in_place                     ? first
                                                                           : 0;
        dues.push_back({first, count, {from, 1}, source});
      }
  }
  return dues;
}

}  // namespace hnbc::detail
