#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <thread>

#include "engine/topology/machine.hpp"
#include "hnbc/engine.hpp"

namespace hnbc::detail {

/// A thread that polls an engine while anything is pending, and sleeps otherwise.
class ProgressThread {
 public:
  using Poll = std::function<Engine::Polled()>;

  /// Throws Error.
  ProgressThread(const ThreadPlace& place, Poll poll);
  ProgressThread(const ProgressThread&) = delete;
  ProgressThread& operator=(const ProgressThread&) = delete;
  ~ProgressThread() { stop(); }

  /// Returns once the thread has ended.
  void stop() noexcept;

  /// Under the engine's lock, when there is new work.
  void rouse() noexcept {
    if (state_.load(std::memory_order_relaxed) != State::roused) wake();
  }
  /// Says whether some other thread is waiting for a request, and so polls anyway.
  void set_attended(bool attended) noexcept { attended_.store(attended, std::memory_order_relaxed); }

  /// The list of engines changes while the program's threads are elsewhere, but callbacks on such threads may
  /// start collectives at any time. So those hold the first of these to read it, and a change holds the
  /// second.
  [[nodiscard]] static std::shared_lock<std::shared_mutex> read_engines() {
    if (!any_started.load(std::memory_order_relaxed)) [[likely]]
      return {};
    return read_engines_if_on_one();
  }
  [[nodiscard]] static std::unique_lock<std::shared_mutex> change_engines();

 private:
  using Clock = std::chrono::steady_clock;
  enum class State : std::uint32_t { awake, roused, asleep };
  /// Whether the thread takes its core from another one as soon as it wakes.
  enum class Manner : bool { polite, prompt };

  static std::shared_lock<std::shared_mutex> read_engines_if_on_one();
  /// Only such a thread's own view of this matters.
  static inline std::atomic<bool> any_started{false};

  void run() noexcept;
  void rest(const Engine::Polled& polled, Clock::duration idle) noexcept;
  void sleep(Manner manner, std::optional<Clock::duration> longest) noexcept;
  void wake() noexcept;

  const ThreadPlace place_;
  const Poll poll_;
  /// A futex. The thread resets it before it polls, so the engine's lock orders that against rouse().
  std::atomic<State> state_{State::awake};
  std::atomic<bool> attended_{false};
  std::atomic<bool> stopping_{false};
  bool may_be_polite_ = false;
  Manner manner_ = Manner::prompt;
  std::thread thread_;
};

}  // namespace hnbc::detail
