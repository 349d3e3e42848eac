// How much memory the collectives take, and when.

#include "support/engine_fixture.hpp"
#include "support/heap.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

using Memory = EngineTest;
INSTANTIATE_TEST_SUITE_P(, Memory, testing::Values(Config{shared_memory}, Config{mpi_messages}),
                         testing::PrintToStringParamName());

TEST_P(Memory, ARepeatedCollectiveAllocatesNothing) {
  for (const Venue& venue : usual_venues()) {
    const Scenario like{.collective{}, .item_words = 2, .datatypes = true};
    for_each_collective(venue, like, [&](const Scenario& scenario) {
      Trial trial{scenario, venue};
      const Arguments call = trial.arguments();
      // Pools grow whenever a rank is further ahead than ever before, so this looks for one clean round.
      bool clean = false;
      for (int round = 0; round < 20 && !clean; ++round) {
        const std::size_t before = new_calls();
        for (int repeat = 0; repeat < 10; ++repeat) std::get<Request>(launch(scenario, call)).wait();
        clean = on_all_ranks(new_calls() == before);
      }
      EXPECT_TRUE(clean) << scenario;
      trial.wipe();
      EXPECT_TRUE(trial.run());
    });
  }
}

TEST_P(Memory, ScratchDoesNotGrowWithTheMessage) {
  // Scratch is taken when a collective starts. The engine is new each time, since its pool keeps blocks.
  const auto taken_by_start = [&](const Scenario& scenario, const Venue& venue) {
    Trial trial{scenario, venue};
    const Arguments call = trial.arguments();
    const std::ptrdiff_t before = new_bytes();
    AnyRequest request = launch(scenario, call);
    const std::ptrdiff_t taken = new_bytes() - before;
    meet();
    std::get<Request>(request).wait();
    meet();
    return taken;
  };
  const Venue ring = Venue::world().as_ring();
  for_each_collective(ring, {.collective{}, .spread = Spread::even}, [&](Scenario scenario) {
    engine = make_engine(GetParam());
    // Long enough already for the transport to take all the buffers that it wants.
    scenario.items = 1 << 18;
    std::ignore = taken_by_start(scenario, ring);
    // A reduction may keep scratch for up to 4 MiB.
    scenario.items = rule_of(scenario.collective).folds() ? (1 << 20) + 1 : 1 << 19;
    EXPECT_LT(taken_by_start(scenario, ring), 1 << 20) << scenario;
  });
}

TEST_P(Memory, ARootFarAheadIsHeldBackBeforeItsPeersKeepMuch) {
  constexpr Word bcasts = 100'000;
  // An engine takes in messages only while it has something pending.
  const Comm aside = Comm::dup();
  Request listening = rank == 0 ? Request{} : ibarrier(aside);
  const std::ptrdiff_t before = new_bytes();

  Word started = 0;
  Word value = 0;
  Request request;
  for (int stuck_rounds = 0; stuck_rounds < 5;) {
    const Word so_far = started;
    while (rank == 0 && started < bcasts && request.test())
      request = ibcast(value = started++, 0, MPI_COMM_WORLD);
    while (engine.poll().worked) {
    }
    stuck_rounds = on_all_ranks(started == so_far) ? stuck_rounds + 1 : 0;
  }
  EXPECT_LE(new_bytes(), before + (8 << 20)) << started << " ahead";

  request.wait();
  Word wrong = 0;
  for (; started < bcasts; ++started) {
    value = rank == 0 ? started : bcasts;
    ibcast(value, 0, MPI_COMM_WORLD).wait();
    wrong += value != started ? 1 : 0;
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_LE(new_bytes(), before + (8 << 20));
  if (rank == 0) listening = ibarrier(aside);
  listening.wait();
}

}  // namespace
}  // namespace hnbc::test
