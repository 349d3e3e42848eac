// What hwloc's machines become. Synthetic and XML ones stand in for large hosts.

#include "engine/topology/machine.hpp"

#include <gtest/gtest.h>
#include <hwloc.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "schedules/hierarchy.hpp"

namespace hnbc::detail {
namespace {

Machine machine_from(const char* variable, const std::string& value) {
  setenv(variable, value.c_str(), 1);
  Machine machine;
  unsetenv(variable);
  return machine;
}

Machine synthetic(const std::string& description) { return machine_from("HWLOC_SYNTHETIC", description); }

Processors processors(std::size_t first, std::size_t count = 1) {
  Processors some;
  for (std::size_t processor = first; processor < first + count; ++processor) some.set(processor);
  return some;
}

std::vector<Processors> one_rank_on_each(std::size_t count) {
  std::vector<Processors> bindings(count);
  for (std::size_t rank = 0; rank < count; ++rank) bindings[rank].set(rank);
  return bindings;
}

using Sizes = std::vector<std::vector<std::uint32_t>>;

/// For each level within the one node, how many ranks its domains have.
Sizes inner_levels(const Machine& machine, const std::vector<Processors>& bindings) {
  std::vector<Homes> levels(1 + Placement::levels, Homes(bindings.size()));
  for (std::size_t rank = 0; rank < bindings.size(); ++rank) {
    const Placement placement = machine.placement_on(bindings[rank]);
    for (std::size_t level = 0; level < Placement::levels; ++level)
      levels[1 + level][rank] = placement.homes[level];
  }
  const Hierarchy hierarchy{levels};
  Sizes sizes(hierarchy.depth());
  for (std::uint32_t level = 1; level <= hierarchy.depth(); ++level) {
    for (std::uint32_t number = 0, end = 0; end < hierarchy.size(); ++number) {
      sizes[level - 1].push_back(hierarchy.positions({level, number}).count);
      end += sizes[level - 1].back();
    }
  }
  return sizes;
}

/// Each rank's progress thread: a processor, "own" if there is room where its rank runs, or else "shared".
std::string thread_places(const std::string& description, const std::vector<Processors>& bindings) {
  setenv("HWLOC_SYNTHETIC", description.c_str(), 1);
  const Machine machine{Machine::Detail::cores};
  unsetenv("HWLOC_SYNTHETIC");
  std::string places;
  for (std::size_t rank = 0; rank < bindings.size(); ++rank) {
    const ThreadPlace place = machine.place_thread(bindings, rank);
    places += place.processor ? std::to_string(*place.processor) : place.spare ? "own" : "shared";
    places += ' ';
  }
  return places;
}

TEST(Machine, PutsAProgressThreadOnAnIdleCoreNearbyThenOnAHardwareThreadThenBesideItsRank) {
  const std::string host = "pack:2 l3:2 core:2 pu:2";
  EXPECT_EQ(thread_places(host, {processors(0, 2), processors(4, 2), processors(10, 2)}), "2 6 8 ");
  // Its socket is full, and its own core has room.
  EXPECT_EQ(thread_places(host, {processors(0, 2), processors(2, 2), processors(4, 2), processors(6, 2)}),
            "own own own own ");
  EXPECT_EQ(thread_places("core:2 pu:2", {processors(0), processors(2)}), "1 3 ");
  EXPECT_EQ(thread_places("core:3 pu:1", one_rank_on_each(2)), "2 shared ");
  EXPECT_EQ(thread_places("core:4 pu:1", std::vector(2, processors(0, 4))), "own own ");
  EXPECT_EQ(thread_places("core:4 pu:1", std::vector(3, processors(0, 4))), "shared shared shared ");
}

TEST(Machine, GivesSocketsNumaNodesAndCachesInTheOrderInWhichTheyNest) {
  EXPECT_EQ(inner_levels(synthetic("pack:2 numa:4 l3:4 l2:8 core:1 pu:1"), one_rank_on_each(256)),
            (Sizes{{128, 128}, std::vector(8, 32U), std::vector(32, 8U)}));
  EXPECT_EQ(inner_levels(synthetic("pack:2 l3:1 numa:2 core:3 pu:1"), one_rank_on_each(12)),
            (Sizes{{6, 6}, {3, 3, 3, 3}}));
}

TEST(Machine, HasNoLevelsWhereAllOrNoRanksShare) {
  EXPECT_EQ(inner_levels(synthetic("pack:1 l3:1 core:8 pu:1"), one_rank_on_each(8)), Sizes{});
  const Machine sockets = synthetic("pack:2 l3:2 core:2 pu:1");
  EXPECT_EQ(inner_levels(sockets, {processors(0), processors(4)}), Sizes{});
  EXPECT_EQ(inner_levels(sockets, std::vector(8, processors(0, 8))), Sizes{});
}

TEST(Machine, PutsARankOnlyInWhatHoldsAllItsProcessors) {
  const Machine machine = synthetic("pack:2 l3:2 core:2 pu:1");
  const Processors anywhere = processors(0, 8);
  const Processors socket = processors(0, 4);
  EXPECT_EQ(inner_levels(machine, {processors(0), anywhere, socket, processors(1), anywhere, processors(7)}),
            (Sizes{{3, 2, 1}, {2, 1, 2, 1}}));
}

TEST(Machine, ReadsALopsidedOneFromXml) {
  hwloc_topology_t topology = nullptr;
  ASSERT_EQ(hwloc_topology_init(&topology), 0);
  hwloc_topology_set_synthetic(topology, "pack:2 numa:1 l3:2 core:4 pu:1");
  hwloc_topology_load(topology);
  hwloc_bitmap_t kept = hwloc_bitmap_alloc();
  hwloc_bitmap_set_range(kept, 0, 10);
  hwloc_topology_restrict(topology, kept, 0);
  const std::string path = testing::TempDir() + "hnbc_machine_" + std::to_string(getpid()) + ".xml";
  EXPECT_EQ(hwloc_topology_export_xml(topology, path.c_str(), 0), 0);
  hwloc_bitmap_free(kept);
  hwloc_topology_destroy(topology);

  EXPECT_EQ(inner_levels(machine_from("HWLOC_XMLFILE", path), one_rank_on_each(11)),
            (Sizes{{8, 3}, {4, 4, 3}}));
  std::remove(path.c_str());
}

TEST(Machine, KeepsSharedPagesNearTheirOwnerInEveryMapping) {
  setenv("HWLOC_THISSYSTEM", "1", 1);
  const Machine machine = synthetic("pack:2 numa:1 pu:1");
  unsetenv("HWLOC_THISSYSTEM");
  constexpr std::size_t bytes = 1 << 16;
  const int file = memfd_create("test", 0);
  ASSERT_EQ(ftruncate(file, bytes), 0);
  const auto map = [&] {
    return std::span{
        static_cast<std::byte*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)), bytes};
  };
  const std::span<std::byte> owners = map();
  const std::span<std::byte> readers = map();
  close(file);
  const auto readers_policy = [&] {
    int mode = MPOL_DEFAULT;
    syscall(SYS_get_mempolicy, &mode, nullptr, 0, readers.data(), MPOL_F_ADDR);
    return mode;
  };

  EXPECT_FALSE(machine.keep_near(processors(0, 2), owners));
  EXPECT_EQ(readers_policy(), MPOL_DEFAULT);
  if (!machine.keep_near(processors(0), owners)) GTEST_SKIP() << "this system refuses to bind memory";
  EXPECT_NE(readers_policy(), MPOL_DEFAULT);
}

}  // namespace
}  // namespace hnbc::detail
