// A rank finishes long messages alone while its peer is away. A test that fails here may hang.

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <list>

#include "pause.hpp"
#include "support/engine_fixture.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

using enum Collective;
using namespace std::chrono_literals;

constexpr std::array moves{bcast, scatter, gather, allgather, alltoall};

/// Containers and Yama may forbid it.
bool ranks_may_read_each_other() {
  std::array<std::int64_t, 2> where{getpid(), 0};
  where[1] = reinterpret_cast<std::int64_t>(where.data());
  std::vector<std::int64_t> all(2 * size_of(MPI_COMM_WORLD));
  MPI_Allgather(where.data(), 2, MPI_INT64_T, all.data(), 2, MPI_INT64_T, MPI_COMM_WORLD);
  const std::size_t next = (2 * rank_in(MPI_COMM_WORLD) + 2) % all.size();
  std::int64_t copy = 0;
  const iovec here{&copy, sizeof(copy)};
  const iovec there{reinterpret_cast<void*>(all[next + 1]), sizeof(copy)};
  return on_all_ranks(process_vm_readv(static_cast<pid_t>(all[next]), &here, 1, &there, 1, 0) > 0);
}

class Takeover : public EngineTest {
 protected:
  void SetUp() override {
    if (ranks == 1 || !ranks_may_read_each_other()) GTEST_SKIP() << "needs two ranks, and single copy";
    // The first collective on a communicator needs calls from all its ranks.
    ibarrier(world.comm()).wait();
  }

  /// The others make no call between their start and that rank's end.
  void expect_finished_alone(int present, Trial& trial) const {
    trial.start();
    if (rank == present) {
      EXPECT_TRUE(trial.finish());
    }
    meet();
    if (rank != present) {
      EXPECT_TRUE(trial.finish());
    }
    meet();
    EXPECT_TRUE(trial.untouched());
  }

  /// Polls slowly enough for the peers to count as absent.
  void work_alone(int polls) {
    for (; polls > 0 && engine.poll().pending; --polls) stay_away(25us);
  }

  const Venue world = Venue::world();
  /// More than the chunks that a sender can leave with an absent peer, and no multiple of anything.
  const std::size_t items = 5 * GetParam().chunk_bytes + 1;
};
INSTANTIATE_TEST_SUITE_P(, Takeover,
                         testing::Values(Config{shared_memory, Config::least_chunk},
                                         Config{shared_memory, 4096}),
                         testing::PrintToStringParamName());

using LongTakeover = Takeover;
INSTANTIATE_TEST_SUITE_P(, LongTakeover, testing::Values(Config{shared_memory}),
                         testing::PrintToStringParamName());

TEST_P(LongTakeover, ARankFinishesFourMebibytesAlone) {
  if (ranks > 3) GTEST_SKIP() << "takes long, and shows nothing new";
  for (const Collective collective : moves) {
    Trial trial{{.collective = collective, .items = 1 << 20}, world};
    for (const int present : {0, last_rank}) expect_finished_alone(present, trial);
  }
}

TEST_P(Takeover, ARankFinishesAloneWhicheverEndItIs) {
  for (const Collective collective : moves) {
    for (const bool persistent : {false, true}) {
      // In place, an alltoall's blocks would be read and written at once.
      const bool in_place = persistent && collective != alltoall;
      Trial trial{{.collective = collective, .items = items, .in_place = in_place, .persistent = persistent},
                  world};
      for (int present = 0; present < ranks; ++present) expect_finished_alone(present, trial);
    }
  }
}

TEST_P(Takeover, ARankFinishesAnOddNumberOfBytesAlone) {
  const std::size_t bytes = 4 * items + 3;
  const auto text_of = [&](int owner) {
    std::string text(bytes, ' ');
    for (std::size_t at = 0; at < bytes; ++at) text[at] = static_cast<char>(at % 251 + owner);
    return text;
  };
  std::string expected = "<";
  for (int owner = 0; owner < ranks; ++owner) expected += text_of(owner);
  const std::string mine = text_of(rank);
  std::string all = "<" + std::string(ranks * bytes, '-') + ">";
  Request request = iallgather(mine, std::span{all}.subspan(1, ranks * bytes), world.comm());
  if (rank == 0) request.wait();
  meet();
  request.wait();
  EXPECT_TRUE(all == expected + ">");
}

TEST_P(Takeover, APersistentRequestMayBeMadeBeforeItsCommunicatorsFirstCollective) {
  for (const int present : {0, last_rank}) {
    const Venue fresh = Venue::world();
    Trial trial{{.collective = bcast, .items = items, .persistent = true}, fresh};
    trial.init();
    ibarrier(fresh.comm()).wait();
    expect_finished_alone(present, trial);
  }
}

TEST_P(Takeover, ARankFinishesSeveralCollectivesAlone) {
  std::list<Trial> trials;
  for (std::size_t more = 0; more < 12; ++more)
    trials.emplace_back(Scenario{.collective = moves[more % moves.size()], .items = items + more}, world);
  for (Trial& trial : trials) trial.start();
  meet();
  if (rank != 0) meet();
  for (Trial& trial : trials) EXPECT_TRUE(trial.finish());
  if (rank == 0) meet();
}

TEST_P(LongTakeover, ARankFinishesAloneThoughItsAbsentPeersHoldAllItsChunks) {
  std::list<Trial> trials;
  for (std::size_t more = 0; more < 12; ++more)
    trials.emplace_back(Scenario{.collective = scatter, .items = items + more}, world);
  // The root runs out of chunks, and of patience with them, before it has any offer to take up.
  for (Trial& trial : trials) {
    if (rank == 0) trial.start();
  }
  if (rank == 0) work_alone(200);
  meet();
  for (Trial& trial : trials) {
    if (rank != 0) trial.start();
  }
  meet();
  if (rank != 0) meet();
  for (Trial& trial : trials) EXPECT_TRUE(trial.finish());
  if (rank == 0) meet();
}

TEST_P(Takeover, ThePeerMayReturnHalfWay) {
  for (const Collective collective : moves) {
    Trial trial{{.collective = collective, .items = items}, world};
    for (int polls = 1; polls < 40; polls += 3) {
      trial.start();
      meet();
      if (rank == polls % ranks) work_alone(polls);
      meet();
      EXPECT_TRUE(trial.finish());
      meet();
      EXPECT_TRUE(trial.untouched());
    }
  }
}

TEST_P(Takeover, BothEndsMayTakeOverInTurns) {
  for (const Collective collective : moves) {
    Trial trial{{.collective = collective, .items = 4 * items}, world};
    for (const int polls : {3, 7, 14}) {
      trial.start();
      for (int turn = 0; !on_all_ranks(!engine.poll().pending); ++turn) {
        if (rank == turn % ranks) work_alone(polls);
        meet();
      }
      EXPECT_TRUE(trial.finish());
    }
  }
}

TEST_P(Takeover, BuffersMayBeOverwrittenTheMomentThatARequestEnds) {
  std::mt19937 random(rank);
  for (const Collective collective : moves) {
    Trial trial{{.collective = collective, .items = items, .root = last_rank}, world};
    for (int repeat = 0; repeat < 30; ++repeat) {
      trial.start();
      do stay_away(std::chrono::microseconds{random() % 60});
      while (engine.poll().pending && random() % 8 != 0);
      EXPECT_TRUE(trial.finish());
      meet();
      EXPECT_TRUE(trial.untouched());
    }
  }
}

TEST_P(Takeover, AMismatchIsFoundWhileOffersStandAndNothingIsWrittenAfterIt) {
  for (const Collective collective : moves) {
    for (const int present : {0, last_rank}) {
      Trial trial{{.collective = collective, .items = rank == last_rank ? items - 1 : items}, world};
      const auto end = [&] {
        const std::optional<Error> error = error_of([&] { EXPECT_TRUE(trial.finish()); });
        if (rank == last_rank ? trial.hears_from(0) : trial.hears_from(last_rank)) {
          EXPECT_TRUE(error && error->fault() == Fault::mismatch) << rule_of(collective).name;
        }
        trial.wipe();
      };
      trial.start();
      meet();
      if (rank == present) end();
      meet();
      if (rank != present) end();
      meet();
      EXPECT_TRUE(trial.untouched());
    }
  }
}

}  // namespace
}  // namespace hnbc::test
