#pragma once

#include <mpi.h>

#include <atomic>
#include <span>
#include <vector>

#include "engine/core.hpp"

namespace hnbc::detail {

/// Throws Error outside MPI_Init and MPI_Finalize.
[[nodiscard]] Lock::Threads threads_allowed();

/// The open engines of this process, oldest first. It advances them from inside MPI where the library
/// has a hook for that, and closes them when MPI finalizes.
class Registry {
 public:
#if defined(HNBC_REGISTRY_PER_RANK)
  /// A test whose ranks are threads defines it.
  [[nodiscard]] static Registry& instance();
#else
  [[nodiscard]] static Registry& instance() { return only; }
#endif

  /// Collective and blocking.
  [[nodiscard]] Core& open(MPI_Comm comm, const EngineOptions& options);
  /// Does nothing if the core is closed.
  void close(Core& core);

  /// It changes only while no other thread of the program's is in a call to hnbc; see
  /// ProgressThread::read_engines().
  [[nodiscard]] std::span<Core* const> cores() const {
    return cores_ == nullptr ? std::span<Core* const>{} : *cores_;
  }

  /// Under the lock of the engine that launches a request.
  void note_launch() noexcept { maybe_pending_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool may_have_work() const noexcept { return maybe_pending_.load(std::memory_order_relaxed); }

  /// Polls each engine once, unless that is being done already. It answers whether there was work.
  bool poll_all(const Core* except = nullptr) noexcept;

  /// The same for a caller that MPI runs in a loop of its own, and that has no other chance to idle.
  void poll_or_idle(Caller caller) noexcept;

 private:
  static Registry only;

  static int on_finalize(MPI_Comm comm, int key, void* attribute, void* state);
  static void on_fork() noexcept;  ///< in the child
  void attach_to_mpi(Lock::Threads threads);
  void drain_leftovers() noexcept;
  template <class Change>
  void change_cores(Change change);

  /// Keeps the hook, which runs in any thread's MPI calls, off the list while it changes.
  Lock lock_;
  /// Spares MPI's calls the locks while nothing is pending. It is cleared before the engines are asked, so
  /// their locks order that against note_launch().
  std::atomic<bool> maybe_pending_{false};
  // These live from the first engine to MPI_Finalize, so that no static destructor can take them from
  // under an Engine that is itself static.
  std::vector<Core*>* cores_ = nullptr;
  std::vector<Leftovers>* leftovers_ = nullptr;  ///< with room for those of every open engine
};

}  // namespace hnbc::detail
