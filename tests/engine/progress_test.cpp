// Who must do what, and when, for a collective to end. A test here fails by not ending.

#include <sched.h>

#include <array>
#include <deque>
#include <random>

#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

class Progress : public EngineTest {
 protected:
  void SetUp() override {
    if (ranks == 1) GTEST_SKIP() << "needs a peer";
  }

  /// A copy of MPI_COMM_WORLD that is past its first collective.
  static Comm used_comm() {
    Comm comm = Comm::dup();
    EXPECT_TRUE(Sum(1, 0, comm).run());
    return comm;
  }
};
INSTANTIATE_TEST_SUITE_P(, Progress, testing::ValuesIn(configs()), testing::PrintToStringParamName());

TEST_P(Progress, StartingOnANewCommunicatorDoesNotWaitForALateRank) {
  for (const int late : {0, last_rank}) {
    const Comm comm = Comm::dup();
    Sum first{long_count / 8, 1, comm};
    Sum second{3, 2, comm};
    Sum repeated{3, 3, comm};
    std::array<Request, 2> requests;
    PersistentRequest persistent;
    with_late_rank(late, [&] {
      requests = {first.start(), second.start()};
      persistent = repeated.init();
      persistent.start();
      EXPECT_TRUE(rank == late || !test_all(requests));
    });
    persistent.wait();
    wait_all(requests);
    EXPECT_TRUE(first.right() && second.right() && repeated.right());
  }
}

TEST_P(Progress, AFinishedRankOwesNothing) {
  for (const std::size_t count : {std::size_t{0}, std::size_t{1}, std::size_t{3000}, long_count}) {
    const Comm comm = Comm::dup();
    Sum sum{count, 0, comm};
    sum.start().wait();
    meet();
    EXPECT_TRUE(sum.right());
  }
}

TEST_P(Progress, AFinishedRankOwesNothingWhileItsPeersFloodIt) {
  constexpr int flood = 1500;
  Sum sum{long_count};
  Request request = sum.start();
  std::vector<Future<int>> later;
  const auto start_later = [&] {
    while (later.size() < flood) later.push_back(iallreduce(1, std::plus{}, MPI_COMM_WORLD));
  };
  if (rank != 0) start_later();
  request.wait();
  meet();
  EXPECT_TRUE(sum.right());
  start_later();
  for (Future<int>& future : later) ASSERT_EQ(future.get(), ranks);
}

TEST_P(Progress, AFinishedRankMayDestroyItsEngine) {
  Engine brief = make_engine(GetParam());
  Sum sum{long_count};
  sum.start({.engine = &brief}).wait();
  { const Engine gone = std::move(brief); }
  meet();
  EXPECT_TRUE(sum.right());
}

TEST_P(Progress, AHugeCollectiveThatOneRankHasNotStartedBlocksNoOther) {
  const Comm other = used_comm();
  for (const int late : {0, last_rank}) {
    Sum huge{long_count, 1};
    Request pending;
    if (rank != late) pending = huge.start();
    // The late rank takes in what arrives only while it has something pending.
    Sum brief{1, 2, other};
    Request open;
    if (rank == late) open = brief.start();
    settle();
    if (rank != late) open = brief.start();
    open.wait();
    EXPECT_TRUE(brief.right());
    EXPECT_TRUE(Sum(long_count / 4, 3, other).run());

    if (rank == late) pending = huge.start();
    pending.wait();
    EXPECT_TRUE(huge.right());
  }
}

TEST_P(Progress, CommunicatorsMayBeStartedAndWaitedForInAnyOrder) {
  const std::array comms{Comm::dup(), Comm::dup()};
  for (const int first_wait : {rank % 2, 1 - rank % 2}) {
    std::array sums{Sum{long_count / 2, 1, comms[0]}, Sum{long_count / 2, 2, comms[1]}};
    std::array<Request, 2> requests;
    for (const int which : {rank % 2, 1 - rank % 2}) requests[which] = sums[which].start();
    for (const int which : {first_wait, 1 - first_wait}) {
      requests[which].wait();
      EXPECT_TRUE(sums[which].right());
    }
  }
}

TEST_P(Progress, ChunksHeldByAbsentRanksStarveNoTransferToAPresentOne) {
  const bool present = rank < 2;
  const Comm pair = Comm::split(present ? 0 : 1);
  std::deque<Sum> held;
  std::vector<Request> requests;
  const auto start_held = [&] {
    for (Word salt = 0; salt < 10; ++salt)
      requests.push_back(held.emplace_back(long_count / 8, salt).start());
  };
  if (rank == 0) start_held();
  if (present) {
    EXPECT_TRUE(Sum(long_count, 0, pair).run());
  }
  meet();
  if (rank != 0) start_held();
  wait_all(requests);
  for (Sum& sum : held) EXPECT_TRUE(sum.right());
}

TEST_P(Progress, PersistentRequestsMayStartInAnyOrderAndOutliveManyOthers) {
  const Comm comm = Comm::dup();
  std::array sums{Sum{700, 1, comm}, Sum{700, 2, comm}};
  std::array requests{sums[0].init(), sums[1].init()};
  requests[rank % 2].start();
  for (Word salt = 0; salt < 50; ++salt) ASSERT_TRUE(Sum(700, salt, comm).run());
  requests[1 - rank % 2].start();
  wait_all(requests);
  EXPECT_TRUE(sums[0].right() && sums[1].right());
}

TEST_P(Progress, WaitAnyReturnsTheOneThatCanEnd) {
  const Comm other = Comm::dup();
  Sum stuck{5, 1};
  Sum able{5, 2, other};
  std::array<Request, 2> requests;
  if (rank != 0) requests[0] = stuck.start();
  requests[1] = able.start();
  EXPECT_EQ(wait_any(requests), 1);
  EXPECT_TRUE(able.right());
  meet();
  if (rank == 0) requests[0] = stuck.start();
  EXPECT_EQ(wait_any(requests), 0);
  EXPECT_EQ(wait_any(requests), std::nullopt);
  EXPECT_TRUE(stuck.right());
}

TEST_P(Progress, TestingOrPollingAloneEndsACollective) {
  Sum sum{long_count / 4};
  Request request = sum.start();
  while (!request.test()) {
  }
  EXPECT_TRUE(sum.right());

  sum.refill(1);
  request = sum.start();
  while (engine.poll().pending) sched_yield();
  EXPECT_TRUE(sum.right());
  EXPECT_TRUE(request.active() && request.test() && !request.active());
}

TEST_P(Progress, TheUsersOwnTrafficNeverMatchesACollective) {
  const Comm comm = Comm::dup();
  int word = 0;
  MPI_Request wildcard = MPI_REQUEST_NULL;
  MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &wildcard);
  Sum sum{1000, 0, comm};
  Request request = sum.start();
  int blocking = rank;
  MPI_Allreduce(MPI_IN_PLACE, &blocking, 1, MPI_INT, MPI_SUM, comm);
  request.wait();
  EXPECT_TRUE(sum.right());
  EXPECT_EQ(blocking, ranks * last_rank / 2);

  int matched = 0;
  MPI_Test(&wildcard, &matched, MPI_STATUS_IGNORE);
  ASSERT_FALSE(matched);
  MPI_Cancel(&wildcard);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
}

TEST_P(Progress, WaitingDoesNotStarveOtherMpiTraffic) {
  constexpr int count = 1 << 20;
  Words message = rank == 1 ? input_of(1, count) : Words(rank == 0 ? count : 0);
  MPI_Request receive = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Irecv(message.data(), count, MPI_UINT32_T, 1, 0, MPI_COMM_WORLD, &receive);
  meet();
  if (rank == 1) MPI_Ssend(message.data(), count, MPI_UINT32_T, 0, 0, MPI_COMM_WORLD);
  EXPECT_TRUE(Sum(1).run());
  MPI_Wait(&receive, MPI_STATUS_IGNORE);
  EXPECT_TRUE(rank != 0 || message == input_of(1, count));
}

TEST_P(Progress, ACollectiveAdvancesWhileItsRankBlocksInMpi) {
  if (on_mpich) GTEST_SKIP() << "MPICH runs no foreign code inside MPI_Recv";
  Sum sum{long_count};
  Request request = sum.start();
  if (rank == 0) MPI_Recv(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  request.wait();
  if (rank == 1) MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
  EXPECT_TRUE(sum.right());
}

TEST_P(Progress, WaitingOnOneEngineAdvancesTheOthers) {
  const Engine second = make_engine({.chunk_bytes = 1024});
  Sum on_first{long_count / 8, 1};
  Sum on_second{30'000, 2};
  Request first_request = on_first.start();
  // Rank 0 waits on the second engine for a collective that the others start only after the first has ended.
  if (rank != 0) first_request.wait();
  EXPECT_TRUE(on_second.run({.engine = &second}));
  first_request.wait();
  EXPECT_TRUE(on_first.right());
}

TEST_P(Progress, ThousandsPendingMayBeWaitedForInReverse) {
  const int pending = ranks == 2 ? 20'000 : 1000;
  std::vector<Future<int>> futures;
  with_late_rank(last_rank, [&] {
    for (int index = 0; index < pending; ++index)
      futures.push_back(iallreduce(index + rank, std::plus{}, MPI_COMM_WORLD));
  });
  for (int index = pending - 1; index >= 0; --index)
    ASSERT_EQ(futures[index].get(), ranks * index + ranks * last_rank / 2);
}

using Turns = JobTest;

// Two ranks poll in a seeded order, while rank 1 fills its ring with later collectives. Under these seeds
// rank 0 finishes without a grant that rank 1 has yet to find room for.
TEST_F(Turns, ARankFinishesThoughItsGrantCannotReachAFinishedPeer) {
  if (ranks != 2) GTEST_SKIP() << "needs two ranks";
  for (const int seed : {365, 636, 905}) {
    std::mt19937 random(seed);
    Engine engine = make_engine({shared_memory, Config::least_chunk});
    Words words = input_of(rank, 256 + random() % 600);
    Request request = iallreduce(in_place, words, std::plus{}, MPI_COMM_WORLD);
    std::vector<Future<int>> later;
    std::size_t flood = 0;
    const auto start_later = [&] {
      while (later.size() < flood) later.push_back(iallreduce(1, std::plus{}, MPI_COMM_WORLD));
    };
    const auto ended = [&] { return detail::Waiter::ended(request); };

    for (int turn = 0; !on_all_ranks(ended()); ++turn) {
      ASSERT_LT(turn, 100'000) << "seed " << seed;
      const bool my_turn = static_cast<int>(random() % 2) == rank;
      if (random() % 12 == 0 && flood < 8000) flood += 1100;
      if (rank == 1) start_later();
      for (std::size_t polls = 1 + random() % 8; polls != 0 && my_turn && !ended(); --polls) engine.poll();
    }
    EXPECT_TRUE(same_words(words, folded(ranks, words.size())));
    start_later();
  }
}

}  // namespace
}  // namespace hnbc::test
