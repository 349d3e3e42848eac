#pragma once

// The collectives that move data from or to one rank. Arguments that MPI ignores on a rank are never read
// there. Each collective `x` has two forms: `ix` starts it, and `x_init` prepares it for
// PersistentRequest::start().

#include <mpi.h>

#include "hnbc/call.hpp"
#include "hnbc/request.hpp"

namespace hnbc {

/// Copies the root's `buffer` to all other ranks.
template <ReceiveBuffer Receive>
Request ibcast(Receive&& buffer, int root, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::bcast, comm, options, root}, in_place, buffer)};
}
template <ReceiveBuffer Receive>
PersistentRequest bcast_init(Receive&& buffer, int root, MPI_Comm comm, const Options& options = {}) {
  return PersistentRequest{
      detail::call_of({detail::Collective::bcast, comm, options, root}, in_place, buffer)};
}

/// Puts rank i's `send` into the i-th of equal blocks of the root's `receive`.
template <SendBuffer Send, ReceiveBuffer Receive>
Request igather(Send&& send, Receive&& receive, int root, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::gather, comm, options, root}, send, receive)};
}
template <SendBuffer Send, ReceiveBuffer Receive>
PersistentRequest gather_init(Send&& send, Receive&& receive, int root, MPI_Comm comm,
                              const Options& options = {}) {
  return PersistentRequest{detail::call_of({detail::Collective::gather, comm, options, root}, send, receive)};
}

/// The same with blocks of any lengths and places.
template <SendBuffer Send>
Request igatherv(Send&& send, const ReceiveBlocks& receive, int root, MPI_Comm comm,
                 const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::gatherv, comm, options, root}, send, receive)};
}
template <SendBuffer Send>
PersistentRequest gatherv_init(Send&& send, const ReceiveBlocks& receive, int root, MPI_Comm comm,
                               const Options& options = {}) {
  return PersistentRequest{
      detail::call_of({detail::Collective::gatherv, comm, options, root}, send, receive)};
}

/// Puts the i-th of equal blocks of the root's `send` into rank i's `receive`.
template <SendBuffer Send, ReceiveBufferOrInPlace Receive>
Request iscatter(Send&& send, Receive&& receive, int root, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::scatter, comm, options, root}, send, receive)};
}
template <SendBuffer Send, ReceiveBufferOrInPlace Receive>
PersistentRequest scatter_init(Send&& send, Receive&& receive, int root, MPI_Comm comm,
                               const Options& options = {}) {
  return PersistentRequest{
      detail::call_of({detail::Collective::scatter, comm, options, root}, send, receive)};
}

/// The same with blocks of any lengths and places.
template <SendBlocks Send, ReceiveBufferOrInPlace Receive>
Request iscatterv(Send&& send, Receive&& receive, int root, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::scatterv, comm, options, root}, send, receive)};
}
template <SendBlocks Send, ReceiveBufferOrInPlace Receive>
PersistentRequest scatterv_init(Send&& send, Receive&& receive, int root, MPI_Comm comm,
                                const Options& options = {}) {
  return PersistentRequest{
      detail::call_of({detail::Collective::scatterv, comm, options, root}, send, receive)};
}

}  // namespace hnbc
