// Several threads on each rank's engine: the program's own, those that run callbacks, and the progress
// thread.

#include <atomic>
#include <thread>

#include "engine/registry.hpp"
#include "one_mapping.hpp"
#include "run_engines.hpp"

namespace hnbc::test {
namespace {

struct Setting {
  Config config;
  std::string progress;

  friend std::ostream& operator<<(std::ostream& out, const Setting& setting) {
    return out << setting.config << '_' << setting.progress;
  }
};

class Threads : public testing::TestWithParam<Setting> {
 protected:
  /// On each of two ranks, four threads with a communicator each. A fifth polls as Open MPI's calls do.
  static void in_threads(const std::function<void(Engine&, Comm&, Word)>& work) {
    const Variable progress{"HNBC_PROGRESS", GetParam().progress};
    run_engines({.seed = 0, .ranks = 2, .threaded = true}, GetParam().config, [&](int, Engine& engine) {
      std::vector<Comm> comms;
      while (comms.size() < 4) comms.push_back(Comm::split(0));
      const std::jthread inside_mpi{[](const std::stop_token& stop) {
        for (; !stop.stop_requested(); give_way()) detail::Registry::instance().poll_all();
      }};
      std::vector<std::jthread> threads;
      for (Word thread = 0; thread < comms.size(); ++thread)
        threads.emplace_back(work, std::ref(engine), std::ref(comms[thread]), thread);
    });
  }

  static std::size_t count_at(Word step) {
    return step % 40 == 0 ? GetParam().config.long_count() : step % 20;
  }
};
INSTANTIATE_TEST_SUITE_P(, Threads,
                         testing::Values(Setting{{shared_memory, 64}, "callers"},
                                         Setting{{mpi_messages, 64}, "callers"},
                                         Setting{{shared_memory, 64}, "thread"},
                                         Setting{{mpi_messages, 64}, "thread"}),
                         testing::PrintToStringParamName());

TEST_P(Threads, AThousandMixedSumsAreRight) {
  in_threads([](Engine&, Comm& comm, Word thread) {
    Sum repeated{40, 0, comm};
    PersistentRequest persistent = repeated.init();
    for (Word step = 0; step < 63; ++step) {
      const Word salt = step * 4 + thread;
      Sum added{count_at(step), salt, comm};
      Sum composed{7, salt, comm};
      repeated.refill(salt);

      Request keyed = added.start({.key = step % 3});
      Request request = iallreduce(composed.send(), composed.receive(), compose, comm);
      Future<Word> future = iallreduce(salt, std::plus{}, comm);
      persistent.start();
      while (!request.test()) give_way();
      persistent.wait();
      keyed.wait();
      EXPECT_EQ(future.get(), 2 * salt);
      EXPECT_TRUE(added.right() && composed.right(compose) && repeated.right());
    }
  });
}

TEST_P(Threads, EachMayFreeItsTypeAndCommunicatorWhilePending) {
  in_threads([](Engine&, Comm& comm, Word thread) {
    const MappedType type = strided_words(300, 2);
    TypedBuffer data = typed_words(type, 1, input_of(current_rank(), 300, thread));
    Request request =
        iallreduce(in_place, buffer(data.base(), 1, strided_words(300, 2).handle()), MPI_SUM, comm);
    comm.free();
    request.wait();
    EXPECT_TRUE(data.memory() == typed_words(type, 1, folded(2, 300, thread)).memory());
  });
}

TEST_P(Threads, ACallbackSeesTheResultAndItsWaiterSeesWhatItDid) {
  in_threads([](Engine&, Comm& comm, Word thread) {
    Word calls = 0;
    for (Word step = 0; step < 60; ++step) {
      Sum sum{count_at(step), step + thread, comm};
      Request request = sum.start();
      request.on_complete([&](const std::optional<Error>& error) { calls += !error && sum.right() ? 1 : 0; });
      if (step % 2 == 0) give_way();
      request.wait();
      EXPECT_EQ(calls, step + 1);
    }
  });
}

/// Each link starts the next from its callback, in whichever thread that runs.
struct Chain {
  void extend() {
    iallreduce(links, std::plus{}, comm).on_complete([this](const std::optional<Error>& error, Word sum) {
      EXPECT_TRUE(!error && sum == 2 * links);
      if (++links < 100) return extend();
      ended.store(true, std::memory_order_release);
    });
  }

  MPI_Comm comm;
  Word links = 0;
  std::atomic<bool> ended{false};
};

TEST_P(Threads, CallbacksMayStartCollectivesThatNobodyWaitsFor) {
  in_threads([](Engine& engine, Comm& comm, Word) {
    const Owned<Words> forgotten = owned(input_of(current_rank(), 500));
    iallreduce(in_place, forgotten, std::plus{}, comm).detach();
    Chain chain{comm};
    chain.extend();
    for (; !chain.ended.load(std::memory_order_acquire); give_way()) {
      if (GetParam().progress == "callers") engine.poll();
    }
    EXPECT_EQ(chain.links, 100);
  });
}

TEST(Engines, MayComeAndGoBesideAProgressThreadThatRunsCallbacks) {
  const Variable progress{"HNBC_PROGRESS", "thread"};
  run_engines({.seed = 0, .ranks = 2, .threaded = true}, {}, [](int, Engine&) {
    const Comm comm = Comm::split(0);
    Chain chain{comm};
    chain.extend();
    for (int engines = 0; engines < 5; ++engines) {
      const Engine brief{MPI_COMM_WORLD};
      EXPECT_TRUE(Sum(100).run({.engine = &brief}));
    }
    while (!chain.ended.load(std::memory_order_acquire)) give_way();
  });
}

TEST(Engines, TheLockOrdersOneThreadsCallsBeforeAnothers) {
  run_engines({.seed = 0, .ranks = 1, .threaded = true}, {}, [](int, Engine& engine) {
    std::atomic<Word> turn{0};
    const auto take_turn = [&](Word own) {
      offer_to_weaken(&engine.core()->lock_, sizeof(detail::Lock));
      while (turn.load(std::memory_order_relaxed) != own) give_way();
      EXPECT_EQ(iallreduce(own, std::plus{}, MPI_COMM_WORLD).get(), own);
      turn.fetch_add(1, std::memory_order_relaxed);
    };
    // Or the process's first use of the type would order the two as well.
    take_turn(0);
    const std::jthread other{take_turn, 2};
    take_turn(1);
  });
}

}  // namespace
}  // namespace hnbc::test
