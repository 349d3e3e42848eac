// HNBC_TIMEOUT. Real time never reaches it: a rank's clock moves only where a test says so.

#include "clock.hpp"
#include "support/engine_fixture.hpp"
#include "venue.hpp"

namespace hnbc::test {
namespace {

using namespace std::chrono_literals;

struct Impatient {
  Variable timeout{"HNBC_TIMEOUT", "10000"};
};

struct Stall {
  std::string report;
  std::string error;
  int tenths = 0;  ///< of the time-out
};

/// Tests a request, with a tenth of the time-out between two tests, until it fails.
Stall stall_of(RequestHandle& request) {
  Stall stall;
  stall.report = stderr_of([&] {
    const std::optional<Error> error = error_of([&] {
      for (; !request.test() && stall.tenths < 1000; ++stall.tenths) let_pass(1000s);
    });
    EXPECT_TRUE(error && error->fault() == Fault::timeout);
    if (error) stall.error = error->what();
  });
  return stall;
}

class Timeout : Impatient, public EngineTest {
 protected:
  void SetUp() override {
    if (ranks == 1) GTEST_SKIP() << "needs a peer";
  }

  /// For a rank that comes back to a collective that another has given up.
  static void expect_success_or_timeout(Request& request) {
    const std::optional<Error> error = error_of([&] { request.wait(); });
    EXPECT_TRUE(!error || error->fault() == Fault::timeout);
  }

  const std::string others = ranks == 2 ? "rank 1" : "ranks 1-" + std::to_string(last_rank);
};
INSTANTIATE_TEST_SUITE_P(, Timeout,
                         testing::Values(Config{shared_memory, 4096, "direct"},
                                         Config{mpi_messages, 4096, "direct"}),
                         testing::PrintToStringParamName());

TEST_P(Timeout, ARequestSaysWhereItWaitsAndForWhomAndThenFails) {
  EXPECT_TRUE(Sum{1}.run());
  int value = 0;
  Request request;
  const auto start = [&] { request = ibcast(value, last_rank, MPI_COMM_WORLD); };
  if (rank == 0) {
    start();
    const Stall stall = stall_of(request);
    const std::string words = "bcast of 4 bytes (root " + std::to_string(last_rank) +
                              ", direct), collective 2 on \"MPI_COMM_WORLD\": rank 0 waits in step 1 of 1 "
                              "(recv) for data from rank " +
                              std::to_string(last_rank);
    EXPECT_EQ(stall.report, "hnbc: no progress for 10000 s in " + words + '\n');
    EXPECT_EQ(stall.error, "hnbc: timed out: " + words);
    EXPECT_TRUE(stall.tenths >= 10 && stall.tenths <= 13) << stall.tenths;
  }
  meet();
  if (rank != 0) start(), expect_success_or_timeout(request);
}

TEST_P(Timeout, ASenderNamesTheReceiversThatTakeNothing) {
  Guarded data(long_count);
  Request request;
  const auto start = [&] { request = ibcast(data.words(), 0, MPI_COMM_WORLD); };
  if (rank == 0) {
    start();
    EXPECT_TRUE(mentions(stall_of(request).error, "(send) for " + others + " to take its data"));
  }
  meet_polling();
  if (rank != 0) {
    start();
    EXPECT_TRUE(fails(Fault::timeout, "rank 0 failed: timed out", [&] { request.wait(); }));
  }
}

TEST_P(Timeout, EitherEndGivesUpAPeerThatLeavesMidwayAndLetsGoOfItsBuffer) {
  if (ranks != 2) GTEST_SKIP() << "is about a pair";
  const std::size_t count = 10 * long_count;
  // With gaps at the other end, the rank that stays cannot finish by a single copy.
  MPI_Datatype gapped = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_UINT32_T, 0, 2 * sizeof(Word), &gapped);
  MPI_Type_commit(&gapped);
  for (const int stays : {0, 1}) {
    for (const int rounds : {1, 2, 3}) {
      const bool dense = rank == stays;
      std::vector<Word> data(dense ? count : 2 * count, rank == 0 ? 7 : 0);
      Request request = ibcast(buffer(data.data(), count, dense ? MPI_UINT32_T : gapped), 0, MPI_COMM_WORLD);
      for (int turn = 0; turn < 2 * rounds; ++turn, meet()) {
        for (int polls = 0; polls < 4 && turn % 2 == rank; ++polls) engine.poll();
      }
      if (rank == stays) {
        EXPECT_TRUE(mentions(stall_of(request).error, "rank " + std::to_string(1 - rank)));
        std::ranges::fill(data, 9);
      }
      meet();
      if (rank != stays) {
        EXPECT_TRUE(fails(Fault::timeout, "failed: timed out", [&] { request.wait(); }));
      }
      EXPECT_TRUE(Sum{1}.run());
      EXPECT_TRUE(rank != stays || std::ranges::count(data, 9) == std::ssize(data));
    }
  }
  MPI_Type_free(&gapped);
}

TEST_P(Timeout, AFirstHandshakeTimesOutToo) {
  const Comm fresh = Comm::dup();
  MPI_Comm_set_name(fresh, "rows");
  Request request;
  if (rank == 0) {
    request = ibarrier(fresh);
    EXPECT_TRUE(mentions(stall_of(request).error,
                         "collective 1 on \"rows\": rank 0 waits for the communicator's handshake"));
  }
  meet();
  // Rank 0 could tell nobody, but it has its part in the handshake and the communicator works afterwards.
  if (rank != 0) request = ibarrier(fresh);
  EXPECT_TRUE(Sum(5, 0, fresh).run());
  meet_polling();
  if (rank == 1) stall_of(request);
  meet_polling();
  if (rank > 1) {
    EXPECT_TRUE(fails(Fault::timeout, "rank 1 failed", [&] { request.wait(); }));
  }
}

TEST_P(Timeout, TheReportShowsAWrongOrderAcrossCommunicators) {
  const Comm other = Comm::dup();
  MPI_Comm_set_name(other, "other");
  ibarrier(other).wait();
  std::array<Request, 2> requests;
  requests[0] = ibarrier(rank == 0 ? MPI_COMM_WORLD : other);
  // Data keeps its order, so after this each rank has the others' messages.
  EXPECT_EQ(iallreduce(1, std::plus{}, MPI_COMM_WORLD, {.key = 1}).get(), ranks);
  if (rank == 0) {
    EXPECT_TRUE(mentions(
        stall_of(requests[0]).report,
        "\n  not started here: barrier (direct), collective 2 on \"other\", started by " + others + '\n'));
  }
  meet_polling();
  requests[1] = ibarrier(rank == 0 ? other : MPI_COMM_WORLD);
  for (Request& request : requests) expect_success_or_timeout(request);
}

TEST_P(Timeout, ALongTransferThatAdvancesDoesNotFailAndNorDoThoseBehindIt) {
  const auto slow = [calls = 0](Word left, Word right) mutable {
    if (++calls % 100 == 0) let_pass(1000s);
    return left + right;
  };
  Sum sum{long_count};
  Request first = ireduce(sum.send(), sum.receive(), slow, 0, MPI_COMM_WORLD);
  Request second = rank == 0 ? ibarrier(MPI_COMM_WORLD) : Request{};
  EXPECT_EQ(stderr_of([&] { first.wait(); }), "");
  meet();
  if (rank != 0) second = ibarrier(MPI_COMM_WORLD);
  second.wait();
  EXPECT_TRUE(rank != 0 || sum.right());
}

TEST_P(Timeout, TimeAwayFromHnbcDoesNotCount) {
  Sum sum{5};
  Request request;
  with_late_rank(last_rank, [&] {
    request = sum.start();
    for (int tests = 0; tests < 5 && rank != last_rank; ++tests) {
      let_pass(100'000s);
      EXPECT_FALSE(request.test());
    }
  });
  request.wait();
  EXPECT_TRUE(sum.right());
}

TEST_P(Timeout, WithChecksTheRanksThatHaveNotStartedAreNamed) {
  const Variable check{"HNBC_CHECK", "1"};
  const Engine checked = make_engine(GetParam());
  int value = 0;
  Request request;
  const auto start = [&] { request = ibcast(value, 0, MPI_COMM_WORLD, {.engine = &checked}); };
  if (rank == 0) {
    start();
    EXPECT_TRUE(mentions(stall_of(request).error, "rank 0 waits for " + others + " to start it"));
  }
  meet();
  if (rank != 0) start(), expect_success_or_timeout(request);
}

using TimeoutSetting = JobTest;

TEST_F(TimeoutSetting, IsSecondsAsPeopleTypeThem) {
  for (const char* value : {"30", " 0.5\r", "1e3", "0", "90s", "2 S"}) {
    const Variable timeout{"HNBC_TIMEOUT", value};
    EXPECT_NO_THROW(Engine{MPI_COMM_WORLD}) << value;
  }
  for (const char* value : {"-1", "soon", "5m", "1,5", "nan", "inf", "1e30", "1e-9", "s"}) {
    const Variable timeout{"HNBC_TIMEOUT", value};
    EXPECT_TRUE(fails(Fault::setting, "must be seconds", [] { const Engine engine{MPI_COMM_WORLD}; }))
        << value;
  }
}

}  // namespace
}  // namespace hnbc::test
