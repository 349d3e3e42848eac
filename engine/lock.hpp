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
    pthread_t expected = nobody;
    return owner_.compare_exchange_strong(expected, pthread_self(),
                                          std::memory_order_acquire);  // pairs with unlock()
  }

  void lock() {
    if (!try_lock()) wait_for_lock();
  }

  void unlock() noexcept { owner_.store(nobody, std::memory_order_release); }

 private:
  static constexpr pthread_t nobody = 0;
  static constexpr pthread_t the_only_thread = 1;

  [[gnu::cold, gnu::noinline]] void wait_for_lock() {
    if (!threaded() || owner_.load(std::memory_order_relaxed) == pthread_self()) {
      throw Error{Fault::request, "called from inside an op, or by two threads without MPI_THREAD_MULTIPLE"};
    }
    while (!try_lock()) sched_yield();
  }

  std::atomic<pthread_t> owner_{nobody};
  Threads threads_ = Threads::one_at_a_time;
};

}  // namespace hnbc::detail
