#include "engine/progress/progress_thread.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string>
#include <system_error>

#include "hnbc/error.hpp"

namespace hnbc::detail {
namespace {

using namespace std::chrono_literals;

/// How long the thread goes on polling without work, on a processor of its own and on its rank's.
constexpr auto own_spin = 1000us;
constexpr auto shared_spin = 60us;
constexpr auto longest_nap = 500us;

/// Signals are the program's, so a thread that starts meanwhile inherits none.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    // A fault in an op must still reach the program's handler.
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

std::shared_mutex& engines_mutex() {
  static std::shared_mutex mutex;
  return mutex;
}

thread_local bool on_progress_thread = false;

}  // namespace

std::shared_lock<std::shared_mutex> ProgressThread::read_engines_if_on_one() {
  return on_progress_thread ? std::shared_lock{engines_mutex()} : std::shared_lock<std::shared_mutex>{};
}

std::unique_lock<std::shared_mutex> ProgressThread::change_engines() {
  return std::unique_lock{engines_mutex()};
}

ProgressThread::ProgressThread(const ThreadPlace& place, Poll poll) : place_{place}, poll_{std::move(poll)} {
  try {
    const SignalsBlocked blocked;
    thread_ = std::thread{[this] { run(); }};
  } catch (const std::system_error& error) {
    throw Error{Fault::system, std::string{"the progress thread could not be started: "} + error.what()};
  }
  pthread_setname_np(thread_.native_handle(), "hnbc-progress");
}

void ProgressThread::stop() noexcept {
  if (!thread_.joinable()) return;
  stopping_.store(true);
  wake();
  thread_.join();
}

void ProgressThread::run() noexcept {
  on_progress_thread = true;
  any_started.store(true, std::memory_order_relaxed);
  if (place_.processor) Machine::shared().bind_thread(*place_.processor);
  may_be_polite_ = !place_.spare && sched_getscheduler(0) == SCHED_OTHER;
  prctl(PR_SET_TIMERSLACK, 1000);  // ns; the usual 50 us would be most of a nap
  for (std::optional<Clock::time_point> idle_since;;) {
    // Both are sequentially consistent, so that stop() is either seen here or undoes the reset.
    state_.store(State::awake);
    if (stopping_.load()) return;
    if (attended_.load(std::memory_order_relaxed)) {
      attended_.store(false, std::memory_order_relaxed);
      place_.spare ? std::this_thread::sleep_for(shared_spin) : sleep(Manner::polite, longest_nap);
      idle_since.reset();
      continue;
    }
    const Engine::Polled polled = poll_();
    if (polled.worked) {
      idle_since.reset();
      continue;
    }
    const Clock::time_point now = Clock::now();
    if (!idle_since) idle_since = now;
    rest(polled, now - *idle_since);
    if (state_.load(std::memory_order_relaxed) == State::roused) idle_since.reset();
  }
}

void ProgressThread::rest(const Engine::Polled& polled, Clock::duration idle) noexcept {
  if (polled.pending) {
    if (idle < (place_.spare ? own_spin : shared_spin)) return void(sched_yield());
    return sleep(Manner::prompt, std::min<Clock::duration>(idle / 4, longest_nap));
  }
  // Waking it costs the caller a system call, which a processor of its own can spare a run of collectives.
  if (place_.spare) {
    for (const Clock::time_point end = Clock::now() + own_spin;
         state_.load(std::memory_order_relaxed) == State::awake && Clock::now() < end;)
      sched_yield();
  }
  sleep(Manner::polite, std::nullopt);
}

void ProgressThread::sleep(Manner manner, std::optional<Clock::duration> longest) noexcept {
  // Linux lets a thread that wakes preempt the one that woke it, unless its policy is SCHED_BATCH. On a
  // shared core, the call that starts a collective would then return only when that has ended.
  if (may_be_polite_ && std::exchange(manner_, manner) != manner) {
    const sched_param no_priority{};
    sched_setscheduler(0, manner == Manner::polite ? SCHED_BATCH : SCHED_OTHER, &no_priority);
  }
  State expected = State::awake;
  if (!state_.compare_exchange_strong(expected, State::asleep)) return;
  const timespec timeout{0, std::chrono::nanoseconds{longest.value_or(0ns)}.count()};
  syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, State::asleep, longest ? &timeout : nullptr);
}

void ProgressThread::wake() noexcept {
  if (state_.exchange(State::roused) == State::asleep) syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace hnbc::detail
