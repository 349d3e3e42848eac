// How much memory the collectives take, and when.

#include <algorithm>
#include <cstdlib>
#include <memory>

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

/// Scratch is taken when a collective starts.
std::ptrdiff_t taken_by_start(const Scenario& scenario, const Venue& venue) {
  Trial trial{scenario, venue};
  const Arguments call = trial.arguments();
  const std::ptrdiff_t before = new_bytes();
  AnyRequest request = launch(scenario, call);
  const std::ptrdiff_t taken = new_bytes() - before;
  meet();
  std::get<Request>(request).wait();
  meet();
  return taken;
}

/// The calls that must set one of their own vectors aside.
bool keeps_a_vector(const Scenario& scenario, const Venue& venue) {
  using enum Collective;
  if (venue.is_inter())
    return scenario.collective == reduce_scatter || scenario.collective == reduce_scatter_block;
  return scenario.in_place && (scenario.collective == reduce_scatter || scenario.collective == exscan);
}

TEST_P(Memory, ScratchDoesNotGrowWithTheMessage) {
  for (const Venue& venue : usual_venues()) {
    for (const bool in_place : {false, true}) {
      if (in_place && venue.is_inter()) continue;
      const Scenario like{.collective{}, .in_place = in_place, .spread = Spread::even};
      for_each_collective(venue, like, [&](Scenario scenario) {
        const Rule& rule = rule_of(scenario.collective);
        if (keeps_a_vector(scenario, venue) || (in_place && rule.flow == Flow::along_edges)) return;
        // A new engine has no blocks in its pool that could hide the scratch.
        engine = make_engine(GetParam());
        ibarrier(venue.comm()).wait();
        // Long enough already for the transport to take all the buffers that it wants.
        scenario.items = 1 << 18;
        std::ignore = taken_by_start(scenario, venue);
        // A reduction may keep scratch for up to 4 MiB.
        scenario.items = rule.folds() ? (1 << 20) + 1 : 1 << 19;
        EXPECT_LT(taken_by_start(scenario, venue), 1 << 20) << scenario;
      });
    }
  }
}

TEST_P(Memory, AVectorThatIsSetAsideIsKeptOnlyOnce) {
  for (const Venue& venue : usual_venues()) {
    // Just short of a power of two, to which the pool rounds up.
    const Scenario like{.collective{}, .items = (1 << 20) - 64, .in_place = true, .spread = Spread::even};
    for_each_collective(venue, like, [&](const Scenario& scenario) {
      if (!keeps_a_vector(scenario, venue)) return;
      engine = make_engine(GetParam());
      const std::ptrdiff_t blocks = venue.is_inter() ? ranks / 2 * (ranks - ranks / 2) : 1;
      EXPECT_LT(taken_by_start(scenario, venue), (4 * blocks + 3) << 20) << scenario;
    });
  }
}

using Leaders = JobTest;

TEST_F(Leaders, HoldOnlyAFewFragmentsOfAGibibyteThatTheyReduce) {
  if (ranks < 4) GTEST_SKIP() << "it takes two nodes of two";
  const Engine engine = make_engine({"0,0,1,1"});
  constexpr std::size_t words = (std::size_t{1} << 30) / sizeof(Word);
  // Pages that are only read take no memory.
  const auto zeros = [] {
    return std::unique_ptr<Word[], decltype(&std::free)>{static_cast<Word*>(std::calloc(words, sizeof(Word))),
                                                         std::free};
  };
  const auto input = zeros();
  const auto output = zeros();
  input[0] = input[words - 1] = rank + 1;

  const std::ptrdiff_t before = new_bytes();
  std::ptrdiff_t most = 0;
  Request request =
      ireduce(std::span{input.get(), words}, std::span{output.get(), words}, std::plus{}, 0, MPI_COMM_WORLD);
  do most = std::max(most, new_bytes() - before);
  while (!request.test());
  RecordProperty("most_bytes", static_cast<int>(most));
  EXPECT_LE(most, 16 << 20);
  if (rank != 0) return;
  EXPECT_EQ(output[0], ranks * (ranks + 1) / 2);
  EXPECT_EQ(output[words - 1], output[0]);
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
