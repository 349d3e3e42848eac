#include "engine/core.hpp"

#include <cstdio>

#include "engine/mpi_hook.hpp"
#include "engine/registry.hpp"

namespace hnbc::detail {
namespace {

Cores cores_of(const Topology& topology) { return topology.crowded ? Cores::shared : Cores::own; }

std::unique_ptr<Messages> messages_if_needed(MPI_Comm comm, const Topology& topology,
                                             const Settings& settings) {
  if (topology.node_count() == 1) return nullptr;
  return std::make_unique<Messages>(comm, settings.chunk_bytes, cores_of(topology));
}

}  // namespace

Core::Core(MPI_Comm comm, Lock::Threads threads) : Core{OwnedComm::all_of(comm), threads} {
  communicators.add_founding(comm);
}

Core::Core(OwnedComm&& own, Lock::Threads threads)
    : Core{std::move(own), Settings::agree(own.get()), threads} {}

Core::Core(OwnedComm&& own, Settings&& agreed, Lock::Threads threads)
    : Core{std::move(own), std::move(agreed), survey(own.get(), agreed), threads} {}

Core::Core(OwnedComm&& own, Settings&& agreed, Survey&& found, Lock::Threads threads)
    : comm_{std::move(own)},
      idler_{found.topology.crowded},
      settings{std::move(agreed)},
      topology{std::move(found.topology)},
      cache_share{found.cache_share},
      network{topology.leaders.size(), std::move(found.shared_memory),
              messages_if_needed(comm_->get(), topology, settings)},
      communicators{comm_->get(), topology, mailroom},
      progress{pool, network, mailroom, communicators, cores_of(topology)} {
  lock_.allow(threads);
}

void Core::destroy(Core& core) noexcept { delete &core; }

[[gnu::noinline]] void Core::help_others() {
  if (closed()) return;
  Registry::instance().poll_all(this);
  const KeepCore keep{topology.crowded};
  int found = 0;
  PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm_->get(), &found, MPI_STATUS_IGNORE);
}

Leftovers Core::close() {
  for (;;) {
    bool worked = false;
    {
      const Locked locked{*this};
      if (!progress.pending() && !communicators.shaking_hands()) break;
      progress.give_up_relays();
      worked = progress.poll();
    }
    after_poll(worked, Caller::waiting);
  }
  const Locked locked{*this};
  try {
    if (settings.report && rank_in(comm_->get()) == 0)
      std::fputs(report.text(topology, network.single_copy_refusal()).c_str(), stderr);
  } catch (const std::bad_alloc&) {
    std::fputs("hnbc: no memory left for the report\n", stderr);
  }
  communicators.close();
  Leftovers leftovers{std::move(*comm_), network.close()};
  comm_.reset();
  return leftovers;
}

}  // namespace hnbc::detail
