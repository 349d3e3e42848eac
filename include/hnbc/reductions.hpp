#pragma once

// The collectives that fold. `op` is a standard functor, min, max, average, a predefined MPI_Op, a
// borrowed() one, or any callable.
// Each collective `x` has two forms: `ix` starts it, and `x_init` prepares it for PersistentRequest::start().

#include <mpi.h>

#include "hnbc/call.hpp"
#include "hnbc/request.hpp"

namespace hnbc {

/// Folds the `send` buffers of all ranks, item by item, into `receive` on every rank.
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
Request iallreduce(Send&& send, Receive&& receive, Op op, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::allreduce, comm, options}, send, receive, op)};
}
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
PersistentRequest allreduce_init(Send&& send, Receive&& receive, Op op, MPI_Comm comm,
                                 const Options& options = {}) {
  return PersistentRequest{
      detail::call_of({detail::Collective::allreduce, comm, options}, send, receive, op)};
}

/// The same for one value, which is copied: `iallreduce(dot(r, r), std::plus{}, comm).get()`.
template <detail::Value T, class Op>
Future<T> iallreduce(T value, Op op, MPI_Comm comm, const Options& options = {}) {
  T result = value;  // in place would not do on an intercommunicator
  detail::Call call = detail::call_of({detail::Collective::allreduce, comm, options}, value, result, op);
  call.owns_value = true;
  return Future<T>{call};
}

/// Folds into `receive` on the root only.
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
Request ireduce(Send&& send, Receive&& receive, Op op, int root, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::reduce, comm, options, root}, send, receive, op)};
}
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
PersistentRequest reduce_init(Send&& send, Receive&& receive, Op op, int root, MPI_Comm comm,
                              const Options& options = {}) {
  return PersistentRequest{
      detail::call_of({detail::Collective::reduce, comm, options, root}, send, receive, op)};
}

/// Folds, and leaves on rank i the i-th of as many equal blocks as there are ranks.
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
Request ireduce_scatter_block(Send&& send, Receive&& receive, Op op, MPI_Comm comm,
                              const Options& options = {}) {
  return Request{
      detail::call_of({detail::Collective::reduce_scatter_block, comm, options}, send, receive, op)};
}
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
PersistentRequest reduce_scatter_block_init(Send&& send, Receive&& receive, Op op, MPI_Comm comm,
                                            const Options& options = {}) {
  return PersistentRequest{
      detail::call_of({detail::Collective::reduce_scatter_block, comm, options}, send, receive, op)};
}

/// Folds, and leaves on rank i the i-th block, which has `counts[i]` items.
template <SendBuffer Send, ReceiveBuffer Receive, class Op, detail::IntegerRange Counts = detail::IntegerList>
Request ireduce_scatter(Send&& send, Receive&& receive, const Counts& counts, Op op, MPI_Comm comm,
                        const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::reduce_scatter, comm, options}, send, receive, op,
                                 {detail::Integers{counts}})};
}
template <SendBuffer Send, ReceiveBuffer Receive, class Op, detail::IntegerRange Counts = detail::IntegerList>
PersistentRequest reduce_scatter_init(Send&& send, Receive&& receive, const Counts& counts, Op op,
                                      MPI_Comm comm, const Options& options = {}) {
  return PersistentRequest{detail::call_of({detail::Collective::reduce_scatter, comm, options}, send, receive,
                                           op, {detail::Integers{counts}})};
}

/// Leaves on rank i the fold of ranks 0 to i.
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
Request iscan(Send&& send, Receive&& receive, Op op, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::scan, comm, options}, send, receive, op)};
}
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
PersistentRequest scan_init(Send&& send, Receive&& receive, Op op, MPI_Comm comm,
                            const Options& options = {}) {
  return PersistentRequest{detail::call_of({detail::Collective::scan, comm, options}, send, receive, op)};
}

/// Leaves on rank i the fold of ranks 0 to i - 1, and nothing on rank 0.
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
Request iexscan(Send&& send, Receive&& receive, Op op, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::exscan, comm, options}, send, receive, op)};
}
template <SendBuffer Send, ReceiveBuffer Receive, class Op>
PersistentRequest exscan_init(Send&& send, Receive&& receive, Op op, MPI_Comm comm,
                              const Options& options = {}) {
  return PersistentRequest{detail::call_of({detail::Collective::exscan, comm, options}, send, receive, op)};
}

}  // namespace hnbc
