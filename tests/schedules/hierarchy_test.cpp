#include <gtest/gtest.h>

#include <cstdlib>
#include <random>
#include <set>
#include <sstream>

#include "calls.hpp"
#include "fixtures.hpp"
#include "schedules/verifier/hierarchies.hpp"

namespace hnbc::detail {
namespace {

std::string text_of(const HierarchyPtr& hierarchy) {
  std::ostringstream text;
  text << *hierarchy;
  return text.str();
}

TEST(Hierarchy, LinesRanksUpByTheLowestOfEachDomain) {
  const HierarchyPtr mixed = hierarchy_of({{7, 3, 7, 3, 7, 7}, {1, 1, 0, 1, 1, 0}});
  EXPECT_EQ(text_of(mixed), "[[0 4][2 5]][[1 3]]");
  EXPECT_EQ(mixed->depth(), 2);
  EXPECT_EQ(mixed->largest_node(), 4);
  EXPECT_EQ(mixed->node_of(Rank{3}), 1);
  EXPECT_FALSE(mixed->consecutive());
}

TEST(Hierarchy, DropsLevelsThatGroupNothing) {
  const Homes same{0, 0, 0, 0};
  const Homes pairs{0, 0, 1, 1};
  const Homes apart{0, 1, 2, 3};
  EXPECT_EQ(text_of(hierarchy_of({pairs, same, pairs, apart})), "[0 1][2 3]");
  EXPECT_EQ(text_of(hierarchy_of({same, same, pairs, pairs})), "[[0 1][2 3]]");
  EXPECT_EQ(hierarchy_of({same, same, apart})->depth(), 0);
  EXPECT_EQ(hierarchy_of({apart, pairs})->depth(), 0);
}

TEST(Hierarchy, KeepsOnlyRunsOfConsecutiveRanksForOpsThatDoNotCommute) {
  EXPECT_EQ(text_of(in_runs(hierarchy_of({{0, 1, 1, 0}}))), "[0][1 2][3]");
  EXPECT_EQ(text_of(in_runs(hierarchy_of({{0, 0, 0, 0, 1, 1}, {0, 1, 0, 1, 0, 1}}))), "[0 1 2 3][4 5]");
  EXPECT_EQ(in_runs(hierarchy_of({{0, 1, 0, 1}}))->depth(), 0);
}

TEST(Hierarchy, CutsAWideGroupUpWithoutCountingThatAsALevel) {
  const HierarchyPtr wide = even_hierarchy(100, {100});
  EXPECT_EQ(wide->depth(), 0);
  EXPECT_EQ(wide->parts({0, 0}).count, 4);
  EXPECT_EQ(wide->positions({1, 3}), (Blocks{75, 25}));
}

TEST(Hierarchy, GivesEachRankOfAnEvenNodeOneRail) {
  const HierarchyPtr node = even_hierarchy(24, {24, 12, 4});
  std::set<Rank> leaders;
  for (std::uint32_t rail = 0; rail < node->rails(); ++rail) leaders.insert(node->leader({0, 0}, {rail}));
  EXPECT_EQ(leaders.size(), 24);
}

TEST(Hierarchy, SpreadsTheRailsOfALargeNodeOverItsSockets) {
  const HierarchyPtr node = even_hierarchy(256, {256, 128, 8});
  std::uint32_t in_first_socket = 0;
  for (std::uint32_t rail = 0; rail < node->rails(); ++rail)
    in_first_socket += index(node->leader({0, 0}, {rail})) < 128 ? 1 : 0;
  EXPECT_EQ(in_first_socket, node->rails() / 2);
}

TEST(Hierarchy, EveryAlgorithmIsVerifiedOnRandomOnes) {
  const char* setting = std::getenv("TEST_ROUNDS");
  const std::uint32_t rounds = setting == nullptr ? 40 : std::stoul(setting);
  for (std::uint32_t seed = 0; seed < rounds; ++seed) {
    std::mt19937 random{seed};
    const std::uint32_t ranks = 2 + random() % (seed % 20 == 19 ? 127 : 20);
    Call call{.ranks = ranks, .hierarchy = random_hierarchy(ranks, seed)};
    for (const Algorithm& algorithm : algorithms()) {
      if (algorithm.domains == Domains::none) continue;
      call.root = static_cast<Rank>(random() % ranks);
      call.in_place = works_in_place(algorithm.collective) && random() % 2 == 0;
      call.commutative =
          !is_reduction(algorithm.collective) || algorithm.needs != Needs::any_op || random() % 2 == 0;
      const Model model{.cells_per_piece = ranks < 12 ? 3 * ranks : 2};
      EXPECT_NO_THROW(verify(algorithm, call, Fusion::on, model))
          << "seed " << seed << ": " << algorithm << ", " << call;
    }
  }
}

}  // namespace
}  // namespace hnbc::detail
