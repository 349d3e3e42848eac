// What an engine finds without being asked to.

#include <algorithm>

#include "support/engine_fixture.hpp"
#include "support/variables.hpp"
#include "venue.hpp"

namespace hnbc::test {
namespace {

class ByDefault : public EngineTest {
 protected:
  void SetUp() override {
    if (ranks == 1) GTEST_SKIP() << "needs a peer";
  }
};
INSTANTIATE_TEST_SUITE_P(, ByDefault,
                         testing::Values(Config{shared_memory, Config::default_chunk, "chain"},
                                         Config{mpi_messages, Config::default_chunk, "chain"}),
                         testing::PrintToStringParamName());

TEST_P(ByDefault, AnotherRootIsFoundEvenIfTheSameRankSends) {
  if (ranks < 3) GTEST_SKIP() << "needs a rank between two";
  int value = rank;
  Request request = ibcast(value, rank == last_rank ? last_rank - 1 : 0, MPI_COMM_WORLD);
  const std::optional<Error> error = error_of([&] { request.wait(); });
  if (rank != last_rank) return;
  ASSERT_TRUE(error);
  EXPECT_TRUE(mentions(error->what(),
                       "disagree on the root in collective 1 on \"MPI_COMM_WORLD\": bcast of 4 bytes (root "
                       "0, chain) on rank " +
                           std::to_string(last_rank - 1) + ", but bcast of 4 bytes (root " +
                           std::to_string(last_rank - 1)));
  EXPECT_EQ(value, rank);
}

TEST_P(ByDefault, RanksThatEachTakeThemselvesForTheRootAreToldAfterwardsAndOnce) {
  // A rank that meets the evidence before its call has ended gets an error instead.
  bool failed = false;
  const std::string printed = stderr_of([&] {
    int value = 0;
    for (int call = 0; call < 3; ++call)
      failed |= error_of([&] { ibcast(value, rank, MPI_COMM_WORLD).wait(); }).has_value();
    meet();
    // Data keeps its order, so each rank has seen all the earlier messages once this has ended.
    std::vector<int> all(ranks);
    ialltoallv(in_place, blocks(all, std::vector<int>(ranks, 1)), MPI_COMM_WORLD).wait();
  });
  const bool told =
      mentions(printed, "disagree on the root") && mentions(printed, "found after the call had ended");
  EXPECT_TRUE(told || failed) << printed;
  EXPECT_LE(std::ranges::count(printed, '\n'), 1) << printed;
}

TEST_P(ByDefault, ASenderThatWaitsForARankThatHasEndedIsToldWhy) {
  if (ranks != 2) GTEST_SKIP() << "is about a pair";
  // Rank 1 has no neighbours, so it sends nothing and ends at once.
  const Venue alone = Venue::world().as_distributed_graph({{}, {}}, {{}, {}});
  ibarrier(alone.comm()).wait();
  Guarded data(long_count);
  std::vector<Word> nothing;
  if (rank == 1) ineighbor_allgather(data.words(), nothing, alone.comm()).wait();
  meet();
  const std::string printed = stderr_of([&] {
    if (rank == 0) {
      EXPECT_TRUE(fails(Fault::mismatch, "rank 1 failed: the ranks disagree on the collective",
                        [&] { ibcast(data.words(), 0, alone.comm()).wait(); }));
    }
    ibarrier(MPI_COMM_WORLD).wait();
  });
  EXPECT_EQ(printed.ends_with("(found after the call had ended on rank 1)\n"), rank == 1) << printed;
}

TEST_P(ByDefault, DataForARankThatExpectedNoneIsFoundAfterItsCallHasEnded) {
  if (ranks != 2) GTEST_SKIP() << "is about a pair";
  const Variable skip_empty{"HNBC_SKIP_EMPTY", "1"};
  engine = make_engine(GetParam());
  for (const std::size_t count : {std::size_t{1}, std::size_t{long_count}}) {
    const Comm comm = Comm::dup();
    ibarrier(comm).wait();
    const Words out(count);
    Words in;
    const auto exchange = [&](std::size_t sent) {
      ialltoallv(blocks(out, std::vector<std::size_t>{0, sent}), blocks(in, {0, 0}), comm).wait();
    };
    std::optional<Error> error;
    const std::string printed = stderr_of([&] {
      if (rank == 1) exchange(0);
      meet();
      if (rank == 0) error = error_of([&] { exchange(count); });
      ibarrier(comm).wait();
    });
    const std::string words = "alltoallv of " + std::to_string(count * sizeof(Word)) +
                              " bytes (direct) on rank 0, but alltoallv of 0 bytes (direct) on rank 1";
    EXPECT_EQ(mentions(printed, words + " (found after the call had ended"), rank == 1) << printed;
    // A short send ends before it can be told.
    if (rank == 0 && count != 1) {
      EXPECT_TRUE(error && mentions(error->what(), words));
    }
  }
}

TEST_P(ByDefault, ACollectiveThatARankNeverStartsIsNamedWhenItsEngineCloses) {
  if (GetParam().nodes != shared_memory) GTEST_SKIP() << "MPI may deliver the message later";
  std::optional<Engine> other = make_engine(GetParam());
  int value = 0;
  if (rank == 0) ibcast(value, 0, MPI_COMM_WORLD, {.engine = &*other}).wait();
  meet();
  EXPECT_EQ(stderr_of([&] { other.reset(); }),
            rank == 1 ? "hnbc: rank 1 never took part in bcast of 4 bytes (root 0, chain), collective 1 on "
                        "\"MPI_COMM_WORLD\", started by rank 0\n"
                      : "");
}

TEST_P(ByDefault, ACommunicatorsNameStaysOneLineOfText) {
  const Comm comm = Comm::dup();
  MPI_Comm_set_name(comm, "a\"b\n<i>\x1b[2J\xff\xc3\xa9%s");
  EXPECT_TRUE(fails(Fault::mismatch, "collective 1 on \"a\\\"b\\n<i>\\x1b[2J\\xff\xc3\xa9%s\": ", [&] {
    iallreduce(1, rank == 0 ? MPI_MAX : MPI_SUM, comm).wait();
  }));
}

}  // namespace
}  // namespace hnbc::test
