// Real processes, and what the system may do to them or deny them.

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "support/engine_fixture.hpp"
#include "support/process.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

using namespace std::chrono_literals;

class Surroundings : public JobTest {
 protected:
  /// All collectives short and long, and then one that each rank in turn tries to finish alone.
  void expect_right_results(Engine& engine) const {
    const Venue ring = Venue::world().as_ring();
    for (const std::size_t items : {5, 20'000}) expect_all_right(ring, {.collective = {}, .items = items});
    for (int present = 0; present < ranks; ++present) {
      Trial trial{{.collective = Collective::alltoall, .items = 1 << 18}, ring};
      trial.start();
      meet();
      for (int polls = 0; rank == present && polls < 100; ++polls)
        engine.poll(), std::this_thread::sleep_for(50us);
      meet();
      EXPECT_TRUE(trial.finish());
    }
  }

  /// Rank 0's report on an engine that has given right results. `once_made` comes before those.
  std::string report_after(const std::function<void()>& once_made = [] {}) const {
    const Variable report{"HNBC_REPORT", "1"};
    std::optional<Engine> engine{std::in_place, MPI_COMM_WORLD};
    once_made();
    expect_right_results(*engine);
    return stderr_of([&] { engine.reset(); });
  }

  void expect_on_first_rank(const std::string& report, const std::string& words) const {
    EXPECT_TRUE(mentions(report, rank == 0 ? words : ""));
  }

  [[nodiscard]] std::vector<int> process_ids() const {
    const int own = getpid();
    std::vector<int> all(ranks);
    MPI_Allgather(&own, 1, MPI_INT, all.data(), 1, MPI_INT, MPI_COMM_WORLD);
    return all;
  }
};

/// What a program may have in static variables.
struct Statics {
  explicit Statics(Engine made) : engine{std::move(made)} {}

  Engine engine;
  Sum first{1 << 19, 1};
  Sum second{1000, 2};
  Sum third{1000, 3};
  PersistentRequest persistent = second.init();
  Request request{};
  Future<int> future{};
};

/// Runs `child` in a new process, which must then exit normally and silently.
void expect_quiet_exit(const std::function<void()>& child) {
  int status = -1;
  const std::string printed = stderr_of([&] {
    std::fflush(nullptr);
    const pid_t forked = fork();
    if (forked != 0) return void(waitpid(forked, &status, 0));
    alarm(60);
    child();
    std::exit(0);
  });
  EXPECT_EQ(status, 0);
  EXPECT_EQ(printed, "");
}

TEST_F(Surroundings, AForkedChildThatRunsStaticDestructorsLeavesPendingCollectivesAlone) {
  static std::optional<Statics> statics;
  for (const std::string& nodes : layouts()) {
    for (const char* progress : {"callers", "thread"}) {
#if defined(__SANITIZE_ADDRESS__)
      // The sanitizer's heap stays locked in the child if another thread was in it.
      if (progress == std::string{"thread"}) continue;
#endif
      const Variable progress_by{"HNBC_PROGRESS", progress};
      statics.emplace(make_engine({nodes}));
      const auto start = [] {
        statics->request = statics->first.start();
        statics->persistent.start();
        statics->future = iallreduce(1, std::plus{}, MPI_COMM_WORLD);
      };
      // What the others have sent is there for the child to take. With one rank missing, nothing has ended.
      if (rank != last_rank) start();
      meet();
      if (rank == 0) {
        expect_quiet_exit([] {});
        expect_quiet_exit([] {
          if (!fails(Fault::request, "forked", [] { statics->request.wait(); }) ||
              !fails(Fault::request, "forked", [] { (void)statics->third.start(); }) ||
              statics->engine.poll().worked)
            _exit(1);
        });
      }
      meet();
      if (rank == last_rank) start(), expect_quiet_exit([] {});
      statics->request.wait();
      statics->persistent.wait();
      EXPECT_EQ(statics->future.get(), ranks);
      EXPECT_TRUE(statics->first.right() && statics->second.right() && statics->third.run());
      statics.reset();
    }
  }
}

bool is_stopped(int process) {
  std::string status;
  std::getline(std::ifstream{"/proc/" + std::to_string(process) + "/stat"}, status);
  return status.at(status.rfind(')') + 2) == 'T';
}

TEST_F(Surroundings, ARankMayBeStoppedAndContinuedAtAnyPoint) {
  const int other = process_ids().back();
  for (const std::string& nodes : {shared_memory, mpi_messages}) {
    Engine engine = make_engine({nodes});
    std::atomic<int> stops{0};
    std::jthread shell;
    // For longer than every patience of the engine.
    if (rank == 0) {
      shell = std::jthread{[&](const std::stop_token& enough) {
        for (; !enough.stop_requested(); ++stops) {
          for (kill(other, SIGSTOP); !is_stopped(other);) std::this_thread::sleep_for(50us);
          std::this_thread::sleep_for(3ms);
          kill(other, SIGCONT);
          std::this_thread::sleep_for(2ms);
        }
      }};
    }
    while (!on_all_ranks(rank != 0 || stops >= 20)) expect_right_results(engine);
    shell = {};
    meet();
  }
}

/// For as long as it lives this process is like a set-uid program of a user without privileges.
class NotDumpable {
 public:
  NotDumpable() {
    syscall(SYS_capget, &header_, before_.data());
    auto without = before_;
    without[0].effective &= ~(1U << CAP_SYS_PTRACE);
    syscall(SYS_capset, &header_, without.data());
    prctl(PR_SET_DUMPABLE, 0);
    meet();
  }
  NotDumpable(const NotDumpable&) = delete;
  NotDumpable& operator=(const NotDumpable&) = delete;
  ~NotDumpable() {
    EXPECT_EQ(prctl(PR_GET_DUMPABLE), 0);
    prctl(PR_SET_DUMPABLE, 1);
    syscall(SYS_capset, &header_, before_.data());
  }

 private:
  __user_cap_header_struct header_{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> before_{};
};

TEST_F(Surroundings, RanksThatAreNotDumpableUseMessages) {
  const NotDumpable hidden;
  expect_on_first_rank(report_after(), "could not share memory: Permission denied");
}

TEST_F(Surroundings, RanksThatStopBeingDumpableDoWithoutSingleCopy) {
  std::optional<NotDumpable> hidden;
  const std::string report = report_after([&] { hidden.emplace(); });
  expect_on_first_rank(report, "transport: shared memory");
  expect_on_first_rank(report, "single copy was refused: Operation not permitted");
}

// The script `confine` starts these.
using Confined = Surroundings;

TEST_F(Confined, RanksInSeparatePidNamespacesUseMessages) {
  // So each finds its own arena, or nothing, where it looks for the others'.
  ASSERT_EQ(process_ids(), std::vector<int>(ranks, getpid()));
  const std::string report = report_after([] { EXPECT_EQ(arena_count(), 0); });
  expect_on_first_rank(report, "could not share memory");
}

TEST_F(Confined, ASmallDevShmIsNotEvenTouched) {
  struct statvfs room {};
  ASSERT_EQ(statvfs("/dev/shm", &room), 0);
  ASSERT_EQ(room.f_blocks * room.f_frsize, 1 << 20);
  const std::string report = report_after([&] { EXPECT_EQ(arena_count(), ranks); });
  expect_on_first_rank(report, "transport: shared memory");
  EXPECT_TRUE(std::filesystem::is_empty("/dev/shm"));
}

}  // namespace
}  // namespace hnbc::test
