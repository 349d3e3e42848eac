#include <gtest/gtest.h>

#include "schedules/selection.hpp"
#include "schedules/verifier/verifier.hpp"
#include "simulation/libraries.hpp"
#include "simulation/player.hpp"

namespace hnbc::simulation {
namespace {

using enum Collective;

constexpr std::size_t mib = 1 << 20;
const Cluster four_nodes{4, 1};

Microseconds time_of(Collective collective, std::string_view name, std::size_t bytes,
                     Wiring wiring = Wiring::fat_tree) {
  static Fabric fabric{four_nodes};
  const Algorithm& algorithm = select({collective, four_nodes.ranks(), bytes, true, false, false}, name);
  return play({algorithm, Runner::hnbc, four_nodes}, {wiring, bytes}, four_nodes, fabric);
}

Microseconds on_a_link(std::size_t bytes) { return static_cast<double>(bytes) / four_nodes.link; }

TEST(Simulation, AShortChainTakesTheSumOfItsHops) {
  const std::size_t network = index(Distance::network);
  const Microseconds hop = four_nodes.turn + 2 * four_nodes.overhead[network] +
                           on_a_link(8 + four_nodes.header_bytes) + four_nodes.latency[network] +
                           2 * four_nodes.link_latency;
  EXPECT_NEAR(time_of(bcast, "chain", 8), 3 * hop + four_nodes.turn, 0.02);
}

TEST(Simulation, FlowsShareALink) {
  for (const Wiring wiring : wirings) {
    EXPECT_NEAR(time_of(bcast, "direct", 16 * mib, wiring) / on_a_link(3 * 16 * mib), 1.02, 0.02);
  }
}

TEST(Simulation, ALongChainStreams) {
  // Each of the two relays holds the stream up by one MiB.
  EXPECT_NEAR(time_of(bcast, "chain", 64 * mib) / on_a_link(66 * mib), 1, 0.01);
}

TEST(Simulation, TheLibrariesAlgorithmsGiveTheRightResults) {
  const Cluster cluster{8, 8};
  const Call call{.ranks = cluster.ranks(), .hierarchy = cluster.hierarchy()};
  for (const Library library : {Library::libnbc, Library::mpich}) {
    for (const Collective collective : {barrier, bcast, reduce, allreduce, reduce_scatter_block, scan, gather,
                                        scatter, allgather, alltoall}) {
      const Algorithm* previous = nullptr;
      for (const std::size_t bytes : {std::size_t{8}, mib / 64, mib}) {
        const Algorithm& algorithm = choice_of(library, collective, bytes, cluster);
        const bool only_its_traffic = library == Library::mpich && collective == alltoall && bytes == 8;
        if (only_its_traffic || std::exchange(previous, &algorithm) == &algorithm) continue;
        std::vector<Plan> plans;
        for (std::uint32_t rank = 0; rank < call.ranks; ++rank)
          plans.push_back(plan_for(algorithm, Runner::library, call.hierarchy, Rank{rank}));
        // The libraries' messages wait whole for their receivers.
        EXPECT_NO_THROW(
            verify(plans, contract_of(algorithm, call), {.cells_per_piece = 1, .slots = call.ranks}))
            << index(library) << ' ' << name_of(collective) << ' ' << bytes;
      }
    }
  }
}

}  // namespace
}  // namespace hnbc::simulation
