#include <gtest/gtest.h>

#include "calls.hpp"
#include "fixtures.hpp"
#include "schedules/verifier/hierarchies.hpp"

namespace hnbc::detail {
namespace {

using Dependencies = std::vector<Dependency>;
constexpr Rank peer{1};

TEST(Group, MapsPositionsToRanks) {
  const Group group{{Rank{7}, Rank{2}, Rank{9}}, Rank{9}};
  EXPECT_EQ(group.size(), 3);
  EXPECT_EQ(group.self(), 2);
  EXPECT_EQ(group[group.ahead(1)], Rank{7});
  EXPECT_EQ(group[group.behind(1)], Rank{2});
  EXPECT_EQ(group.behind(3), group.self());
}

TEST(Group, OfAllRanksListsNone) {
  const Group group{2'147'483'647, Rank{2'147'483'646}};
  EXPECT_EQ(group[group.ahead(2)], Rank{1});
  EXPECT_EQ(group.behind(0), group.self());
}

TEST(Group, CanBeSeenFromOutside) {
  const Group all{6, Rank{1}};
  for (const Group& group : {all.slice({3, 3}), all.without(Rank{1}).slice({2, 3})}) {
    EXPECT_FALSE(group.has_self());
    EXPECT_EQ(group[0], Rank{3});
    EXPECT_EQ(group.position_of(Rank{5}), 2U);
    EXPECT_EQ(group.position_of(Rank{2}), std::nullopt);
    EXPECT_EQ(group.others(), (std::vector{1U, 2U, 0U}));
  }
}

TEST(Group, CutsAnArcThatWraps) {
  const Group group{5, Rank{0}};
  EXPECT_EQ(group.arc(3, 2), (std::vector<Blocks>{{3, 2}}));
  EXPECT_EQ(group.arc(3, 4), (std::vector<Blocks>{{3, 2}, {0, 2}}));
}

TEST(Builder, AReadFollowsTheLastWriterOfEachBlock) {
  const Schedule schedule = schedule_by([](Builder& b) {
    b.recv(out(0, 4), peer);
    b.recv(out(2, 1), peer);
    b.send(out(1, 3), peer);
  });
  EXPECT_EQ(schedule.steps[2].dependencies, (Dependencies{{0, Hazard::read_after_write, out(1), 0},
                                                          {0, Hazard::read_after_write, out(3), 0},
                                                          {1, Hazard::read_after_write, out(2), 2}}));
}

TEST(Builder, AWriteFollowsTheReadersAndNotTheWriterBeforeThem) {
  const Schedule schedule = schedule_by([](Builder& b) {
    b.recv(out(0, 3), peer);
    b.send(out(0, 3), peer);
    b.send(out(1), peer);
    b.recv(out(0, 3), peer);
  });
  EXPECT_EQ(schedule.steps[3].dependencies, (Dependencies{{1, Hazard::write_after_read, out(0, 3), 0},
                                                          {2, Hazard::write_after_read, out(1), 1}}));
}

TEST(Builder, AWriteFollowsAWriteThatNobodyRead) {
  const Schedule schedule = schedule_by([](Builder& b) {
    b.recv(out(1, 2), peer);
    b.recv(out(0, 2), peer);
  });
  EXPECT_EQ(schedule.steps[1].dependencies, (Dependencies{{0, Hazard::write_after_write, out(1), 1}}));
}

TEST(Builder, RoundsAndSharedReadsOrderNothing) {
  const Schedule schedule = schedule_by([](Builder& b) {
    b.copy(in(), out(0));
    b.next_round();
    b.copy(in(), out(1));
    b.recv(b.scratch_like(out(0, 2)), peer);
  });
  EXPECT_EQ(schedule.steps[1].round, 1);
  for (const Step& step : schedule.steps) EXPECT_TRUE(step.dependencies.empty());
}

TEST(Builder, NumbersMessagesForEachPairAndDirection) {
  const Schedule schedule = schedule_by([](Builder& b) {
    b.send(in(), Rank{0});
    b.recv(out(), Rank{0});
    b.send(in(), Group{3, Rank{1}});
    b.recv(out(), Rank{0});
  });
  using Endpoints = std::vector<Endpoint>;
  EXPECT_EQ(schedule.steps[1].peers, (Endpoints{{Rank{0}, Ordinal{0}}}));
  EXPECT_EQ(schedule.steps[2].peers, (Endpoints{{Rank{2}, Ordinal{0}}, {Rank{0}, Ordinal{1}}}));
  EXPECT_EQ(schedule.steps[3].peers, (Endpoints{{Rank{0}, Ordinal{1}}}));
}

TEST(Builder, HoldsBackOnlyTheNextStep) {
  const Schedule schedule = schedule_by([](Builder& b) {
    for (std::uint32_t round = 0; round < 3; ++round) {
      b.await_round(2);
      b.send(in(round), peer);
      b.recv(out(round), peer);
      b.next_round();
    }
    b.await_all();
    b.copy(in(3), out(3));
  });
  std::vector<std::vector<std::uint32_t>> awaited;
  for (const Step& step : schedule.steps) awaited.push_back(step.after);
  EXPECT_EQ(awaited, (decltype(awaited){{}, {}, {}, {}, {0, 1}, {}, {0, 1, 2, 3, 4, 5}}));
}

TEST(Builder, WhatDoesNothingIsNoStep) {
  const Schedule schedule = schedule_by([](Builder& b) {
    b.copy(out(), out());
    b.op({out()}, out());
    b.send(out(), Group{1, Rank{0}});
  });
  EXPECT_TRUE(schedule.steps.empty());
}

// Were building quadratic in the steps or the blocks, this many ranks would take a minute.
TEST(Builder, EdgesAndTimeGrowLinearlyWithTheRanks) {
  constexpr std::uint32_t ranks = 1 << 14;
  const HierarchyPtr cluster = even_hierarchy(ranks, {32});
  for (const Algorithm& algorithm : algorithms()) {
    if (has_neighbours(algorithm.collective)) continue;
    const Call call{
        .ranks = ranks, .first_group = algorithm.scope == Scope::inter ? ranks / 2 : 0, .hierarchy = cluster};
    const PlanPtr plan = compile(problem_of(algorithm, call, Rank{0}, Fusion::on));
    std::size_t edges = 0;
    for (const Task& task : plan->tasks) edges += task.edges.size();
    // The few tasks of a circulant have log p edges each.
    EXPECT_LE(edges, 3 * plan->tasks.size() + 2 * 14 * 14) << algorithm;
  }
}

}  // namespace
}  // namespace hnbc::detail
