#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <utility>

#include "engine/topology/cores.hpp"

namespace hnbc::detail {

/// What the caller of a poll wants: to get back to its own work, or only the end of a request.
enum class Caller : bool { testing, waiting };

/// What to do after a poll that found no work: spin, then yield, then nap. Where ranks outnumber their
/// cores, the peer that is waited for may need this very core, so yielding starts at once.
///
/// Threads share one without a lock; a lost update only shifts a threshold.
class Idler {
 public:
  explicit Idler(Cores cores) : spins_{cores == Cores::shared ? 0 : own_core_spins} {}

  void reset() { idle_polls_.store(0, std::memory_order_relaxed); }

  /// For a program that counts on MPI answering at once while it waits, as the target of one-sided calls
  /// does. It then never naps, and yields rarely if it has a core of its own.
  void stay_attentive() { attentive_ = true; }

  /// After a request has ended. The last rank to arrive is never idle, and must advance its other traffic
  /// too: after every request if they are far apart, and rarely if they are not.
  template <class Help>
  void ended(Help help_others) {
    reset();
    if (--ends_until_help_ == 0) [[unlikely]]
      help_after_end(help_others);
  }

  /// Every so often it calls `help_others`, since what is waited for may depend on other traffic.
  template <class Help>
  void idle(Caller caller, Help help_others) {
    const std::uint64_t polls = count(idle_polls_);
    // A caller that keeps finding other work never has a long run of idle polls.
    if (count(all_idle_polls_) % (8 * help_interval) == 0 || polls % help_interval == 0) help_others();
    if (polls <= spins_) return;
    if (caller == Caller::waiting && polls > spins_ + (spins_ == 0 ? help_interval : 0)) help_others();
    if (caller == Caller::waiting && !attentive_ && polls > spins_ + yields) {
      std::this_thread::sleep_for(nap);
    } else if ((caller == Caller::waiting && !attentive_) || spins_ == 0 || polls % own_core_spins == 1) {
      sched_yield();
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  template <class Help>
  [[gnu::noinline]] void help_after_end(Help help_others) {
    help_others();
    const Clock::time_point now = Clock::now();
    const bool far_apart = now - std::exchange(last_help_, now) > help_period;
    ends_until_help_ = ends_per_help_ = far_apart ? 1 : std::min(2 * ends_per_help_, most_ends_per_help);
  }

  static std::uint64_t count(std::atomic<std::uint64_t>& counter) {
    const std::uint64_t next = counter.load(std::memory_order_relaxed) + 1;
    counter.store(next, std::memory_order_relaxed);
    return next;
  }

  static constexpr std::uint64_t own_core_spins = 4096;
  static constexpr std::uint64_t help_interval = 128;
  /// Some tens of milliseconds, so that a nap adds well under 1% to the wait.
  static constexpr std::uint64_t yields = 1 << 16;
  static constexpr std::chrono::microseconds nap{20};
  static constexpr std::chrono::microseconds help_period{1000};
  static constexpr std::uint32_t most_ends_per_help = 64;

  bool attentive_ = false;
  // The engine's lock guards these three.
  std::uint32_t ends_until_help_ = 1;
  std::uint32_t ends_per_help_ = 1;
  Clock::time_point last_help_;
  std::uint64_t spins_;
  std::atomic<std::uint64_t> idle_polls_{0};  ///< in a row
  std::atomic<std::uint64_t> all_idle_polls_{0};
};

}  // namespace hnbc::detail
