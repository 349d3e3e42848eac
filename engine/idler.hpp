#pragma once

#include <sched.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace hnbc::detail {

/// What the caller of a poll wants: to get back to its own work, or only the end of a request.
enum class Caller : bool { testing, waiting };

/// What to do after a poll that found no work: spin, then yield, then nap. Where ranks outnumber their
/// cores, the peer that is waited for may need this very core, so yielding starts at once.
///
/// Threads share one without a lock; a lost update only shifts a threshold.
class Idler {
 public:
  explicit Idler(bool yield_at_once) : spins_{yield_at_once ? 0U : 4096U} {}

  void reset() { idle_polls_.store(0, std::memory_order_relaxed); }

  /// Every so often it calls `help_others`, since what is waited for may depend on other traffic.
  template <class Help>
  void idle(Caller caller, Help help_others) {
    const std::uint64_t polls = count(idle_polls_);
    const bool at_interval = polls % help_interval == 0;
    // A caller that keeps finding other work never has a long run of idle polls.
    if (count(all_idle_polls_) % (8 * help_interval) == 0 || at_interval) help_others();
    if (polls <= spins_) return;
    if (caller == Caller::waiting && polls > spins_ + yields) {
      help_others();
      std::this_thread::sleep_for(nap);
    } else if (caller == Caller::waiting || spins_ == 0 || at_interval) {
      sched_yield();
    }
  }

 private:
  static std::uint64_t count(std::atomic<std::uint64_t>& counter) {
    const std::uint64_t next = counter.load(std::memory_order_relaxed) + 1;
    counter.store(next, std::memory_order_relaxed);
    return next;
  }

  static constexpr std::uint64_t help_interval = 128;
  /// Some tens of milliseconds, so that a nap adds well under 1% to the wait.
  static constexpr std::uint64_t yields = 1 << 16;
  static constexpr std::chrono::microseconds nap{20};

  std::uint64_t spins_;
  std::atomic<std::uint64_t> idle_polls_{0};  ///< in a row
  std::atomic<std::uint64_t> all_idle_polls_{0};
};

}  // namespace hnbc::detail
