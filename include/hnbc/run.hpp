#pragma once

// Starting a user's schedule. It has two forms like any collective: `irun` starts it, and `run_init` prepares
// it for PersistentRequest::start(). The op may be left out if no step folds.

#include <mpi.h>

#include "hnbc/builder.hpp"
#include "hnbc/call.hpp"
#include "hnbc/request.hpp"

namespace hnbc {
namespace detail {

template <class Send, class Receive, class... F>
Call call_of_schedule(const hnbc::Schedule& schedule, MPI_Comm comm, const Options& options, Send& send,
                      Receive& receive, F&... op) {
  Call call = call_of({custom_collective, comm, options}, send, receive, op...);
  call.recipe = &schedule.recipe();
  return call;
}

}  // namespace detail

/// Runs `schedule` with `send` as its input and `receive` as its output. The request keeps the schedule.
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
Request irun(const Schedule& schedule, Send&& send, Receive&& receive, Op op, MPI_Comm comm,
             const Options& options = {}) {
  return Request{detail::call_of_schedule(schedule, comm, options, send, receive, op)};
}
template <SendBuffer Send, ReceiveBuffer Receive>
Request irun(const Schedule& schedule, Send&& send, Receive&& receive, MPI_Comm comm,
             const Options& options = {}) {
  return Request{detail::call_of_schedule(schedule, comm, options, send, receive)};
}

template <SendBuffer Send, ReceiveBuffer Receive, class Op>
PersistentRequest run_init(const Schedule& schedule, Send&& send, Receive&& receive, Op op, MPI_Comm comm,
                           const Options& options = {}) {
  return PersistentRequest{detail::call_of_schedule(schedule, comm, options, send, receive, op)};
}
template <SendBuffer Send, ReceiveBuffer Receive>
PersistentRequest run_init(const Schedule& schedule, Send&& send, Receive&& receive, MPI_Comm comm,
                           const Options& options = {}) {
  return PersistentRequest{detail::call_of_schedule(schedule, comm, options, send, receive)};
}

}  // namespace hnbc
