#pragma once

#include "engine/core.hpp"
#include "engine/errors.hpp"
#include "engine/progress/heap_loans.hpp"
#include "engine/registry.hpp"
#include "hnbc/call.hpp"

namespace hnbc::detail {

/// A call that has been checked and planned. It is ready to be launched, any number of times.
struct Operation {
  /// Throws Error, naming the argument at fault. Nothing has been sent by then.
  Operation(Core& core, Communicator& communicator, const Call& call);

  Holdings holdings;
  Operands operands;
  const CachedProgram* cached;  ///< the communicator's, until its next call
  bool borrows;                 ///< a buffer that its holdings do not keep
};

/// Holds on to whichever of the buffers are owned(). Throws std::bad_alloc.
void keep_owned(const Memory& send, const Memory& receive, Holdings& holdings);

/// Checks the addresses of a start's buffers, and enters them in `operands`.
void locate(const CachedProgram& cached, const Memory& send, const Memory& receive, Operands& operands);

[[noreturn, gnu::cold, gnu::noinline]] void refuse_communicator(const Call& call);

/// Runs `action(core, communicator)` under the lock of the engine that serves the call.
template <class Action>
void with_engine_for(const Call& call, Action action) {
  Core* const chosen = call.options.engine == nullptr ? nullptr : call.options.engine->core();
  const auto reading = ProgressThread::read_engines();
  try {
    for (Core* core : Registry::instance().cores()) {
      if (call.comm == MPI_COMM_NULL || (call.options.engine != nullptr && core != chosen)) continue;
      const Core::Locked locked{*core};
      // A callback may find one that another thread has closed, and has yet to take off the list.
      if (core->closed()) [[unlikely]]
        continue;
      if (Communicator* communicator = core->communicators.find(call.comm))
        return action(*core, *communicator);
    }
    refuse_communicator(call);
  } catch (const std::bad_alloc&) {
    throw current_error();
  }
}

/// Readies a request for its launch in a process that may have loaded CUDA. If it throws, nothing has been
/// sent.
[[gnu::cold, gnu::noinline]] void meet_devices(Core& core, ScheduledRequest& request, Form form,
                                               Stream stream);

/// Makes a request and launches it under the next serial of `serials`, with a reference to the core.
/// If it throws, the serial is not used up.
template <class Counter>
ScheduledRequest& launch(Core& core, Communicator& communicator, Counter& serials, Program& program,
                         const Operands& operands, Holdings&& holdings, const Form& form,
                         const Stream& stream) {
  ScheduledRequest& request =
      ScheduledRequest::create(communicator, serials.next(), program, operands, std::move(holdings));
  try {
    core.communicators.introduce(communicator, core.pool, core.network);
    if (core.progress.devices.may_matter()) [[unlikely]] {
      meet_devices(core, request, form, stream);
    } else if (core.diagnosis) [[unlikely]] {
      core.diagnosis->observe(request, form);
    }
  } catch (...) {
    ScheduledRequest::destroy(request);
    throw;
  }
  serials.advance();
  if (program.may_lend && lends_buffers(request)) [[unlikely]]
    find_loans(request);
  core.progress.launch(request);
  Registry::instance().note_launch();
  core.rouse_thread();
  if (core.settings.report) [[unlikely]]
    core.report.count(program, communicator, core.topology);
  ++core.references;
  return request;
}

}  // namespace hnbc::detail
