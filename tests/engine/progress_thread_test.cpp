// An engine with a thread of its own. A test here that makes no call to hnbc fails by not ending.

#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

/// The directories in /proc of the progress threads.
std::vector<std::filesystem::path> progress_threads() {
  std::vector<std::filesystem::path> found;
  for (const std::filesystem::path& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
    std::string name;
    if (std::ifstream{task / "comm"} >> name && name == "hnbc-progress") found.push_back(task);
  }
  return found;
}

class OwnThread : public JobTest, public testing::WithParamInterface<Config> {
 protected:
  const std::size_t long_count = GetParam().long_count();
  const Variable progress{"HNBC_PROGRESS", " Thread\r\n"};
  std::optional<Engine> engine = make_engine(GetParam());
};
INSTANTIATE_TEST_SUITE_P(, OwnThread, testing::ValuesIn(configs()), testing::PrintToStringParamName());

TEST_P(OwnThread, EndsCollectivesAndMakesFuturesReadyWithNoCallFromTheProgram) {
  const Comm comm = Comm::dup();
  for (const std::size_t count : {std::size_t{1}, long_count}) {
    Sum sum{count, 0, comm};
    std::future<void> future;
    with_late_rank(last_rank, [&] { future = to_future(sum.start()); });
    EXPECT_EQ(future.wait_for(std::chrono::hours{1}), std::future_status::ready);
    EXPECT_TRUE(sum.right());
  }
}

TEST_P(OwnThread, GoesOnAfterTheProgramHasWaitedForAnotherRequest) {
  Sum sum{long_count};
  Request request;
  if (rank == 0) request = sum.start({.key = 1});
  EXPECT_TRUE(Sum(1).run());
  EXPECT_TRUE(rank == 0 || sum.run({.key = 1}));
  meet();
  request.wait();
  EXPECT_TRUE(sum.right());
}

TEST_P(OwnThread, EachCallbackRunsOnceBesideThreadsThatStartWaitAndPoll) {
  constexpr int steps = 40;
  std::atomic<int> total = 0;
  const auto work = [&](int thread) {
    for (int step = 0; step < steps; ++step) {
      bool called = false;
      Future<int> future = iallreduce(step, max, MPI_COMM_WORLD, {.key = thread});
      future.on_complete([&, step, thread](const std::optional<Error>& /*error*/, int value) {
        called = value == step;
        iallreduce(1, std::plus{}, MPI_COMM_WORLD, {.key = 100 + thread})
            .on_complete([&](const std::optional<Error>& /*error*/, int sum) { total += sum; });
      });
      if (step % 3 == 0) engine->poll();
      future.wait();
      EXPECT_TRUE(called);
    }
  };
  {
    const std::jthread first{work, 0};
    const std::jthread second{work, 1};
  }
  engine.reset();
  EXPECT_EQ(total, 2 * steps * ranks);
}

TEST_P(OwnThread, OtherEnginesMayComeAndGoWhileItsCallbacksStartCollectives) {
  std::atomic<bool> enough = false;
  std::promise<void> ended;
  std::function<void(const std::optional<Error>&)> again = [&](const std::optional<Error>& /*error*/) {
    enough ? ended.set_value() : ibarrier(MPI_COMM_SELF).on_complete(again);
  };
  again(std::nullopt);
  for (int turn = 0; turn < 3; ++turn) {
    const Engine brief{MPI_COMM_SELF};
    EXPECT_EQ(iallreduce(turn, std::plus{}, MPI_COMM_SELF, {.engine = &brief}).get(), turn);
  }
  enough = true;
  ended.get_future().wait();
  engine.reset();
}

TEST_P(OwnThread, OtherEnginesMayComeAndGoWhileACallbackWaitsForTheProgram) {
  std::promise<void> entered;
  std::promise<void> released;
  ibarrier(MPI_COMM_SELF).on_complete([&](const std::optional<Error>& /*error*/) {
    entered.set_value();
    released.get_future().wait();
  });
  entered.get_future().wait();
  {
    const Engine brief{MPI_COMM_SELF};
    EXPECT_EQ(iallreduce(3, std::plus{}, MPI_COMM_SELF, {.engine = &brief}).get(), 3);
  }
  released.set_value();
  engine.reset();
}

using OwnThreads = JobTest;

TEST_F(OwnThreads, OneStartsOnlyIfAskedAndSleepsWhileNothingIsPending) {
  const Variable progress{"HNBC_PROGRESS", "thread"};
  const Engine without{MPI_COMM_WORLD, {.progress = ProgressBy::callers}};
  const auto await_none = [] {
    // A thread leaves /proc a little after it has been joined.
    while (!progress_threads().empty()) sched_yield();
  };
  await_none();
  {
    const Variable otherwise{"HNBC_PROGRESS", "callers"};
    const Engine with{MPI_COMM_WORLD, {.progress = ProgressBy::thread}};
    EXPECT_TRUE(Sum(100'000).run({.engine = &with}));
    ASSERT_EQ(progress_threads().size(), 1);
    const auto statistics = [task = progress_threads().front()] {
      std::string switches;
      std::ifstream status{task / "status"};
      for (std::string line; std::getline(status, line);) {
        if (line.starts_with("State") || line.find("ctxt_switches") != std::string::npos) switches += line;
      }
      return switches;
    };
    // A thread that only napped would never be found asleep twice with no switch in between.
    for (std::string before; before.find("sleeping") == std::string::npos || before != statistics();
         usleep(20'000))
      before = statistics();
  }
  await_none();
}

}  // namespace
}  // namespace hnbc::test
