#pragma once

#include <mpi.h>

#include <optional>

#include "engine/communicators/communicators.hpp"
#include "engine/diagnosis/diagnosis.hpp"
#include "engine/leftovers.hpp"
#include "engine/library/mpi_support.hpp"
#include "engine/lock.hpp"
#include "engine/progress/callbacks.hpp"
#include "engine/progress/idler.hpp"
#include "engine/progress/progress.hpp"
#include "engine/progress/progress_thread.hpp"
#include "engine/report.hpp"
#include "engine/settings/settings.hpp"
#include "hnbc/engine.hpp"
#include "schedules/plan_cache.hpp"

namespace hnbc::detail {

/// All that one engine owns. It lasts until its Engine and every handle to one of its requests are gone,
/// but needs MPI only until close().
class Core {
 public:
  /// For inside together(), on the engine's own communicator. That is only lent until all ranks have their
  /// cores. The Engine holds the first reference.
  Core(MPI_Comm comm, OwnedComm&& lent, Lock::Threads threads, const EngineOptions& options);
  ~Core() { thread_.reset(); }
  void adopt(OwnedComm own) noexcept { comm_ = std::move(own); }

  /// In the child of a fork, whose copy shares rings and sockets with the parent's. It refuses all use from
  /// then on.
  void disown() noexcept { lock_.bar(); }
  [[nodiscard]] bool disowned() const noexcept { return lock_.barred(); }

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

  /// The same for a caller that may run callbacks, which nothing inside a call to MPI may.
  Engine::Polled try_poll_and_call_back() noexcept;
  /// Under the lock, which it lets go of meanwhile. It answers whether it has run any.
  bool call_back(ScheduledRequest* awaited) noexcept;
  [[nodiscard]] bool lock_is_wanted() const { return lock_.wanted(); }

  [[nodiscard]] bool has_thread() const { return thread_ != nullptr; }
  /// Under the lock, when there is new work.
  void rouse_thread() noexcept {
    if (thread_) [[unlikely]]
      thread_->rouse();
  }

  /// Called without the lock after a poll.
  void after_poll(bool worked, Caller caller) {
    if (thread_ && caller == Caller::waiting) [[unlikely]]
      thread_->set_attended(true);
    lock_.give_way();
    if (worked) return idler_.reset();
    idler_.idle(caller, [this] { help_others(); });
  }

  /// Called under the lock when a test or a wait has found its request ended.
  void after_end() {
    if (thread_) [[unlikely]]
      hand_back_to_thread();
    idler_.ended([this] { help_others(); });
  }
  void stay_attentive() { idler_.stay_attentive(); }

  /// Finishes what is pending, prints the report, and lets go of MPI. It waits for nothing else.
  [[nodiscard]] Leftovers close();
  [[nodiscard]] bool closed() const { return !comm_; }

  /// A communicator on which errors are returned.
  [[nodiscard]] MPI_Comm quiet_comm() const { return comm_->get(); }

 private:
  Core(OwnedComm&& own, Settings&& agreed, Lock::Threads threads);
  Core(OwnedComm&& own, Settings&& agreed, Survey&& found, Lock::Threads threads);

  [[gnu::cold, gnu::noinline]] static void destroy(Core& core) noexcept;
  /// If the settings ask for one. Throws Error.
  void start_thread();
  void help_others();
  void hand_back_to_thread() noexcept;

  std::optional<OwnedComm> comm_;
  Lock lock_;
  Idler idler_;
  std::unique_ptr<ProgressThread> thread_;
  ThreadPlace thread_place_;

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
  Callbacks callbacks{lock_, progress.due};
  Report report;
  /// Null unless a setting asks for it.
  const std::unique_ptr<Diagnosis> diagnosis =
      Diagnosis::if_wanted(comm_->get(), settings, topology, progress);
};

}  // namespace hnbc::detail
