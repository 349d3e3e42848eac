// Several threads in one engine, under MPI_THREAD_MULTIPLE.

#include <sched.h>

#include <thread>

#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

class Threads : public EngineTest {
 protected:
  void SetUp() override {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    ASSERT_EQ(level, MPI_THREAD_MULTIPLE) << "set TEST_THREADS=1";
  }

  /// Runs `work` in four threads, each with a communicator of its own.
  static void in_threads(const std::function<void(Comm&, Word)>& work) {
    std::vector<Comm> comms;
    while (comms.size() < 4) comms.push_back(Comm::dup());
    std::vector<std::jthread> threads;
    for (Word thread = 0; thread < comms.size(); ++thread)
      threads.emplace_back(work, std::ref(comms[thread]), thread);
  }
};
INSTANTIATE_TEST_SUITE_P(, Threads, testing::ValuesIn(small_configs()), testing::PrintToStringParamName());

TEST_P(Threads, EachGetsItsOwnSums) {
  const Word steps = ranks <= 2 ? 250 : 25;
  in_threads([&](Comm& comm, Word thread) {
    Sum repeated{40, 0, comm};
    PersistentRequest persistent = repeated.init();
    for (Word step = 0; step < steps; ++step) {
      const Word salt = step * 4 + thread;
      Sum added{step % 50 == 0 ? long_count : step % 20, salt, comm};
      Sum composed{7, salt, comm};
      repeated.refill(salt);

      MPI_Request handle = added.start().to_mpi();
      Request request = iallreduce(composed.send(), composed.receive(), compose, comm);
      Future<Word> future = iallreduce(salt, std::plus{}, comm);
      persistent.start();
      if (step % 2 == 0) MPI_Wait(&handle, MPI_STATUS_IGNORE);
      while (!request.test()) sched_yield();
      persistent.wait();
      MPI_Waitall(1, &handle, MPI_STATUSES_IGNORE);
      ASSERT_EQ(future.get(), salt * ranks);
      ASSERT_TRUE(added.right() && composed.right(compose) && repeated.right());
    }
  });
}

TEST_P(Threads, EachMayFreeItsTypeAndCommunicatorWhilePending) {
  in_threads([&](Comm& comm, Word thread) {
    const MappedType type = strided_words(300, 2);
    TypedBuffer data = typed_words(type, 1, input_of(rank, 300, thread));
    Request request =
        iallreduce(in_place, buffer(data.base(), 1, strided_words(300, 2).handle()), MPI_SUM, comm);
    comm.free();
    request.wait();
    EXPECT_TRUE(data.memory() == typed_words(type, 1, folded(ranks, 300, thread)).memory());
  });
}

TEST_P(Threads, OneMayPollForAnotherThatOnlyWatches) {
  Sum sum{long_count};
  Request request = sum.start();
  std::jthread{[this] {
    while (engine.poll().pending) sched_yield();
  }}.join();
  EXPECT_TRUE(sum.right());
  EXPECT_TRUE(request.test());
}

}  // namespace
}  // namespace hnbc::test
