#pragma once

#include <mpi.h>

#include <atomic>

#include "engine/library/tests_in_poll.hpp"
#include "interpose/service.hpp"

namespace hnbc::interpose {

#if MPICH_NUMVERSION >= 40300000
inline constexpr bool has_async_tasks = true;
#else
inline constexpr bool has_async_tasks = false;
#endif

/// Follows the start of a ticket. Since version 4.3, MPICH can run a task inside its own progress, which
/// reaches the calls that the drop-in cannot keep from blocking. The task ends once nothing is pending, since
/// MPI_Finalize first waits for all tasks, and runs none after that.
inline void poll_inside_library() {
#if MPICH_NUMVERSION >= 40300000
  static std::atomic<bool> without_task{true};
  const auto task = [](MPIX_Async_thing /*thing*/) -> int {
    // Set first, so that the engine's lock orders it against a start: that is seen by the poll, or sees this.
    without_task.store(true, std::memory_order_relaxed);
    detail::in_async_task = true;
    const bool pending = Service::running() != nullptr && Service::running()->core->try_poll().pending;
    detail::in_async_task = false;
    return pending && without_task.exchange(false) ? MPIX_ASYNC_NOPROGRESS : MPIX_ASYNC_DONE;
  };
  if (without_task.load(std::memory_order_relaxed) && without_task.exchange(false))
    PMPIX_Async_start(task, nullptr, MPIX_STREAM_NULL);
#endif
}

}  // namespace hnbc::interpose
