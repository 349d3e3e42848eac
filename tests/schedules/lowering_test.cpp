#include <gtest/gtest.h>

#include <sstream>
#include <string>

#include "calls.hpp"
#include "fixtures.hpp"
#include "schedules/verifier/hierarchies.hpp"

namespace hnbc::detail {
namespace {

using Lines = std::vector<std::string>;

/// Each task as "sources -> store and receivers after predecessors".
Lines describe(const Plan& plan) {
  Lines lines;
  for (const Task& task : plan.tasks) {
    std::ostringstream line;
    for (const Source& source : task.sources) {
      if (source.inlet) {
        line << "from" << index(plan.inlets[index(*source.inlet)].endpoint.peer) << ' ';
      } else {
        line << source.region << ' ';
      }
    }
    line << "->";
    if (task.store) line << ' ' << *task.store;
    for (const OutletId outlet : task.outlets)
      line << " to" << index(plan.outlets[index(outlet)].endpoint.peer);
    for (const Edge& edge : task.edges) line << " after" << index(edge.before);
    for (const TaskId before : task.after) line << " once" << index(before);
    lines.push_back(line.str());
  }
  return lines;
}

Lines fused(auto write) { return describe(lower(schedule_by(write), Fusion::on)); }

TEST(Lowering, TwoRanksNeedTwoTasks) {
  const auto tasks_of = [](Rank self, bool in_place) {
    return describe(*compile(
        {&named(Collective::allreduce, "recursive_doubling"), self, 2, Rank{0}, in_place, Fusion::on}));
  };
  EXPECT_EQ(tasks_of(Rank{0}, false), (Lines{"input[0,1) -> to1", "input[0,1) from1 -> output[0,1)"}));
  EXPECT_EQ(tasks_of(Rank{1}, false), (Lines{"input[0,1) -> to0", "from0 input[0,1) -> output[0,1)"}));
  EXPECT_EQ(tasks_of(Rank{0}, true),
            (Lines{"output[0,1) -> to1", "output[0,1) from1 -> output[0,1) after0"}));
  EXPECT_EQ(tasks_of(Rank{1}, true),
            (Lines{"output[0,1) -> to0", "from0 output[0,1) -> output[0,1) after0"}));
}

TEST(Lowering, DirectSharesFoldsAllInletsAndSendsInOneTask) {
  const PlanPtr plan =
      compile({&named(Collective::allreduce, "direct_shares"), Rank{1}, 3, Rank{0}, false, Fusion::on});
  EXPECT_EQ(describe(*plan),
            (Lines{"input[2,3) -> to2", "input[0,1) -> to0", "from0 input[1,2) from2 -> output[1,2) to2 to0",
                   "from2 -> output[2,3)", "from0 -> output[0,1)"}));
}

TEST(Lowering, NoFusedAllreduceKeepsScratch) {
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.collective != Collective::allreduce || algorithm.scope == Scope::inter) continue;
    for (std::uint32_t ranks = 1; ranks <= 20; ++ranks) {
      for (const bool in_place : {false, true}) {
        const Call call{.ranks = ranks, .in_place = in_place, .hierarchy = random_hierarchy(ranks, ranks)};
        for (const Plan& plan : plans_of(algorithm, call, Fusion::on))
          EXPECT_TRUE(plan.scratch.empty()) << algorithm << ", " << call;
      }
    }
  }
}

TEST(Lowering, WithoutFusionEachStepIsATask) {
  for (const Algorithm& algorithm : algorithms()) {
    const Problem problem = problem_of(algorithm, calls_for(algorithm, 7).front(), Rank{2}, Fusion::off);
    EXPECT_EQ(compile(problem)->tasks.size(), schedule_of(problem).steps.size()) << algorithm.name;
  }
}

TEST(Lowering, ARelayStoresOnlyWhatIsNeeded) {
  EXPECT_EQ(fused([](Builder& b) { b.send(b.recv(b.scratch_like(out()), Rank{0}), Rank{2}); }),
            (Lines{"from0 -> to2"}));
  EXPECT_EQ(fused([](Builder& b) { b.send(b.recv(out(), Rank{0}), Rank{2}); }),
            (Lines{"from0 -> output[0,1) to2"}));
}

TEST(Lowering, ASendAndACopyReadTheirRegionOnce) {
  const Lines one_task{"input[0,1) -> output[0,1) to1"};
  const auto send_first = [](Builder& b) {
    b.send(in(), Rank{1});
    b.copy(in(), out());
  };
  const auto copy_first = [](Builder& b) {
    b.copy(in(), out());
    b.send(in(), Rank{1});
  };
  EXPECT_EQ(fused(send_first), one_task);
  EXPECT_EQ(fused(copy_first), one_task);
}

TEST(Lowering, AMessageWithAnotherReaderStaysInMemory) {
  const auto forwarded = [](Builder& b) {
    const Region theirs = b.recv(b.scratch_like(in()), Rank{0});
    b.send(theirs, Rank{2});
    b.op({theirs, in()}, out());
  };
  const auto wanted_as_output = [](Builder& b) { b.op({b.recv(out(0), Rank{0}), in()}, out(1)); };
  EXPECT_EQ(fused(forwarded),
            (Lines{"from0 -> scratch0[0,1) to2", "scratch0[0,1) input[0,1) -> output[0,1) after0"}));
  EXPECT_EQ(fused(wanted_as_output),
            (Lines{"from0 -> output[0,1)", "output[0,1) input[0,1) -> output[1,2) after0"}));
}

TEST(Lowering, StepsOnPartOfARegionDoNotFuse) {
  EXPECT_EQ(fused([](Builder& b) { b.send(b.recv(out(0, 2), Rank{0}).block(1), Rank{2}); }),
            (Lines{"from0 -> output[0,2)", "output[1,2) -> to2 after0"}));
}

TEST(Lowering, ATaskSendsToARankOnlyOnce) {
  const auto twice = [](Builder& b) {
    b.recv(out(), Rank{0});
    b.send(out(), Rank{1});
    b.send(out(), Rank{1});
  };
  EXPECT_EQ(fused(twice), (Lines{"from0 -> output[0,1) to1", "output[0,1) -> to1 after0"}));
}

TEST(Lowering, AHeldStepAwaitsTheTasksThatTookInItsStepsAndJoinsNone) {
  const auto held = [](Builder& b) {
    b.send(b.op({b.recv(b.scratch_like(in()), Rank{0}), in()}, out()), Rank{1});
    b.await_all();
    b.send(out(), Rank{2});
    b.send(out(), Rank{3});
  };
  EXPECT_EQ(fused(held), (Lines{"from0 input[0,1) -> output[0,1) to1", "output[0,1) -> to2 after0 once0",
                                "output[0,1) -> to3 after0"}));
}

TEST(Lowering, SurvivingScratchIsRenumberedAndTrimmed) {
  const Schedule schedule = schedule_by([](Builder& b) {
    const Region dead = b.scratch_like(in(0, 8));
    const Region alive = b.scratch_like(in(0, 8));
    for (const std::uint32_t block : {5, 3}) {
      b.op({b.recv(dead.block(block), Rank{1}), in(block)}, alive.block(block));
      b.op({alive.block(block), in(block)}, out(block));
    }
  });
  EXPECT_EQ(lower(schedule, Fusion::on).scratch,
            (std::vector<Region>{{scratch_buffer(0), Side::input, 3, 3}}));
}

TEST(Lowering, StartersThatSendComeFirst) {
  const Schedule schedule = schedule_by([](Builder& b) {
    b.copy(in(0), out(0));
    b.recv(out(1), Rank{1});
    b.send(in(1), Rank{1});
  });
  EXPECT_EQ(lower(schedule, Fusion::on).starters, (std::vector{TaskId{2}, TaskId{0}}));
}

}  // namespace
}  // namespace hnbc::detail
