// What it takes one of 65,536 ranks to select and build its plan. It needs no MPI.

#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "schedules/problem.hpp"
#include "schedules/selection.hpp"

namespace hnbc::detail {
namespace {

constexpr std::uint32_t ranks = 1 << 16;

/// Nodes of two sockets, with eight ranks on each cache.
std::vector<Homes> levels_for(std::uint32_t node_ranks) {
  std::vector<Homes> levels;
  for (const std::uint32_t size : {node_ranks, (node_ranks + 1) / 2, 8U}) {
    Homes& homes = levels.emplace_back(ranks);
    for (std::uint32_t rank = 0; rank < ranks; ++rank) homes[rank] = rank / size;
  }
  return levels;
}

/// For the first rank of the last node, which leads at every level and whose arcs wrap.
void allreduce_plan(benchmark::State& state) {
  const Situation situation{.collective = Collective::allreduce,
                            .ranks = ranks,
                            .bytes = static_cast<std::size_t>(state.range(1)),
                            .commutative = true,
                            .one_node = false,
                            .crowded = false,
                            .hierarchy = std::make_shared<const Hierarchy>(levels_for(state.range(0)))};
  while (state.KeepRunning()) {
    const Algorithm& algorithm = select(situation, "");
    benchmark::DoNotOptimize(compile({.algorithm = &algorithm,
                                      .self = static_cast<Rank>(ranks - state.range(0)),
                                      .ranks = ranks,
                                      .root = Rank{0},
                                      .in_place = false,
                                      .fusion = Fusion::on,
                                      .hierarchy = hierarchy_for(algorithm, situation.hierarchy, true)}));
  }
  state.SetLabel(std::string{select(situation, "").name});
}
BENCHMARK(allreduce_plan)
    ->ArgNames({"node_ranks", "bytes"})
    ->ArgsProduct({{1, 32, 256}, {8, 64 << 10, 1 << 30}})
    ->Unit(benchmark::kMicrosecond);

/// Once for each communicator.
void hierarchy(benchmark::State& state) {
  const std::vector<Homes> levels = levels_for(state.range(0));
  while (state.KeepRunning()) benchmark::DoNotOptimize(Hierarchy{levels}.depth());
}
BENCHMARK(hierarchy)->ArgName("node_ranks")->Arg(32)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace hnbc::detail

BENCHMARK_MAIN();
