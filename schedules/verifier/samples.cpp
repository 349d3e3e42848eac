#include "schedules/verifier/samples.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

#include "schedules/verifier/hierarchies.hpp"

namespace hnbc::detail {
inline namespace verifier {
namespace {

/// All numbers from `first` up to `end` if they are few, or else both ends and one between.
std::vector<std::uint32_t> sample(std::uint32_t first, std::uint32_t end) {
  if (end > 9) return {first, end / 3, end - 1};
  std::vector<std::uint32_t> all(end - first);
  std::iota(all.begin(), all.end(), first);
  return all;
}

Call call_among(const std::vector<Neighbourhood>& neighbourhoods) {
  Call call{.ranks = static_cast<std::uint32_t>(neighbourhoods.size())};
  for (const Neighbourhood& each : neighbourhoods)
    call.neighbourhoods.push_back(std::make_shared<Neighbourhood>(each));
  return call;
}

/// Edges may repeat, lead back to their rank, or have MPI_PROC_NULL at one end. A rank may have none.
Call call_on_random_graph(std::uint32_t ranks, std::uint32_t seed) {
  std::mt19937 random{seed};
  std::vector<Neighbourhood> graph(ranks);
  for (std::uint32_t edges = random() % (4 * ranks); edges > 0; --edges) {
    const std::uint32_t from = random() % ranks;
    const std::uint32_t to = random() % ranks;
    const bool is_null = random() % 6 == 0;
    for (std::uint32_t repeats = random() % 4 == 0 ? 3 : 1; repeats > 0; --repeats) {
      graph[from].destinations.push_back(is_null ? std::nullopt : std::optional{Rank{to}});
      graph[to].sources.push_back(is_null ? std::nullopt : std::optional{Rank{from}});
    }
  }
  for (Neighbourhood& rank : graph) std::shuffle(rank.sources.begin(), rank.sources.end(), random);
  return call_among(graph);
}

std::vector<Call> calls_on_topologies(std::uint32_t ranks, std::uint32_t draw) {
  std::vector<Call> calls;
  for (std::uint32_t seed = 0; seed < 8; ++seed)
    calls.push_back(call_on_random_graph(ranks, 8 * draw + seed));
  for (const bool periodic : {false, true}) {
    calls.push_back(call_on({{ranks}, periodic}));
    calls.push_back(call_on({{ranks, 1, 1}, periodic}));
    if (ranks % 2 == 0) calls.push_back(call_on({{2, ranks / 2}, periodic}));
  }
  return calls;
}

}  // namespace

Call call_on(const CartesianGrid& grid) {
  std::vector<Neighbourhood> all(
      std::accumulate(grid.extents.begin(), grid.extents.end(), 1U, std::multiplies{}));
  for (std::uint32_t rank = 0; rank < all.size(); ++rank) {
    std::vector<std::optional<Rank>> slots;
    std::uint32_t stride = all.size();
    for (const std::uint32_t extent : grid.extents) {
      stride /= extent;
      const std::uint32_t at = rank / stride % extent;
      for (const std::uint32_t to : {at + extent - 1, at + extent + 1}) {
        const Rank neighbour{rank - at * stride + to % extent * stride};
        slots.push_back(grid.periodic || to / extent == 1 ? std::optional{neighbour} : std::nullopt);
      }
    }
    all[rank] = {slots, slots, true};
  }
  return call_among(all);
}

std::vector<Call> calls_for(const Algorithm& algorithm, std::uint32_t ranks, std::uint32_t draw) {
  const Collective collective = algorithm.collective;
  if (has_neighbours(collective)) return calls_on_topologies(ranks, draw);

  std::vector<Call> calls;
  for (const std::uint32_t root : has_root(collective) ? sample(0, ranks) : std::vector{0U}) {
    if (algorithm.scope != Scope::inter) {
      calls.push_back({ranks, Rank{root}});
      if (works_in_place(collective)) calls.push_back({ranks, Rank{root}, true});
    }
    if (algorithm.scope == Scope::intra) continue;
    for (const std::uint32_t first_group : ranks > 17 ? std::vector{ranks / 3} : sample(1, ranks))
      calls.push_back({ranks, Rank{root}, false, first_group});
  }
  if (algorithm.domains == Domains::none) return calls;

  std::uint32_t seed = draw * 1'000'000 + ranks * 1000 + number_of(algorithm) * 31;
  for (Call& call : calls) call.hierarchy = random_hierarchy(ranks, seed++);
  return calls;
}

std::ostream& operator<<(std::ostream& out, const Call& call) {
  out << call.ranks << " ranks, root " << index(call.root) << (call.in_place ? ", in place" : "");
  if (call.is_inter()) out << ", " << call.first_group << " in the first group";
  if (call.hierarchy) out << ", on " << *call.hierarchy << (call.commutative ? "" : ", in rank order");
  return out;
}

}  // namespace verifier
}  // namespace hnbc::detail
