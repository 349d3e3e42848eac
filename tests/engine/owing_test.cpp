// Ranks that have finished, or are busy elsewhere, beside unrelated traffic. A test here fails by not ending.

#include <vector>

#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

class Owing : public JobTest {
 protected:
  void SetUp() override {
    if (ranks != 2) GTEST_SKIP() << "needs two ranks";
  }
};

TEST_F(Owing, AShortMessageThatHasEndedDoesNotWaitBehindALongOneForItsSender) {
  const Engine engine = make_engine({mpi_messages});
  std::vector<int> long_data(100'000, rank == 0 ? 7 : 0);
  int short_data = rank == 0 ? 9 : 0;
  Request long_one = ibcast(long_data, 0, MPI_COMM_WORLD);
  ibcast(short_data, 0, MPI_COMM_WORLD).wait();
  meet();
  long_one.wait();
  EXPECT_EQ(short_data, 9);
  EXPECT_EQ(long_data, std::vector<int>(100'000, 7));
}

// A long message goes out in one piece, ahead of its task. Whichever poll that happens in, the task must then
// end without room on the link.
TEST_F(Owing, ASenderEndsThoughItsLinkToAReceiverThatHasAllIsFull) {
  Engine engine = make_engine({mpi_messages, Config::least_chunk});
  const Comm other = Comm::dup();
  ibarrier(other).wait();
  for (int turns = 1; turns <= 8; ++turns) {
    Words words = input_of(rank, 900);
    Request long_one = ibcast(words, 0, MPI_COMM_WORLD);
    for (int turn = 0; turn < turns; ++turn) {
      if (rank == 0) engine.poll();
      meet();
      for (int polls = 0; polls < 20 && rank == 1; ++polls) engine.poll();
      meet();
    }
    std::vector<int> flood(500, rank == 0 ? 5 : 0);
    std::vector<Request> requests;
    const auto start_flood = [&] {
      for (int& value : flood) requests.push_back(ibcast(value, 0, other));
    };
    if (rank == 0) start_flood();
    long_one.wait();
    meet();
    if (rank == 1) start_flood();
    wait_all(requests);
    EXPECT_TRUE(same_words(words, input_of(0, 900)));
    EXPECT_EQ(flood, std::vector<int>(500, 5));
  }
}

// Rank 0 owes rank 1 a notice of one failure, and word that the long message of the other is cut short.
TEST_F(Owing, AFailureIsReportedThoughMpisQueueToAFinishedRankIsFull) {
  const Engine engine = make_engine({mpi_messages});
  ibarrier(MPI_COMM_WORLD).wait();
  std::vector<int> sent(rank == 0 ? 1'000'000 : 1);
  std::vector<int> received(rank == 0 ? 2 : 1);
  std::vector<int> flood(3000);
  std::vector<MPI_Request> messages;
  const auto start_flood = [&] {
    for (int& value : flood) {
      rank == 0 ? MPI_Isend(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &messages.emplace_back())
                : MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &messages.emplace_back());
    }
  };

  Request to_rank_1 = ibcast(sent, 0, MPI_COMM_WORLD);
  meet();
  if (rank == 1) {
    EXPECT_TRUE(fails(Fault::mismatch, "disagree on the size", [&] { to_rank_1.wait(); }));
    ibcast(received, 1, MPI_COMM_WORLD).wait();
  }
  meet();
  if (rank == 0) {
    start_flood();
    Request from_rank_1 = ibcast(received, 1, MPI_COMM_WORLD);
    EXPECT_TRUE(fails(Fault::mismatch, "disagree on the size", [&] { to_rank_1.wait(); }));
    EXPECT_TRUE(fails(Fault::mismatch, "disagree on the size", [&] { from_rank_1.wait(); }));
  }
  meet();
  if (rank == 1) start_flood();
  MPI_Waitall(static_cast<int>(messages.size()), messages.data(), MPI_STATUSES_IGNORE);
  EXPECT_TRUE(Sum{100}.run());
}

TEST_F(Owing, AFailureIsReportedThoughTheRingToAFinishedRankIsFull) {
  const Engine engine = make_engine();
  const Comm other = Comm::dup();
  ibarrier(other).wait();
  std::vector<int> flood(3000, rank == 0 ? 5 : 0);
  std::vector<Request> requests;
  const auto start_flood = [&] {
    for (int& value : flood) requests.push_back(ibcast(value, 0, other));
  };

  std::vector<int> mine(rank == 0 ? 1 : 2);
  std::vector<int> all(2);
  if (rank == 1) igather(mine, all, 0, MPI_COMM_WORLD).wait();
  meet();
  if (rank == 0) {
    start_flood();
    EXPECT_TRUE(fails(Fault::mismatch, "size", [&] { igather(mine, all, 0, MPI_COMM_WORLD).wait(); }));
  }
  meet();
  if (rank == 1) start_flood();
  wait_all(requests);
  EXPECT_EQ(flood, std::vector<int>(3000, 5));
}

TEST_F(Owing, AnEngineClosesWithoutTheOtherGroupOfAnUnusedIntercommunicator) {
  std::optional<Engine> engine = make_engine();
  MPI_Comm inter = MPI_COMM_NULL;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &inter);
  PersistentRequest unused = barrier_init(inter);
  if (rank == 0) engine.reset();
  MPI_Barrier(MPI_COMM_WORLD);
  engine.reset();
  EXPECT_TRUE(fails(Fault::no_engine, "gone", [&] { unused.start(); }));
  MPI_Comm_free(&inter);
}

TEST_F(Owing, ARankThatKeepsFindingWorkOnOneEngineStillAdvancesAnother) {
  const Engine busy = make_engine();
  const Engine other = make_engine({shared_memory, Config::least_chunk});
  Sum first{10'000, 1};
  Sum second{1, 2};
  Request on_other = first.start({.engine = &other});
  if (rank == 1) on_other.wait();
  Request on_busy = second.start();
  while (!on_busy.test()) ASSERT_EQ(iallreduce(3, std::plus{}, MPI_COMM_SELF).get(), 3);
  on_other.wait();
  EXPECT_TRUE(first.right() && second.right());
}

}  // namespace
}  // namespace hnbc::test
