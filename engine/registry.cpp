#include "engine/registry.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <mutex>

#include "engine/errors.hpp"
#include "engine/library/mpi_hook.hpp"
#include "engine/library/together.hpp"
#include "operands/in_finalize.hpp"

namespace hnbc::detail {
namespace {

/// Programs that test in a tight loop feel each nanosecond of this.
int poll_from_mpi() {
  if (!Registry::instance().may_have_work()) [[likely]]
    return 0;
  return mpi_must_not_yield || Registry::instance().poll_all() ? 1 : 0;
}

void refuse_in_callback(const char* done) {
  if (Callbacks::running()) refuse(Fault::request, "inside a callback, an Engine cannot be ", done);
}

void require_mpi() {
  int initialized = 0;
  int finalized = 0;
  PMPI_Initialized(&initialized);
  PMPI_Finalized(&finalized);
  if (initialized == 0 || finalized != 0) {
    throw Error{Fault::no_engine, "an Engine can only be made between MPI_Init and MPI_Finalize"};
  }
}

}  // namespace

constinit Registry Registry::only;

Lock::Threads threads_allowed() {
  require_mpi();
  int level = MPI_THREAD_SINGLE;
  check_mpi(PMPI_Query_thread(&level), "MPI_Query_thread");
  return level == MPI_THREAD_MULTIPLE ? Lock::Threads::many : Lock::Threads::one_at_a_time;
}

template <class Change>
void Registry::change_cores(Change change) {
  const auto changing = ProgressThread::change_engines();
  const std::scoped_lock locked{lock_};
  change();
}

Core& Registry::open(MPI_Comm comm, const EngineOptions& options) {
  refuse_in_callback("made");
  require_mpi();
  if (comm == MPI_COMM_NULL) throw Error{Fault::communicator, "an Engine cannot be made on MPI_COMM_NULL"};

  OwnedComm own = OwnedComm::all_of(comm);
  std::unique_ptr<Core> core;
  together(own.get(), [&] {
    const Lock::Threads threads = threads_allowed();
    if (cores_ == nullptr) attach_to_mpi(threads);
    drain_leftovers();
    // Once all ranks have a core, neither listing nor closing it may fail for lack of memory.
    leftovers_->reserve(leftovers_->size() + cores_->size() + 1);
    change_cores([&] { cores_->reserve(cores_->size() + 1); });
    core = std::make_unique<Core>(comm, own.lend(), threads, options);
  });
  core->adopt(std::move(own));
  change_cores([&] { cores_->push_back(core.get()); });
  return *core.release();
}

void Registry::close(Core& core) {
  if (core.closed()) return;
  refuse_in_callback("destroyed; this one stays open until MPI_Finalize");
  leftovers_->push_back(core.close());
  change_cores([&] { std::erase(*cores_, &core); });
  drain_leftovers();
}

bool Registry::poll_all(const Core* except) noexcept {
  if (!may_have_work() || !lock_.try_lock()) return false;
  maybe_pending_.store(false, std::memory_order_relaxed);
  bool worked = false;
  for (Core* core : cores()) {
    const Engine::Polled polled =
        core == except ? Engine::Polled{.worked = false, .pending = true} : core->try_poll();
    worked |= polled.worked;
    if (polled.pending) maybe_pending_.store(true, std::memory_order_relaxed);
  }
  lock_.unlock();
  return worked;
}

void Registry::poll_or_idle(Caller caller) noexcept {
  const bool worked = poll_all();
  const auto reading = ProgressThread::read_engines();
  if (!cores().empty()) cores().front()->after_poll(worked, caller);
}

void Registry::attach_to_mpi(Lock::Threads threads) {
  auto leftovers = std::make_unique<std::vector<Leftovers>>();
  auto cores = std::make_unique<std::vector<Core*>>();
  lock_.allow(threads);
  static std::once_flag once;
  std::call_once(once, [] { pthread_atfork(nullptr, nullptr, on_fork); });
  call_in_finalize(on_finalize);
  leftovers_ = leftovers.release();
  cores_ = cores.release();
  add_mpi_hook(poll_from_mpi);
}

void Registry::drain_leftovers() noexcept {
  std::erase_if(*leftovers_, [](Leftovers& leftovers) { return leftovers.drain(); });
}

void Registry::on_fork() noexcept {
  for (Core* core : instance().cores()) core->disown();
}

int Registry::on_finalize(MPI_Comm /*comm*/, int /*key*/, void* /*attribute*/, void* /*state*/) {
  Registry& self = instance();
  try {
    while (!self.cores().empty()) self.close(*self.cores().front());
    remove_mpi_hook(poll_from_mpi);
    for (; !std::ranges::all_of(*self.leftovers_, &Leftovers::lasting_error); sched_yield())
      self.drain_leftovers();
    // MPI may still write to their memory, so they stay.
    if (!self.leftovers_->empty()) throw Error{*self.leftovers_->front().lasting_error()};
  } catch (...) {
    std::fprintf(stderr, "%s\n", current_error().what());
    return MPI_ERR_OTHER;
  }
  delete std::exchange(self.leftovers_, nullptr);
  delete std::exchange(self.cores_, nullptr);
  return MPI_SUCCESS;
}

}  // namespace hnbc::detail
