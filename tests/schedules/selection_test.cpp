#include "schedules/selection.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <set>
#include <vector>

namespace hnbc::detail {
namespace {

std::vector<Situation> many_situations() {
  std::vector<std::size_t> sizes{0, std::numeric_limits<std::size_t>::max()};
  for (int shift = 0; shift < std::numeric_limits<std::size_t>::digits; ++shift)
    sizes.push_back(std::size_t{1} << shift);

  std::vector<Situation> situations;
  for (const std::uint32_t ranks : {1, 2, 3, 4, 16, 17, 1000, 1 << 20}) {
    for (const std::size_t bytes : sizes) {
      for (int flags = 0; flags < 8; ++flags) {
        situations.push_back(
            {Collective::allreduce, ranks, bytes, (flags & 1) != 0, (flags & 2) != 0, (flags & 4) != 0});
      }
    }
  }
  return situations;
}

TEST(Selection, NeverReordersAnOpThatDoesNotCommute) {
  for (const Situation& situation : many_situations()) {
    const Algorithm& chosen = select(situation, "");
    ASSERT_EQ(chosen.collective, situation.collective);
    ASSERT_TRUE(situation.commutative || chosen.needs == Needs::any_op) << chosen.name;
  }
}

TEST(Selection, TakesAForcedAlgorithmJustIfItApplies) {
  for (const Situation& situation : many_situations()) {
    const Algorithm* unforced = &select(situation, "");
    ASSERT_EQ(&select(situation, "no_such_algorithm"), unforced);
    for (const Algorithm& forced : algorithms()) {
      if (forced.collective != situation.collective) continue;
      const bool is_safe = situation.commutative || forced.needs == Needs::any_op;
      ASSERT_EQ(&select(situation, forced.name), is_safe ? &forced : unforced) << forced.name;
    }
  }
}

TEST(Selection, EveryAlgorithmWinsSomewhere) {
  std::set<const Algorithm*> winners;
  for (const Situation& situation : many_situations()) winners.insert(&select(situation, ""));
  for (const Algorithm& algorithm : algorithms()) EXPECT_TRUE(winners.contains(&algorithm)) << algorithm.name;
}

TEST(Selection, LongVectorsOnManyRanksAreSplit) {
  for (const Situation& situation : many_situations()) {
    if (situation.ranks < 4 || situation.bytes < std::size_t{1} << 26) continue;
    ASSERT_EQ(select(situation, "").split, Split::block_per_rank) << situation.bytes << " bytes";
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

}  // namespace
}  // namespace hnbc::detail
