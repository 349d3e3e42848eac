// How much memory an engine takes, when it takes it, and what it does without.

#include <array>
#include <optional>

#include "support/engine_fixture.hpp"
#include "support/heap.hpp"
#include "support/process.hpp"

namespace hnbc::test {
namespace {

class Repeated : public EngineTest {
 protected:
  /// Pools grow whenever a rank is further ahead than ever before, which depends on timing. So this looks
  /// for one whole round without an allocation; one per call, or per few calls, leaves none.
  static testing::AssertionResult never_calls(std::size_t (*calls)(),
                                              const std::function<void()>& collective) {
    std::size_t made = 0;
    for (int round = 0; round < 20; ++round) {
      const std::size_t before = calls();
      for (int repeat = 0; repeat < 40; ++repeat) collective();
      made = calls() - before;
      if (on_all_ranks(made == 0)) return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << made << " allocations in the last round";
  }

  /// MPI may call malloc for its messages.
  static testing::AssertionResult allocates_nothing(const std::function<void()>& collective) {
    return never_calls(GetParam().nodes == shared_memory ? malloc_calls : new_calls, collective);
  }

  Sum sum{1000};
};
INSTANTIATE_TEST_SUITE_P(, Repeated, testing::ValuesIn(configs()), testing::PrintToStringParamName());

TEST_P(Repeated, SumsOfAlternatingSizesAllocateNothing) {
  // More sizes than a communicator keeps programs for.
  std::vector<Sum> sums;
  for (std::size_t count = 1; count < 2000; count *= 2) sums.emplace_back(count);
  sums.emplace_back(GetParam().chunk_bytes);
  std::size_t turn = 0;
  EXPECT_TRUE(allocates_nothing([&] { sums[turn++ % sums.size()].start().wait(); }));
  for (Sum& each : sums) EXPECT_TRUE(each.right());
}

TEST_P(Repeated, CallablesAllocateNothing) {
  const auto op = [state = std::array<Word, 100>{}](Word left, Word right) {
    return compose(left, right) + state[0];
  };
  EXPECT_TRUE(allocates_nothing([&] { iallreduce(sum.send(), sum.receive(), op, MPI_COMM_WORLD).wait(); }));
  EXPECT_TRUE(sum.right(compose));
}

TEST_P(Repeated, DerivedTypesAllocateNothing) {
  const MappedType type = strided_words(100, 2);
  const ComposeOp op{type};
  TypedBuffer data{type, 3};
  const Buffer<void> described = buffer(data.base(), 3, type.handle());
  EXPECT_TRUE(allocates_nothing([&] {
    iallreduce(in_place, described, MPI_SUM, MPI_COMM_WORLD).wait();
    iallreduce(in_place, described, borrowed(op.handle()), MPI_COMM_WORLD).wait();
  }));
}

TEST_P(Repeated, FuturesPersistentStartsAndMpiHandlesAllocateNothing) {
  EXPECT_TRUE(allocates_nothing([&] { EXPECT_EQ(iallreduce(1, std::plus{}, MPI_COMM_WORLD).get(), ranks); }));
  PersistentRequest persistent = sum.init();
  EXPECT_TRUE(allocates_nothing([&] { persistent.start(), persistent.wait(); }));
  // Open MPI calls malloc for each generalized request.
  EXPECT_TRUE(never_calls(new_calls, [&] {
    MPI_Request handle = sum.start().to_mpi();
    MPI_Wait(&handle, MPI_STATUS_IGNORE);
  }));
  EXPECT_TRUE(sum.right());
}

TEST_P(Repeated, AnOlderEngineThatDoesNotCoverTheCommunicatorAllocatesNothing) {
  engine = Engine{MPI_COMM_SELF};
  const Engine covering = make_engine(GetParam());
  EXPECT_TRUE(allocates_nothing([&] { sum.start().wait(); }));
  EXPECT_TRUE(sum.right());
  engine = make_engine(GetParam());
}

class Bounded : public EngineTest {
 protected:
  /// What closed engines have left for late messages goes with the next engine that all ranks make.
  static void sweep() {
    for (int engines = 0; engines < 2; ++engines) (void)make_engine();
  }

  /// Runs `step` until pools and caches are warm, and then expects that more of it takes nothing.
  static void expect_flat(int steps, const std::function<void()>& step) {
    for (int warm = 0; warm < 20; ++warm) step();
    sweep();
    const std::size_t files = open_files().size();
    const std::size_t mappings = shared_mappings().size();
    // MPI may grow a pool by a megabyte, once and at any time. A leak would show in every round.
    bool flat = false;
    for (int round = 0; round < 3 && !flat; ++round) {
      const std::ptrdiff_t own = new_bytes();
      const std::size_t all = heap_bytes();
      for (int done = 0; done < steps; ++done) step();
      sweep();
      // The slack is for a few more blocks in hnbc's pools, and in MPI's.
      EXPECT_LE(new_bytes(), own + (128 << 10));
      flat = on_all_ranks(heap_bytes() <= all + (1 << 20));
    }
    EXPECT_TRUE(flat) << "the heap grew in every round";
    EXPECT_EQ(open_files().size(), files);
    EXPECT_EQ(shared_mappings().size(), mappings);
  }
};
INSTANTIATE_TEST_SUITE_P(, Bounded, testing::Values(Config{shared_memory}, Config{mpi_messages}),
                         testing::PrintToStringParamName());

TEST_P(Bounded, CommunicatorsAndTypesLeaveNothingBehind) {
  // MPICH has room for 2,046 communicators at a time.
  expect_flat(ranks > 2  ? 300
              : on_mpich ? 2100
                         : 10'000,
              [] {
                const Comm comm = Comm::dup();
                const MappedType type = strided_words(2, 2);
                std::array<Word, 3> words{1, 0, 1};
                PersistentRequest request =
                    allreduce_init(in_place, buffer(words.data(), 1, type.handle()), MPI_SUM, comm);
                request.start();
                ASSERT_TRUE(Sum(1, 0, comm).run());
              });
}

TEST_P(Bounded, EnginesLeaveNothingBehind) {
  expect_flat(ranks == 2 ? 300 : 30, [] {
    const Engine brief = make_engine(GetParam());
    ASSERT_TRUE(Sum(1000).run({.engine = &brief}));
  });
}

TEST_P(Bounded, ARankKeepsLittleOfWhatAPeerSendsFarAhead) {
  if (ranks == 1) GTEST_SKIP() << "needs a peer";
  // A rank that is far ahead here has sent 32 MiB to each peer, or would have without a limit.
  constexpr int ahead = 2000;
  constexpr std::size_t count = 4096;
  const Comm pair = Comm::split(rank < 2 ? 0 : MPI_UNDEFINED);
  const Words input = input_of(rank, count);
  std::vector<Words> outputs(rank < 2 ? ahead : 0, Words(count));
  std::vector<Request> requests;
  requests.reserve(ahead);
  const auto start_all = [&] {
    for (Words& output : outputs) requests.push_back(iallreduce(input, output, std::plus{}, pair));
  };
  EXPECT_TRUE(rank >= 2 || Sum(1, 0, pair).run());

  // Rank 1 takes in what arrives while it waits for this one.
  Sum open{1};
  Request waiting;
  if (rank == 1) waiting = open.start();
  const std::ptrdiff_t own = new_bytes();
  const std::size_t all = heap_bytes();
  if (rank == 0) start_all();
  settle();
  EXPECT_LE(new_bytes(), own + (8 << 20));
  EXPECT_LE(heap_bytes(), all + (12 << 20));

  if (rank != 1) waiting = open.start();
  if (rank == 1) start_all();
  wait_all(requests);
  waiting.wait();
  const Words expected = folded(2, count);
  for (const Words& output : outputs) ASSERT_TRUE(output == expected);
}

using SharedMemory = JobTest;

TEST_F(SharedMemory, ARankTouchesAtMostFourMebibytes) {
  const Engine engine{MPI_COMM_WORLD};
  for (const std::size_t count : {1, 300, 5000, 1 << 21}) EXPECT_TRUE(Sum(count).run());
  meet();
  // Each rank has one arena, so the size of an arena bounds what all of them touch for one rank.
  EXPECT_EQ(arena_count(), ranks == 1 ? 0 : ranks);
  for (const Mapping& mapping : shared_mappings())
    EXPECT_TRUE(!mapping.is_arena() || mapping.bytes <= 4 << 20);
}

class NoMemory : public JobTest {
 protected:
  /// Runs `attempt` with a shortage at the first allocation, then the second, until it needs no more.
  /// It answers whether the shortage struck.
  static void at_each_allocation(const std::function<bool(std::size_t, Shortage::Lasts)>& attempt) {
    for (const auto lasts : {Shortage::Lasts::one_call, Shortage::Lasts::to_the_end}) {
      std::size_t allowed = 0;
      for (;; ++allowed) {
        SCOPED_TRACE(testing::Message() << "after " << allowed << " allocations");
        if (on_all_ranks(!attempt(allowed, lasts))) break;
      }
      EXPECT_GT(allowed, 0);
    }
  }

  /// Unlike error_of(), it allocates nothing.
  template <class Action>
  static std::optional<Error> catching(Action action) {
    try {
      action();
    } catch (const Error& error) {
      return error;
    }
    return std::nullopt;
  }

  static bool is_shortage(const Error& error) {
    return error.fault() == Fault::no_memory && mentions(error.what(), "no memory left");
  }
};

TEST_F(NoMemory, ACollectiveIsRefusedOrFailsOrIsRightAndTheNextOneWorks) {
  for (const std::string& nodes : layouts()) {
    at_each_allocation([&](std::size_t allowed, Shortage::Lasts lasts) {
      const Engine engine = make_engine({nodes, 256});
      const Comm comm = Comm::dup();
      Sum sum{3000, 0, comm};
      std::optional<Shortage> shortage;
      if (rank == 0) shortage.emplace(allowed, lasts);
      Request request;
      const std::optional<Error> refusal = catching([&] { request = sum.start(); });
      std::optional<Error> failure = catching([&] { request.wait(); });
      const bool struck = shortage && shortage->struck();
      shortage.reset();

      if (refusal) {
        EXPECT_TRUE(is_shortage(*refusal)) << refusal->what();
        failure = catching([&] { sum.start().wait(); });
      }
      EXPECT_TRUE(failure ? is_shortage(*failure) : sum.right()) << nodes;
      EXPECT_TRUE(Sum(3000, 1, comm).run()) << nodes;
      return struck;
    });
  }
}

TEST_F(NoMemory, EveryFormOfCallIsRefusedCleanly) {
  at_each_allocation([&](std::size_t allowed, Shortage::Lasts lasts) {
    const Engine engine{MPI_COMM_SELF};
    const MappedType type = strided_words(3, 2);
    const ComposeOp op{type};
    TypedBuffer data = typed_words(type, 2, input_of(0, 6));
    const auto use = [&] {
      PersistentRequest request = allreduce_init(in_place, buffer(data.base(), 2, type.handle()),
                                                 borrowed(op.handle()), MPI_COMM_SELF);
      request.start();
      Word word = iallreduce(Word{7}, compose, MPI_COMM_SELF).get();
      MPI_Request handle = iallreduce(in_place, word, max, MPI_COMM_SELF).to_mpi();
      MPI_Wait(&handle, MPI_STATUS_IGNORE);
      return word;
    };
    std::optional<Shortage> shortage{std::in_place, allowed, lasts};
    const std::optional<Error> error = catching(use);
    const bool struck = shortage->struck();
    shortage.reset();
    EXPECT_TRUE(!error || is_shortage(*error));
    EXPECT_EQ(use(), 7);
    return struck;
  });
}

TEST_F(NoMemory, AnEngineIsMadeOrRefusedAndLeavesNoTrace) {
  at_each_allocation([&](std::size_t allowed, Shortage::Lasts lasts) {
    std::optional<Shortage> shortage{std::in_place, allowed, lasts};
    const std::optional<Error> error = catching([] { const Engine engine{MPI_COMM_SELF}; });
    const bool struck = shortage->struck();
    shortage.reset();
    EXPECT_TRUE(!error || is_shortage(*error)) << error->what();
    EXPECT_TRUE(fails(Fault::no_engine, "no engine covers", [] { (void)Sum(1, 0, MPI_COMM_SELF).start(); }));
    return struck;
  });
}

TEST_F(NoMemory, DestroyingAnEngineNeedsNone) {
  const Variable report{"HNBC_REPORT", "1"};
  for (const std::string& nodes : layouts()) {
    std::optional engine{make_engine({nodes})};
    EXPECT_TRUE(Sum(10).run());
    {
      const Shortage shortage{0, Shortage::Lasts::to_the_end};
      engine.reset();
    }
    EXPECT_TRUE(fails(Fault::no_engine, "no engine covers", [] { (void)Sum{1}.start(); }));
  }
}

}  // namespace
}  // namespace hnbc::test
