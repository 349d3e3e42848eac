// The harness with a thread for each rank, for ThreadSanitizer.
//
// Nothing here may order one thread after another where the sanitizer can see it, or that would stand in for
// an ordering that the engine lacks. So meetings are relaxed, and all that happens in a stand-in is hidden.

#include <sched.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "engine/registry.hpp"
#include "fake_mpi.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
using Annotation = void(const char* file, int line);
Annotation AnnotateIgnoreSyncBegin, AnnotateIgnoreSyncEnd, AnnotateIgnoreWritesBegin, AnnotateIgnoreWritesEnd;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace hnbc::test {
namespace {

struct Ranks {
  const Job& job;
  std::vector<detail::Registry> registries;
  std::atomic<std::uint64_t> arrivals{0};
  std::mt19937_64 random{job.seed};  ///< for the stand-ins
};
Ranks* ranks_in_hand = nullptr;

std::mutex stand_ins;
thread_local Code own_code = Code::test;
thread_local int own_rank = 0;

/// Makes a new thread belong to the rank that starts it.
struct Heir final : std::thread::_State {
  explicit Heir(std::thread::_State_ptr of) : work{std::move(of)} {}
  void _M_run() override { own_rank = rank, work->_M_run(); }

  std::thread::_State_ptr work;
  int rank = own_rank;
};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
// clang-format off
extern "C" void __real__ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE(
    std::thread*, std::thread::_State_ptr, void (*)());
STAND_IN(void, _ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE,
         (std::thread* thread, std::thread::_State_ptr work, void (*needed)())) {
  __real__ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE(
      thread, std::make_unique<Heir>(std::move(work)), needed);
}
// clang-format on
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

void run(const Job& job, const std::function<void(int rank)>& program) {
  Ranks ranks{job, std::vector<detail::Registry>(job.ranks)};
  ranks_in_hand = &ranks;
  fake::begin_job();
  std::vector<std::jthread> threads;
  while (std::ssize(threads) < job.ranks) {
    threads.emplace_back([&program, rank = static_cast<int>(threads.size())] {
      own_rank = rank;
      program(rank);
      if (!fake::finalize_rank()) abort_job("a callback failed in MPI_Finalize");
    });
  }
  threads.clear();
  fake::end_job();
  ranks_in_hand = nullptr;
}

Code current_code() { return own_code; }

Code switch_to(Code code) noexcept {
  if (code == Code::stand_in && own_code != Code::stand_in) {
    AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    stand_ins.lock();
  } else if (code != Code::stand_in && own_code == Code::stand_in) {
    stand_ins.unlock();
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
  }
  return std::exchange(own_code, code);
}

void give_way() {
  const Running outside{Code::test};
  sched_yield();
}

void gather(const std::function<void()>& meanwhile) {
  const std::uint64_t ranks = current_job().ranks;
  std::atomic<std::uint64_t>& arrivals = ranks_in_hand->arrivals;
  const std::uint64_t complete = (arrivals.fetch_add(1, std::memory_order_relaxed) / ranks + 1) * ranks;
  for (; arrivals.load(std::memory_order_relaxed) < complete; give_way()) {
    if (meanwhile) meanwhile();
  }
}

// A hang is for the test's time-out to end.
void note_progress() {}

void abort_job(const std::string& reason) {
  std::fprintf(stderr, "%s\n", reason.c_str());
  std::abort();
}

bool in_job() { return ranks_in_hand != nullptr; }
const Job& current_job() { return ranks_in_hand->job; }
int current_rank() { return own_rank; }
Instant current_time() { return std::chrono::steady_clock::now(); }
Instant after_a_while() { return current_time(); }
bool by_chance(unsigned one_in) { return ranks_in_hand->random() % one_in == 0; }

}  // namespace hnbc::test

hnbc::detail::Registry& hnbc::detail::Registry::instance() {
  return test::ranks_in_hand->registries[test::own_rank];
}
