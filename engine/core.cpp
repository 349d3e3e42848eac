#include "engine/core.hpp"

#include <cstdio>

#include "engine/library/mpi_hook.hpp"
#include "engine/registry.hpp"

namespace hnbc::detail {
namespace {

std::unique_ptr<Messages> messages_if_needed(MPI_Comm comm, const Topology& topology,
                                             const Settings& settings) {
  if (topology.node_count() == 1) return nullptr;
  return std::make_unique<Messages>(comm, settings.chunk_bytes, topology.cores);
}

Settings overridden(Settings settings, const EngineOptions& options) {
  if (options.progress != ProgressBy::setting)
    settings.progress_thread = options.progress == ProgressBy::thread;
  return settings;
}

}  // namespace

Core::Core(MPI_Comm comm, OwnedComm&& lent, Lock::Threads threads, const EngineOptions& options)
    : Core{std::move(lent),
           overridden(options.agreed != nullptr ? *options.agreed : Settings::agree(lent.get()), options),
           threads} {
  communicators.add_founding(comm);
  start_thread();
}

Core::Core(OwnedComm&& own, Settings&& agreed, Lock::Threads threads)
    : Core{std::move(own), std::move(agreed), survey(own.get(), agreed), threads} {}

Core::Core(OwnedComm&& own, Settings&& agreed, Survey&& found, Lock::Threads threads)
    : comm_{std::move(own)},
      idler_{found.topology.cores},
      thread_place_{found.thread_place},
      settings{std::move(agreed)},
      topology{std::move(found.topology)},
      cache_share{found.cache_share},
      network{topology.leaders.size(), std::move(found.shared_memory),
              messages_if_needed(comm_->get(), topology, settings)},
      communicators{comm_->get(), topology, mailroom},
      progress{network, mailroom, communicators, settings, topology.cores} {
  lock_.allow(threads);
}

void Core::destroy(Core& core) noexcept { delete &core; }

[[gnu::noinline]] void Core::help_others() {
  if (closed()) return;
  Registry::instance().poll_all(this);
  const KeepCore keep{topology.cores};
  int found = 0;
  PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm_->get(), &found, MPI_STATUS_IGNORE);
}

Engine::Polled Core::try_poll_and_call_back() noexcept {
  if (!lock_.try_lock()) return {.worked = false, .pending = true};
  bool worked = progress.pending() && progress.poll();
  if (callbacks.any()) {
    const Callbacks::Tried tried = callbacks.try_to_run();
    if (!tried.locked) return {.worked = true, .pending = true};
    worked |= tried.ran;
  }
  const Engine::Polled polled{.worked = worked, .pending = progress.pending() || callbacks.any()};
  lock_.unlock();
  return polled;
}

[[gnu::noinline]] bool Core::call_back(ScheduledRequest* awaited) noexcept {
  // A callback may destroy the last handle.
  ++references;
  const bool ran = callbacks.run(awaited);
  --references;
  return ran;
}

void Core::start_thread() {
  if (!settings.progress_thread) return;
  if (!lock_.threaded()) {
    throw Error{
        Fault::setting,
        "a progress thread calls MPI beside the program's threads: initialise MPI with "
        "MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided), or leave out ProgressBy::thread "
        "and HNBC_PROGRESS=thread"};
  }
  const Locked locked{*this};
  thread_ = std::make_unique<ProgressThread>(thread_place_,
                                             [this] { return lock_.give_way(), try_poll_and_call_back(); });
}

[[gnu::noinline]] void Core::hand_back_to_thread() noexcept {
  thread_->set_attended(false);
  if (progress.pending() || callbacks.any()) thread_->rouse();
}

Leftovers Core::close() {
  if (thread_) thread_->stop();
  for (;;) {
    bool worked = false;
    {
      const Locked locked{*this};
      if (!progress.pending() && !callbacks.any() &&
          (!communicators.shaking_hands() || (diagnosis && diagnosis->handshakes_overdue())))
        break;
      progress.give_up_relays();
      worked = progress.poll();
      worked |= call_back(nullptr);
    }
    after_poll(worked, Caller::waiting);
  }
  const Locked locked{*this};
  progress.look_at_late_mail();
  if (diagnosis) diagnosis->close();
  try {
    if (settings.report && rank_in(comm_->get()) == 0)
      std::fputs(report.text(topology, network.single_copy_refusal()).c_str(), stderr);
  } catch (const std::bad_alloc&) {
    std::fputs("hnbc: no memory left for the report\n", stderr);
  }
  progress.devices.close();
  communicators.close();
  Leftovers leftovers{std::move(*comm_), network.close()};
  comm_.reset();
  return leftovers;
}

}  // namespace hnbc::detail
