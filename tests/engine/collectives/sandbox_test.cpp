// A rank that may not copy to or from other processes, as in many containers. A process cannot drop its
// seccomp filter, so this is a program of its own.

#include "pause.hpp"
#include "support/engine_fixture.hpp"
#include "support/seccomp.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

using enum Collective;

class Sandbox : public JobTest {
 protected:
  void SetUp() override {
    if (!on_all_ranks(rank != 0 || give_up_single_copy())) GTEST_SKIP() << "needs seccomp filters";
  }

  /// Rank 0 tries to finish alone before the others come back.
  void run_with_absent_peers(Engine& engine, const Scenario& scenario) const {
    ibarrier(world.comm()).wait();
    Trial trial{scenario, world};
    trial.start();
    meet();
    for (int polls = 0; rank == 0 && polls < 100; ++polls)
      engine.poll(), stay_away(std::chrono::microseconds{25});
    meet();
    EXPECT_TRUE(trial.finish());
  }

  const Venue world = Venue::world();
};

TEST_F(Sandbox, ARefusedCopyLeavesTheDataRightAndPrintsNothing) {
  for (const Collective collective : {bcast, gather, alltoall}) {
    EXPECT_EQ(stderr_of([&] {
                Engine engine = make_engine();
                run_with_absent_peers(engine, {.collective = collective, .items = 2 << 20});
              }),
              "");
  }
}

TEST_F(Sandbox, TheReportNamesTheRefusal) {
  const Variable report{"HNBC_REPORT", "1"};
  const std::string text = stderr_of([&] {
    Engine engine = make_engine();
    run_with_absent_peers(engine, {.collective = allgather, .items = 1 << 18});
  });
  EXPECT_TRUE(mentions(text, rank == 0 ? "single copy was refused: Operation not permitted" : ""));
}

}  // namespace
}  // namespace hnbc::test
