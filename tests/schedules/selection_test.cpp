#include "schedules/selection.hpp"

#include <gtest/gtest.h>

#include <set>
#include <vector>

#include "calls.hpp"

namespace hnbc::detail {
namespace {

const std::vector<Situation>& many_situations() {
  static const std::vector<Situation> all = situations_for({1, 2, 3, 4, 16, 17, 1000, 1 << 20});
  return all;
}

bool is_safe(const Algorithm& algorithm, const Situation& situation) {
  return algorithm.collective == situation.collective &&
         (situation.commutative || algorithm.needs == Needs::any_op) &&
         (algorithm.scope == Scope::both || (algorithm.scope == Scope::inter) == situation.inter) &&
         (situation.hierarchy || algorithm.domains == Domains::none);
}

TEST(Selection, AlwaysFindsAnAlgorithmThatSuitsTheOpAndTheCommunicator) {
  for (const Situation& situation : many_situations()) {
    const Algorithm& chosen = select(situation, "");
    ASSERT_TRUE(is_safe(chosen, situation)) << chosen;
  }
}

TEST(Selection, TakesAForcedAlgorithmJustIfItApplies) {
  for (const Situation& situation : many_situations()) {
    const Algorithm* unforced = &select(situation, "");
    ASSERT_EQ(&select(situation, "no_such_algorithm"), unforced);
    for (const Algorithm& forced : algorithms()) {
      if (forced.collective != situation.collective) continue;
      ASSERT_EQ(&select(situation, forced.name), is_safe(forced, situation) ? &forced : unforced) << forced;
    }
  }
}

TEST(Selection, EveryAlgorithmWinsSomewhere) {
  std::set<const Algorithm*> winners;
  for (Situation situation : many_situations()) {
    winners.insert(&select(situation, ""));
    situation.association = Association::fixed;
    if (is_reduction(situation.collective)) winners.insert(&select(situation, ""));
  }
  for (const Algorithm& algorithm : algorithms()) EXPECT_TRUE(winners.contains(&algorithm)) << algorithm;
}

TEST(Selection, LongVectorsOnManyRanksAreSplit) {
  for (const Situation& situation : many_situations()) {
    if (situation.collective != Collective::allreduce || situation.ranks < 4 ||
        situation.bytes < std::size_t{1} << 26)
      continue;
    // Two nodes can swap the whole vector, and where ranks wait for cores they gain nothing by shares.
    if (situation.crowded && situation.hierarchy && situation.hierarchy->nodes() == 2) continue;
    ASSERT_NE(select(situation, "").split, Split::whole) << situation.bytes << " bytes";
  }
}

TEST(Selection, ShortVectorsTakeFewMessages) {
  const auto name_for = [](std::uint32_t ranks, bool one_node) {
    return select({Collective::allreduce, ranks, 8, true, one_node, false}, "").name;
  };
  EXPECT_EQ(name_for(2, true), "recursive_doubling");
  EXPECT_EQ(name_for(4, true), "direct");
  EXPECT_EQ(name_for(128, true), "recursive_doubling");
  EXPECT_EQ(name_for(4, false), "recursive_doubling");
}

TEST(Selection, TwoRanksShareACostlyFoldOfALongVector) {
  Situation situation{Collective::allreduce, 2, 1 << 20, true, true, false};
  situation.op_cost = OpCost::converting;
  EXPECT_EQ(select(situation, "").name, "direct_shares");
  situation.association = Association::fixed;
  EXPECT_EQ(select(situation, "").name, "fixed_shares");
  situation.bytes = 8 << 10;
  EXPECT_EQ(select(situation, "").name, "fixed_tree");
  situation.op_cost = OpCost::scalar;
  EXPECT_EQ(select(situation, "").name, "fixed_shares");
  situation.association = Association::any;
  EXPECT_EQ(select(situation, "").name, "direct_shares");
  situation.bytes = 1 << 10;
  EXPECT_EQ(select(situation, "").name, "recursive_doubling");
}

TEST(Selection, IsFlatWhereTheHierarchyGroupsNothing) {
  for (Situation situation : situations_for({2, 17, 1000})) {
    if (!situation.hierarchy || situation.hierarchy->depth() != 0) continue;
    if (situation.one_node && situation.crowded) continue;  // it is one group, with a leader
    const Algorithm& chosen = select(situation, "");
    situation.hierarchy = nullptr;
    ASSERT_EQ(&chosen, &select(situation, "")) << chosen;
  }
}

}  // namespace
}  // namespace hnbc::detail
