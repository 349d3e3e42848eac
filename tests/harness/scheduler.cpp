#include "scheduler.hpp"

#include <cxxabi.h>
#include <ucontext.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <queue>

#include "engine/registry.hpp"
#include "fake_mpi.hpp"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/common_interface_defs.h>
#endif

namespace hnbc::test {
namespace {

using std::chrono::microseconds;
using std::chrono::nanoseconds;

Code running_code = Code::test;

/// The engine's only state that is one per process. Each rank has its own copy, put in place for its turn.
using ProcessState = std::array<std::byte, sizeof(detail::Registry)>;
void* process_state() { return &detail::Registry::instance(); }

/// The exceptions that a thread has in hand, as the C++ ABI lays them out. Each rank has its own too.
struct Exceptions {
  void* caught = nullptr;
  unsigned uncaught = 0;
};
Exceptions& exceptions_in_hand() { return *reinterpret_cast<Exceptions*>(abi::__cxa_get_globals()); }

struct Context {
  ucontext_t registers{};
  const void* stack = nullptr;
  std::size_t stack_bytes = 0;
};

struct Fiber {
  static constexpr std::size_t stack_bytes = 256 << 10;

  std::unique_ptr<std::byte[]> stack{new std::byte[stack_bytes]};
  Context context;
  ProcessState state{};
  unsigned slowness = 1;
  bool ended = false;
};

class Scheduler {
 public:
  Scheduler(const Job& to_run, const std::function<void(int)>& program)
      : job{to_run}, random{job.seed}, program_{program}, fibers_(static_cast<std::size_t>(job.ranks)) {
    for (int each = 0; each < job.ranks; ++each) {
      Fiber& fiber = fibers_[each];
      std::memcpy(fiber.state.data(), process_state(), sizeof(ProcessState));
      fiber.slowness = 1U << random() % 4;
      fiber.context.stack = fiber.stack.get();
      fiber.context.stack_bytes = Fiber::stack_bytes;
      getcontext(&fiber.context.registers);
      fiber.context.registers.uc_stack = {fiber.stack.get(), 0, Fiber::stack_bytes};
      makecontext(&fiber.context.registers, enter, 0);
      turns_.emplace(now + delay(), each);
    }
  }

  void run_all() {
    while (!turns_.empty()) {
      std::tie(now, rank) = turns_.top();
      turns_.pop();
      if (now - last_progress > job.patience) {
        if (job.on_stuck) job.on_stuck();
        abort_job("the ranks are stuck");
      }
      Fiber& fiber = fibers_[rank];
      std::memcpy(process_state(), fiber.state.data(), sizeof(ProcessState));
      jump(own_, fiber.context);
      std::memcpy(fiber.state.data(), process_state(), sizeof(ProcessState));
      if (!fiber.ended && !sleeps_) turns_.emplace(now + fiber.slowness * delay(), rank);
      sleeps_ = false;
    }
    if (!sleepers_.empty()) abort_job("some ranks wait for one that has ended");
  }

  void give_way() {
    const Running between_turns{Code::test};
    const Exceptions own = std::exchange(exceptions_in_hand(), {});
    jump(fibers_[rank].context, own_);
    exceptions_in_hand() = own;
  }

  void gather(const std::function<void()>& meanwhile) {
    const std::uint64_t meeting = arrivals_++ / fibers_.size();
    last_progress = now;
    if (arrivals_ % fibers_.size() == 0) {
      for (const int sleeper : std::exchange(sleepers_, {})) turns_.emplace(now + delay(), sleeper);
    }
    while (arrivals_ / fibers_.size() == meeting) {
      if (meanwhile) meanwhile();
      sleeps_ = !meanwhile;
      if (sleeps_) sleepers_.push_back(rank);
      give_way();
    }
  }

  nanoseconds delay() {
    const std::uint64_t longest = random() % 256 == 0 ? 500'000 : 10'000;
    return nanoseconds{1 + random() % longest};
  }

  static Scheduler* running;

  const Job& job;
  std::mt19937_64 random;
  int rank = 0;
  Instant now{};
  Instant last_progress{};

 private:
  static void enter() {
    Scheduler& self = *running;
#if defined(__SANITIZE_ADDRESS__)
    __sanitizer_finish_switch_fiber(nullptr, &self.own_.stack, &self.own_.stack_bytes);
#endif
    try {
      self.program_(self.rank);
    } catch (const std::exception& error) {
      abort_job("rank " + std::to_string(self.rank) + " threw: " + error.what());
    }
    if (!fake::finalize_rank()) abort_job("a callback failed in MPI_Finalize");
    self.fibers_[self.rank].ended = true;
    self.give_way();
  }

  static void jump(Context& from, Context& to) {
#if defined(__SANITIZE_ADDRESS__)
    void* fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, to.stack, to.stack_bytes);
    // Or the sanitizer would take the whole stack for new at each switch.
    if (from.stack != nullptr) from.registers.uc_stack = {};
#endif
    swapcontext(&from.registers, &to.registers);
#if defined(__SANITIZE_ADDRESS__)
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
#endif
  }

  using Turn = std::pair<Instant, int>;

  const std::function<void(int)>& program_;
  std::vector<Fiber> fibers_;
  Context own_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
  std::uint64_t arrivals_ = 0;
  std::vector<int> sleepers_;
  bool sleeps_ = false;  ///< the rank that has just given way
};

Scheduler* Scheduler::running = nullptr;

}  // namespace

void run(const Job& job, const std::function<void(int rank)>& program) {
  Scheduler scheduler{job, program};
  Scheduler::running = &scheduler;
  fake::begin_job();
  scheduler.run_all();
  fake::end_job();
  Scheduler::running = nullptr;
}

void give_way() { Scheduler::running->give_way(); }

void gather(const std::function<void()>& meanwhile) { Scheduler::running->gather(meanwhile); }

void note_progress() { Scheduler::running->last_progress = current_time(); }

void abort_job(const std::string& reason) {
  std::fprintf(stderr, "TEST_SEED=%s with %d ranks: %s\n", std::to_string(current_job().seed).c_str(),
               current_job().ranks, reason.c_str());
  std::abort();
}

Code current_code() { return running_code; }
Code switch_to(Code code) noexcept { return std::exchange(running_code, code); }

bool in_job() { return Scheduler::running != nullptr; }
const Job& current_job() { return Scheduler::running->job; }
int current_rank() { return Scheduler::running->rank; }
Instant current_time() { return Scheduler::running->now; }
Instant after_a_while() { return current_time() + Scheduler::running->delay(); }
bool by_chance(unsigned one_in) { return Scheduler::running->random() % one_in == 0; }

}  // namespace hnbc::test
