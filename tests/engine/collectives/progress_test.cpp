// Who needs whom, and for how long. A test that fails here hangs.

#include "support/engine_fixture.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

using Progress = EngineTest;
INSTANTIATE_TEST_SUITE_P(, Progress, testing::ValuesIn(small_configs()), testing::PrintToStringParamName());

TEST_P(Progress, AFinishedRankOwesNothingInAnyCollective) {
  for (const Venue& venue : usual_venues()) {
    for (const std::size_t items : {std::size_t{1}, long_count}) {
      for_each_collective(venue, {.collective{}, .items = items}, [&](const Scenario& scenario) {
        Trial trial{scenario, venue};
        EXPECT_TRUE(trial.run());
        meet();
      });
    }
  }
}

TEST_P(Progress, AFinishedRankOwesNothingToTheHandshakeOfTwoGroups) {
  if (ranks == 1) GTEST_SKIP() << "needs two ranks";
  const Venue world = Venue::world();
  for (int root = 0; root < ranks; ++root) {
    const Venue groups = world.in_two_groups(ranks / 2);
    Trial trial{{.collective = Collective::bcast, .root = root}, groups};
    with_late_rank(last_rank - root, [&] { trial.start(); });
    EXPECT_TRUE(trial.finish());
    meet();
  }
}

TEST_P(Progress, NoCollectiveWaitsForALateRankWhenItStarts) {
  for (const Venue& venue : usual_venues()) {
    for_each_collective(venue, {.collective{}, .items = 100}, [&](const Scenario& scenario) {
      Trial trial{scenario, venue};
      with_late_rank(static_cast<int>(scenario.collective) % ranks, [&] { trial.start(); });
      EXPECT_TRUE(trial.finish());
    });
  }
}

TEST_P(Progress, WhereEmptyBlocksAreSkippedARankWaitsOnlyForThoseThatItHearsFrom) {
  const Variable skip_empty{"HNBC_SKIP_EMPTY", "1"};
  engine = make_engine(GetParam());
  ibarrier(MPI_COMM_WORLD).wait();
  // All but the last rank pass three words round a ring, and end before that one starts.
  std::vector<int> sent(ranks);
  std::vector<int> received(ranks);
  Words expected;
  if (rank != last_rank) {
    const int before = (rank + last_rank - 1) % last_rank;
    sent[(rank + 1) % last_rank] = received[before] = 3;
    expected = input_of(before, 3);
  }
  const Words out = input_of(rank, expected.size());
  Words in(expected.size());
  if (rank == last_rank) meet();
  ialltoallv(blocks(out, sent), blocks(in, received), MPI_COMM_WORLD).wait();
  if (rank != last_rank) meet();
  EXPECT_TRUE(same_words(in, expected));
}

TEST_P(Progress, ABarrierLetsNobodyThroughEarly) {
  for (const char* algorithm : {"direct", "dissemination", "leaders_knomial"}) {
    engine = make_engine({GetParam().nodes, GetParam().chunk_bytes, algorithm});
    for (const Venue& venue : usual_venues()) {
      ibarrier(venue.comm()).wait();
      for (const int late : {0, last_rank}) {
        Request request = rank == late ? Request{} : ibarrier(venue.comm());
        settle();
        // Between two groups, MPI promises only that a rank waits for the other group.
        if (rank != late && std::ranges::count(venue.peers_of(rank), late) != 0) {
          EXPECT_FALSE(request.test()) << algorithm;
        }
        meet();
        if (rank == late) request = ibarrier(venue.comm());
        request.wait();
      }
    }
  }
}

TEST_P(Progress, WaitingForABarrierDoesNotStarveASynchronousSend) {
  if (ranks == 1) GTEST_SKIP() << "needs two ranks";
  constexpr int count = 1 << 20;
  Words message = rank == 1 ? input_of(1, count) : Words(rank == 0 ? count : 0);
  MPI_Request receive = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Irecv(message.data(), count, MPI_UINT32_T, 1, 0, MPI_COMM_WORLD, &receive);
  if (rank == 1) MPI_Ssend(message.data(), count, MPI_UINT32_T, 0, 0, MPI_COMM_WORLD);
  ibarrier(MPI_COMM_WORLD).wait();
  MPI_Wait(&receive, MPI_STATUS_IGNORE);
  EXPECT_TRUE(same_words(message, input_of(1, message.size())));
}

}  // namespace
}  // namespace hnbc::test
