// What may be freed, moved or destroyed while a collective is pending.

#include <unistd.h>

#include <array>
#include <optional>
#include <thread>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/lsan_interface.h>
#endif

#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

using Lifetime = EngineTest;
INSTANTIATE_TEST_SUITE_P(, Lifetime, testing::ValuesIn(small_configs()), testing::PrintToStringParamName());

TEST_P(Lifetime, ATypeMayBeFreedAndItsHandleReusedWhilePending) {
  constexpr int items = 100;
  std::optional type{strided_words(5, 3)};
  const ComposeOp op{*type};
  TypedBuffer added = typed_words(*type, items, input_of(rank, 5 * items));
  TypedBuffer composed = added;
  const TypedBuffer sums = typed_words(*type, items, folded(ranks, 5 * items));
  const TypedBuffer maps = typed_words(*type, items, folded(ranks, 5 * items, 0, compose));

  Request once;
  PersistentRequest persistent;
  std::vector<MappedType> others;
  with_late_rank(last_rank, [&] {
    once = iallreduce(in_place, buffer(added.base(), items, type->handle()), MPI_SUM, MPI_COMM_WORLD);
    persistent = allreduce_init(in_place, buffer(composed.base(), items, type->handle()),
                                borrowed(op.handle()), MPI_COMM_WORLD);
    type.reset();
    for (int stride = 4; stride < 8; ++stride) others.push_back(strided_words(9, stride));
    persistent.start();
  });
  once.wait();
  persistent.wait();
  EXPECT_TRUE(added.memory() == sums.memory());
  EXPECT_TRUE(composed.memory() == maps.memory());
}

TEST_P(Lifetime, ANewTypeIsNotTakenForAFreedOne) {
  for (int stride = 1; stride < 12; ++stride) {
    const MappedType type = strided_words(6, stride);
    TypedBuffer data = typed_words(type, 1, input_of(rank, 6));
    iallreduce(in_place, buffer(data.base(), 1, type.handle()), MPI_SUM, MPI_COMM_WORLD).wait();
    EXPECT_TRUE(data.memory() == typed_words(type, 1, folded(ranks, 6)).memory()) << stride;
  }
}

TEST_P(Lifetime, ACommunicatorMayBeFreedAndItsHandleReusedWhilePending) {
  // Enough communicators for their context ids to wrap.
  std::vector<Sum> sums;
  std::vector<Request> requests;
  for (Word salt = 0; salt < 12; ++salt) {
    Comm comm = Comm::split(salt % 3 == 0 ? rank % 2 : 0, salt % 2 == 0 ? rank : -rank);
    Sum& sum = sums.emplace_back(500, salt, comm);
    with_late_rank(static_cast<int>(salt) % ranks, [&] {
      requests.push_back(iallreduce(sum.send(), sum.receive(), compose, comm));
      comm.free();
    });
  }
  wait_all(requests);
  for (Sum& sum : sums) EXPECT_TRUE(sum.right(compose));
}

TEST_P(Lifetime, ADeleteCallbackMayUseItsCommunicatorAndTheNextOneWithThatHandleIsNew) {
#if defined(__SANITIZE_ADDRESS__)
  // Open MPI loses an attribute that is set in such a callback, and with it the engine's key.
  const __lsan::ScopedDisabler excused;
  engine = make_engine(GetParam());
#endif
  const auto sum_on_it = [](MPI_Comm comm, int /*key*/, void* calls, void* /*state*/) {
    EXPECT_TRUE(Sum(3, 1, comm).run());
    ++*static_cast<int*>(calls);
    return int{MPI_SUCCESS};
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_on_it, &key, nullptr);
  // The order of the attributes decides whether the engine's is deleted first.
  enum class Used : std::uint8_t { never, before_the_attribute, after_it };
  for (const bool handle_is_reused : {true, false}) {
    for (const Used used : {Used::never, Used::before_the_attribute, Used::after_it}) {
      int calls = 0;
      Comm comm = Comm::dup();
      if (used == Used::before_the_attribute) ibarrier(comm).wait();
      MPI_Comm_set_attr(comm, key, &calls);
      if (used == Used::after_it) ibarrier(comm).wait();
      comm.free();
      EXPECT_EQ(calls, 1);
      if (handle_is_reused) {
        EXPECT_TRUE(Sum(3, 2, Comm::split(rank, 0)).run());
      } else {
        engine = make_engine(GetParam());
      }
    }
  }
  MPI_Comm_free_keyval(&key);
}

TEST_P(Lifetime, APersistentRequestOutlivesItsCommunicator) {
  Comm comm = Comm::dup();
  Sum sum{500, 0, comm};
  PersistentRequest request = sum.init();
  comm.free();
  EXPECT_TRUE(Sum(3, 0, Comm::dup()).run());
  for (Word salt = 1; salt < 4; ++salt) {
    sum.refill(salt);
    request.start();
    request.wait();
    EXPECT_TRUE(sum.right());
  }
}

TEST_P(Lifetime, DestroyingOrOverwritingAnActiveRequestWaitsForIt) {
  Sum destroyed{long_count, 1};
  { const Request request = destroyed.start(); }
  EXPECT_TRUE(destroyed.right());

  Sum overwritten{long_count, 2};
  Request request = overwritten.start();
  request = Request{};
  EXPECT_TRUE(overwritten.right());

  Sum repeated{long_count, 3};
  repeated.init().start();
  EXPECT_TRUE(repeated.right());
}

TEST_P(Lifetime, AnActivePersistentRequestMayBeMoved) {
  Sum sum{long_count};
  PersistentRequest first = sum.init();
  first.start();
  PersistentRequest second = std::move(first);
  second.wait();
  EXPECT_TRUE(sum.right());
  sum.refill(1);
  second.start();
  second.wait();
  EXPECT_TRUE(sum.right());
}

TEST_P(Lifetime, DestroyingAnEngineFinishesItsRequestsWhichOutliveIt) {
  std::optional brief{make_engine(GetParam())};
  const Options options{.engine = &*brief};
  const Comm comm = Comm::dup();
  Sum sum{long_count, 0, comm};
  Request request = sum.start(options);
  Future<int> future = iallreduce(1, std::plus{}, comm, options);
  PersistentRequest unstarted = allreduce_init(sum.send(), sum.receive(), std::plus{}, comm, options);
  brief.reset();

  EXPECT_TRUE(sum.right());
  EXPECT_TRUE(request.test());
  EXPECT_EQ(future.get(), ranks);
  EXPECT_TRUE(fails(Fault::no_engine, "engine is gone", [&] { unstarted.start(); }));
}

using LongWait = JobTest;

TEST_F(LongWait, ADestructorSaysWhatItIsWaitingFor) {
  if (ranks != 2) GTEST_SKIP() << "takes seconds, and is the same for any number of ranks";
  const Engine engine = make_engine();
  Sum sum{10};
  if (rank == 1) {
    meet([] { usleep(1000); });
    EXPECT_TRUE(sum.run());
    return;
  }

  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const int terminal = dup(STDERR_FILENO);
  dup2(ends[1], STDERR_FILENO);
  std::string printed;
  // Rank 1 starts only once a line has been printed here.
  std::thread listener{[&] {
    for (char next = 0; read(ends[0], &next, 1) == 1 && next != '\n';) printed += next;
    meet();
  }};
  { const Request request = sum.start(); }
  listener.join();
  dup2(terminal, STDERR_FILENO);
  for (const int file : {ends[0], ends[1], terminal}) close(file);

  EXPECT_TRUE(mentions(printed, "waiting for the other ranks to finish its allreduce of 40 bytes"));
  EXPECT_TRUE(sum.right());
}

using Engines = JobTest;

TEST_F(Engines, TheOldestThatCoversACommunicatorServesIt) {
  const Comm half = Comm::split(rank % 2);
  Engine on_half = make_engine({}, half);
  Engine on_all = make_engine();
  Sum within{10, 1, half};
  Request request = within.start();
  EXPECT_FALSE(on_all.poll().pending);
  request.wait();
  EXPECT_TRUE(within.right());
  for (Word salt = 0; salt < 2; ++salt) EXPECT_TRUE(Sum(10, salt).run());

  { const Engine gone = std::move(on_half); }
  EXPECT_TRUE(Sum(10, 2, half).run());
}

TEST_F(Engines, OneOutlivesTheCommunicatorThatItWasMadeOn) {
  const Engine engine = make_engine({"0,0,1,1"}, Comm::split(0, -rank));
  Sum sum{1000};
  iallreduce(sum.send(), sum.receive(), compose, MPI_COMM_WORLD).wait();
  EXPECT_TRUE(sum.right(compose));
}

TEST_F(Engines, NoneRunsTheUsersAttributeCallbacks) {
  int copies = 0;
  const auto count_copy = [](MPI_Comm, int, void* counter, void*, void*, int* keep) {
    ++*static_cast<int*>(counter);
    *keep = 0;
    return int{MPI_SUCCESS};
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(count_copy, MPI_COMM_NULL_DELETE_FN, &key, &copies);
  const Comm comm = Comm::dup();
  MPI_Comm_set_attr(comm, key, nullptr);
  MPI_Comm_free_keyval(&key);

  const Engine engine = make_engine({}, comm);
  EXPECT_TRUE(Sum(10, 0, comm).run());
  EXPECT_EQ(copies, 0);
}

}  // namespace
}  // namespace hnbc::test
