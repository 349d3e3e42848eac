#pragma once

#include <pthread.h>
#include <sched.h>

#include <atomic>

#include "hnbc/error.hpp"

namespace hnbc::detail {

/// Keeps other threads out, where MPI allows any, and always notices re-entry from the same thread:
/// MPI runs hnbc's hook inside the MPI calls that hnbc itself makes.
class Lock {
 public:
  enum class Threads : bool { one_at_a_time, many };

  void allow(Threads threads) { threads_ = threads; }
  [[nodiscard]] bool threaded() const { return threads_ == Threads::many; }

  [[nodiscard]] bool try_lock() noexcept {
    if (owner_.load(std::memory_order_relaxed) != nobody) return false;
    if (!threaded()) return owner_.store(the_only_thread, std::memory_order_relaxed), true;
    return take();
  }

  /// Whether another thread waits for it.
  [[nodiscard]] bool wanted() const noexcept { return waiting_.load(std::memory_order_relaxed) != 0; }

  /// For a thread that polls in a loop and has just let go of it, since that would starve the others.
  void give_way() const noexcept {
    if (wanted()) [[unlikely]]
      sched_yield();
  }

  void lock() {
    if (!try_lock()) wait_for_lock();
  }

  /// For a thread that has just let go of it.
  void lock_again() noexcept {
    if (!try_lock()) queue_for_lock();
  }

  void unlock() noexcept { owner_.store(nobody, std::memory_order_release); }

  /// Keeps all threads out for good.
  void bar() noexcept { owner_.store(the_parent, std::memory_order_relaxed); }
  [[nodiscard]] bool barred() const noexcept { return owner_.load(std::memory_order_relaxed) == the_parent; }

 private:
  static constexpr pthread_t nobody = 0;
  static constexpr pthread_t the_only_thread = 1;
  static constexpr pthread_t the_parent = 2;

  [[gnu::cold, gnu::noinline]] void wait_for_lock() {
    if (barred()) throw Error{Fault::request, "called in a forked child, but the engine is its parent's"};
    if (!threaded() || owner_.load(std::memory_order_relaxed) == pthread_self()) {
      throw Error{Fault::request, "called from inside an op, or by two threads without MPI_THREAD_MULTIPLE"};
    }
    queue_for_lock();
  }

  [[gnu::cold, gnu::noinline]] void queue_for_lock() noexcept {
    waiting_.fetch_add(1, std::memory_order_relaxed);
    while (owner_.load(std::memory_order_relaxed) != nobody || !take()) sched_yield();
    waiting_.fetch_sub(1, std::memory_order_relaxed);
  }

  bool take() noexcept {
    pthread_t expected = nobody;
    return owner_.compare_exchange_strong(expected, pthread_self(),
                                          std::memory_order_acquire);  // pairs with unlock()
  }

  std::atomic<pthread_t> owner_{nobody};
  std::atomic<int> waiting_{0};
  Threads threads_ = Threads::one_at_a_time;
};

}  // namespace hnbc::detail
