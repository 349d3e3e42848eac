// Completion callbacks, and what stands on them.

#include <sched.h>

#include <coroutine>
#include <deque>
#include <functional>
#include <stdexcept>

#include "support/eager.hpp"
#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

using MaybeError = const std::optional<Error>&;

template <class R>
constexpr bool takes_a_callback_without_the_error = requires(R request) {
  request.on_complete([] {});
};
static_assert(!takes_a_callback_without_the_error<Request>);
template <class C>
constexpr bool can_be_owned = requires(C&& container) {
  owned(std::forward<C>(container));
};
static_assert(can_be_owned<Words> && !can_be_owned<Words&> && !can_be_owned<std::span<Word>>);

class Callback : public EngineTest {
 protected:
  void poll_to_the_end() {
    while (engine.poll().pending) sched_yield();
  }
  /// A request that fails on all ranks.
  [[nodiscard]] static Future<int> doomed() {
    const auto op = [](int /*left*/, int /*right*/) -> int { throw std::runtime_error{"planted"}; };
    return iallreduce(1, op, MPI_COMM_WORLD);
  }
  int calls = 0;
};
INSTANTIATE_TEST_SUITE_P(, Callback, testing::ValuesIn(small_configs()), testing::PrintToStringParamName());

TEST_P(Callback, RunsOnceWithTheResultInPlaceBeforeWaitReturns) {
  for (const std::size_t count : {std::size_t{0}, std::size_t{1}, long_count}) {
    Sum sum{count};
    Request request = sum.start();
    request.on_complete([&, only_moves = std::make_unique<int>(1)](MaybeError error) {
      calls += *only_moves;
      EXPECT_TRUE(!error && sum.right());
    });
    EXPECT_EQ(calls, 0);
    request.wait();
    EXPECT_EQ(calls, 1);
    poll_to_the_end();
    EXPECT_EQ(std::exchange(calls, 0), 1);
  }
}

TEST_P(Callback, RunsInNoCallThatStartsAndInNoCallToMpi) {
  iallreduce(1, std::plus{}, MPI_COMM_SELF).on_complete([&](MaybeError, int one) { calls += one; });
  const Comm comm = Comm::dup();
  Sum once{10, 1, comm};
  Sum repeated{10, 2, comm};
  PersistentRequest persistent = repeated.init();
  persistent.start();
  MPI_Request handle = once.start().to_mpi();
  MPI_Wait(&handle, MPI_STATUS_IGNORE);
  EXPECT_EQ(calls, 0);
  const Engine::Polled polled = engine.poll();
  EXPECT_TRUE(polled.worked && calls == 1);
}

TEST_P(Callback, GetsTheErrorWhichIsThenNotPrinted) {
  if (ranks == 1) GTEST_SKIP() << "needs a peer";
  const auto count_error = [&](MaybeError error, int value) {
    calls += error && mentions(error->what(), "planted") && value == 0 ? 1 : 0;
  };
  const std::string printed = stderr_of([&] {
    doomed().on_complete(count_error);
    Future<int> destroyed = doomed();
    destroyed.on_complete(count_error);
    Future<int> waited_for = doomed();
    waited_for.on_complete(count_error);
    EXPECT_TRUE(fails(Fault::op, "planted", [&] { waited_for.wait(); }));
    poll_to_the_end();
  });
  EXPECT_EQ(calls, 3);
  EXPECT_EQ(printed, "");
}

TEST_P(Callback, MayStartALongChainWithoutGrowingTheStack) {
  constexpr int links = 300;
  const void* first_frame = nullptr;
  std::function<void(MaybeError, int)> next = [&](MaybeError error, int value) {
    if (calls == 0) first_frame = __builtin_frame_address(0);
    EXPECT_TRUE(!error && value == calls && first_frame == __builtin_frame_address(0));
    if (++calls < links) iallreduce(calls, max, MPI_COMM_WORLD).on_complete(next);
  };
  iallreduce(0, max, MPI_COMM_WORLD).on_complete(next);
  poll_to_the_end();
  EXPECT_EQ(calls, links);
}

TEST_P(Callback, MayRestartItsOwnPersistentRequestInsideAWaitForIt) {
  Sum sum{100};
  PersistentRequest step = sum.init();
  std::function<void(MaybeError)> again = [&](MaybeError) {
    step.wait();
    EXPECT_TRUE(sum.right());
    if (++calls == 20) return;
    sum.refill(calls);
    step.start();
    step.on_complete(again);
  };
  step.start();
  step.on_complete(again);
  step.wait();
  EXPECT_EQ(calls, 20);
}

TEST_P(Callback, OnesThatWaitDoNotNestExceptForTheirOwn) {
  int depth = 0;
  for (int backlog = 0; backlog < 50; ++backlog) {
    ibarrier(MPI_COMM_SELF).on_complete([&](MaybeError) {
      EXPECT_EQ(++depth, 1);
      Future<int> inner = iallreduce(1, std::plus{}, MPI_COMM_WORLD);
      inner.on_complete([&](MaybeError, int sum) { calls += sum; });
      EXPECT_EQ(inner.get(), ranks);
      --depth;
    });
  }
  EXPECT_TRUE(engine.poll().pending) << "one poll ran the whole backlog";
  poll_to_the_end();
  EXPECT_EQ(calls, 50 * ranks);
}

TEST_P(Callback, OneThatThrowsIsPrintedAndDestroyedAndOthersGoOn) {
  const auto state = std::make_shared<int>();
  ibarrier(MPI_COMM_WORLD).on_complete([state](MaybeError) { throw std::runtime_error{"planted"}; });
  ibarrier(MPI_COMM_WORLD).on_complete([&](MaybeError) { ++calls; });
  EXPECT_TRUE(mentions(stderr_of([&] { poll_to_the_end(); }), "callback threw: planted"));
  EXPECT_TRUE(calls == 1 && state.use_count() == 1);
}

TEST_P(Callback, AnEngineRunsAllBeforeItIsGoneAndALateOneRunsAtOnce) {
  std::optional brief{make_engine(GetParam())};
  const Options options{.engine = &*brief};
  Future<int> outlives = iallreduce(1, std::plus{}, MPI_COMM_WORLD, options);
  ibarrier(MPI_COMM_WORLD, options).on_complete([&](MaybeError) {
    ibarrier(MPI_COMM_WORLD, options).on_complete([&](MaybeError) { ++calls; });
  });
  brief.reset();
  EXPECT_EQ(calls, 1);
  std::move(outlives).on_complete([&](MaybeError, int sum) { calls += sum; });
  EXPECT_EQ(calls, 1 + ranks);
}

TEST_P(Callback, MisuseIsRefused) {
  const auto count = [&](MaybeError) { ++calls; };
  EXPECT_TRUE(fails(Fault::request, "not active", [&] { Request{}.on_complete(count); }));
  Request request = ibarrier(MPI_COMM_WORLD);
  request.on_complete([&](MaybeError) {
    EXPECT_TRUE(fails(Fault::request, "inside a callback", [] { const Engine inner{MPI_COMM_SELF}; }));
    ++calls;
  });
  EXPECT_TRUE(fails(Fault::request, "has a callback", [&] { request.on_complete(count); }));
  EXPECT_TRUE(fails(Fault::request, "has a callback", [&] { (void)request.to_mpi(); }));
  request.wait();
  EXPECT_EQ(calls, 1);
}

TEST_P(Callback, AProgressThreadSaysWhichThreadLevelItNeeds) {
  EXPECT_TRUE(fails(Fault::setting, "MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE", [] {
    const Engine threaded{MPI_COMM_WORLD, {.progress = ProgressBy::thread}};
  }));
}

TEST_P(Callback, WaitForGivesUpAndLeavesTheRequestActive) {
  Sum sum{long_count};
  Request request;
  with_late_rank(last_rank, [&] {
    request = sum.start();
    if (rank == last_rank) return;
    EXPECT_FALSE(request.wait_for(std::chrono::milliseconds{1}));
    EXPECT_FALSE(request.wait_for(std::chrono::seconds{-1}));
    EXPECT_TRUE(request.active());
  });
  EXPECT_TRUE(request.wait_for(std::chrono::hours::max()));
  EXPECT_TRUE(!request.active() && sum.right());
}

TEST_P(Callback, ADetachedRequestKeepsItsBuffersUntilItHasEnded) {
  std::weak_ptr<void> input;
  const Owned<Words> output = owned(Words(long_count));
  const std::vector<int> counts(ranks, 1);
  const Owned<Words> gathered = owned(Words(ranks));
  with_late_rank(last_rank, [&] {
    const Owned<Words> moved_in = owned(input_of(rank, long_count));
    input = moved_in.keeper();
    iallreduce(moved_in, output, std::plus{}, MPI_COMM_WORLD).detach();
    iallgatherv(owned(Words{Word(rank)}), blocks(gathered, counts), MPI_COMM_WORLD).detach();
  });
  poll_to_the_end();
  EXPECT_TRUE(input.expired() && output.keeper().use_count() == 1);
  EXPECT_TRUE(same_words(*output, folded(ranks, long_count)));
  EXPECT_EQ(gathered->back(), last_rank);
}

TEST_P(Callback, APersistentStartKeepsTheBuffersThatItIsGivenToOwn) {
  Sum sum{long_count};
  PersistentRequest step = sum.init();
  std::weak_ptr<void> input;
  {
    const Owned<Words> moved_in = owned(input_of(rank, long_count));
    input = moved_in.keeper();
    step.start(moved_in, sum.receive());
  }
  ASSERT_FALSE(input.expired());
  step.wait();
  EXPECT_TRUE(input.expired() && sum.right());
}

TEST_P(Callback, WaitAnyFindsARequestOfAnotherEngineWhoseCallbackIsDue) {
  if (ranks == 1) GTEST_SKIP() << "needs a peer";
  const Engine other{MPI_COMM_SELF};
  std::array<Request, 2> requests;
  with_late_rank(last_rank, [&] {
    requests = {ibarrier(MPI_COMM_WORLD), ibarrier(MPI_COMM_SELF, {.engine = &other})};
    requests[1].on_complete([&](MaybeError) { ++calls; });
    EXPECT_TRUE(rank == last_rank || wait_any(requests) == 1);
  });
  wait_all(requests);
  EXPECT_EQ(calls, 1);
}

TEST_P(Callback, ARequestMayOutliveAnEngineThatReports) {
  Future<int> future;
  const Variable report{"HNBC_REPORT", "1"};
  const std::string printed = stderr_of([&] {
    const Engine brief{MPI_COMM_SELF};
    future = iallreduce(3, std::plus{}, MPI_COMM_SELF, {.engine = &brief});
  });
  EXPECT_TRUE(mentions(printed, "served 1"));
  EXPECT_EQ(future.get(), 3);
}

TEST_P(Callback, ARequestThatBorrowsDetachesOnlyWithACallback) {
  Words borrowed(ranks);
  Request request = igather(owned(Words{7}), borrowed, 0, MPI_COMM_WORLD);
  // Only the root has the receive buffer.
  if (rank == 0) {
    EXPECT_TRUE(fails(Fault::buffer, "hnbc::owned", [&] { request.detach(); }));
    request.on_complete([&](MaybeError) {
      EXPECT_EQ(borrowed, Words(ranks, 7));
      ++calls;
    });
  }
  request.detach();
  EXPECT_FALSE(request.active());
  poll_to_the_end();
  EXPECT_EQ(calls, rank == 0 ? 1 : 0);
}

TEST_P(Callback, TheErrorOfADetachedRequestIsPrinted) {
  if (ranks == 1) GTEST_SKIP() << "needs a peer";
  EXPECT_TRUE(mentions(stderr_of([&] { doomed().detach(), poll_to_the_end(); }),
                       "planted (from a request that was detached)"));
}

TEST_P(Callback, ACoroutineGetsValuesAndErrorsWhereItsExecutorRunsIt) {
  std::deque<std::coroutine_handle<>> queue;
  bool in_executor = false;
  const auto enqueue = [&](std::coroutine_handle<> coroutine) { queue.push_back(coroutine); };
  const auto body = [&]() -> Eager {
    Sum sum{long_count};
    co_await sum.start();
    EXPECT_TRUE(!in_executor && sum.right());
    PersistentRequest step = sum.init();
    co_await step;
    for (Word salt = 1; salt < 3; ++salt) {
      sum.refill(salt);
      step.start();
      co_await resume_on(enqueue, step);
      EXPECT_TRUE(in_executor && !step.active() && sum.right());
    }
    calls = co_await resume_on(enqueue, iallreduce(1, std::plus{}, MPI_COMM_WORLD));
    try {
      calls += co_await doomed();
    } catch (const Error& error) {
      calls += error.fault() == Fault::op ? 1 : 0;
    }
  };
  body();
  while (engine.poll().pending || !queue.empty()) {
    for (in_executor = true; !queue.empty(); queue.pop_front()) queue.front()();
    in_executor = false;
    sched_yield();
  }
  EXPECT_EQ(calls, ranks + 1);
}

TEST_P(Callback, AStdFutureWaitsByItselfUnlessTheHostPolls) {
  Sum sum{long_count};
  to_future(sum.start()).get();
  EXPECT_TRUE(sum.right());
  EXPECT_EQ(to_future(iallreduce(1, std::plus{}, MPI_COMM_WORLD)).get(), ranks);

  std::future<int> future = to_future(iallreduce(2, std::plus{}, MPI_COMM_WORLD), polled);
  std::future<int> failure = to_future(doomed(), polled);
  EXPECT_EQ(future.wait_for(std::chrono::seconds{0}), std::future_status::timeout);
  poll_to_the_end();
  EXPECT_EQ(future.get(), 2 * ranks);
  EXPECT_TRUE(ranks == 1 || fails(Fault::op, "planted", [&] { failure.get(); }));
}

}  // namespace
}  // namespace hnbc::test
