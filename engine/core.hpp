#pragma once

#include <mpi.h>

#include <optional>

#include "engine/communicators.hpp"
#include "engine/idler.hpp"
#include "engine/leftovers.hpp"
#include "engine/lock.hpp"
#include "engine/mpi_support.hpp"
#include "engine/progress.hpp"
#include "engine/report.hpp"
#include "engine/settings.hpp"
#include "hnbc/engine.hpp"
#include "schedules/plan_cache.hpp"

namespace hnbc::detail {

/// All that one engine owns. It lasts until its Engine and every handle to one of its requests are gone,
/// but needs MPI only until close().
class Core {
 public:
  /// Collective and blocking. The Engine holds the first reference.
  Core(MPI_Comm comm, Lock::Threads threads);

  /// Holds the lock. The last one to let go of a core without references destroys it.
  class Locked {
   public:
    explicit Locked(Core& core) : core_{core} { core_.lock_.lock(); }
    Locked(const Locked&) = delete;
    Locked& operator=(const Locked&) = delete;
    ~Locked() {
      const bool unused = core_.references == 0;
      core_.lock_.unlock();
      if (unused) [[unlikely]]
        destroy(core_);
    }

   private:
    Core& core_;
  };

  /// Polls unless another thread, or this one further up its stack, is doing so.
  Engine::Polled try_poll() noexcept {
    if (!lock_.try_lock()) return {.worked = false, .pending = true};
    Engine::Polled polled{.worked = false, .pending = progress.pending()};
    if (polled.pending) polled = {.worked = progress.poll(), .pending = progress.pending()};
    lock_.unlock();
    return polled;
  }

  /// Called without the lock after a poll.
  void after_poll(bool worked, Caller caller) {
    if (worked) return idler_.reset();
    idler_.idle(caller, [this] { help_others(); });
  }

  /// Called under the lock when a test or a wait has found its request ended.
  void after_end() {
    idler_.ended([this] { help_others(); });
  }
  void stay_attentive() { idler_.stay_attentive(); }

  /// Finishes what is pending, prints the report, and lets go of MPI. It waits for nothing else.
  [[nodiscard]] Leftovers close();
  [[nodiscard]] bool closed() const { return !comm_; }

  /// A communicator on which errors are returned.
  [[nodiscard]] MPI_Comm quiet_comm() const { return comm_->get(); }

 private:
  Core(OwnedComm&& own, Lock::Threads threads);
  Core(OwnedComm&& own, Settings&& agreed, Lock::Threads threads);
  Core(OwnedComm&& own, Settings&& agreed, Survey&& found, Lock::Threads threads);

  [[gnu::cold, gnu::noinline]] static void destroy(Core& core) noexcept;
  void help_others();

  std::optional<OwnedComm> comm_;
  Lock lock_;
  Idler idler_;

 public:
  Settings settings;  ///< only `hnbc tune` changes them
  const Topology topology;
  const std::size_t cache_share;

  // The lock guards the rest.
  std::size_t references = 1;
  Pool pool;
  Network network;
  Mailroom mailroom{pool};
  PlanCache plans;
  const PlanPtr no_plan{new Plan};       ///< for a rank that takes no part
  std::vector<BlockShape> block_shapes;  ///< those of the call in hand
  Communicators communicators;
  Progress progress;
  Report report;
};

}  // namespace hnbc::detail
