#pragma once

#include <mpi.h>

#include "hnbc/call.hpp"
#include "hnbc/request.hpp"

namespace hnbc {

/// Starts to fold the `send` buffers of all ranks, item by item, into `receive` on every rank.
/// `op` is a standard functor, min, max, a predefined MPI_Op, a borrowed() one, or any callable.
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
Request iallreduce(Send&& send, Receive&& receive, Op op, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::reduction_call(send, receive, op, comm, options)};
}

/// The same for one value, which is copied: `iallreduce(dot(r, r), std::plus{}, comm).get()`.
template <detail::Value T, class Op>
Future<T> iallreduce(T value, Op op, MPI_Comm comm, const Options& options = {}) {
  detail::Call call = detail::reduction_call(in_place, value, op, comm, options);
  call.owns_value = true;
  return Future<T>{call};
}

/// Prepares an allreduce for start(). All ranks make their persistent requests in the same order.
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
PersistentRequest allreduce_init(Send&& send, Receive&& receive, Op op, MPI_Comm comm,
                                 const Options& options = {}) {
  return PersistentRequest{detail::reduction_call(send, receive, op, comm, options)};
}

}  // namespace hnbc
