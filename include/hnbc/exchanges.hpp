#pragma once

// The collectives in which every rank hears from every other.
// Each collective `x` has two forms: `ix` starts it, and `x_init` prepares it for PersistentRequest::start().

#include <mpi.h>

#include "hnbc/call.hpp"
#include "hnbc/request.hpp"

namespace hnbc {

/// Ends on no rank before all have started it; on an intercommunicator, all of the other group.
inline Request ibarrier(MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::barrier, comm, options}, in_place, in_place)};
}
inline PersistentRequest barrier_init(MPI_Comm comm, const Options& options = {}) {
  return PersistentRequest{detail::call_of({detail::Collective::barrier, comm, options}, in_place, in_place)};
}

/// Puts rank i's `send` into the i-th of equal blocks of every rank's `receive`.
template <SendBuffer Send, ReceiveBuffer Receive>
Request iallgather(Send&& send, Receive&& receive, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::allgather, comm, options}, send, receive)};
}
template <SendBuffer Send, ReceiveBuffer Receive>
PersistentRequest allgather_init(Send&& send, Receive&& receive, MPI_Comm comm, const Options& options = {}) {
  return PersistentRequest{detail::call_of({detail::Collective::allgather, comm, options}, send, receive)};
}

/// The same with blocks of any lengths and places.
template <SendBuffer Send>
Request iallgatherv(Send&& send, const ReceiveBlocks& receive, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::allgatherv, comm, options}, send, receive)};
}
template <SendBuffer Send>
PersistentRequest allgatherv_init(Send&& send, const ReceiveBlocks& receive, MPI_Comm comm,
                                  const Options& options = {}) {
  return PersistentRequest{detail::call_of({detail::Collective::allgatherv, comm, options}, send, receive)};
}

/// Puts block j of rank i's `send` into block i of rank j's `receive`. All blocks are equal.
template <SendBuffer Send, ReceiveBuffer Receive>
Request ialltoall(Send&& send, Receive&& receive, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::alltoall, comm, options}, send, receive)};
}
template <SendBuffer Send, ReceiveBuffer Receive>
PersistentRequest alltoall_init(Send&& send, Receive&& receive, MPI_Comm comm, const Options& options = {}) {
  return PersistentRequest{detail::call_of({detail::Collective::alltoall, comm, options}, send, receive)};
}

/// The same with blocks of any lengths and places.
template <SendBlocks Send>
Request ialltoallv(Send&& send, const ReceiveBlocks& receive, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::alltoallv, comm, options}, send, receive)};
}
template <SendBlocks Send>
PersistentRequest alltoallv_init(Send&& send, const ReceiveBlocks& receive, MPI_Comm comm,
                                 const Options& options = {}) {
  return PersistentRequest{detail::call_of({detail::Collective::alltoallv, comm, options}, send, receive)};
}

/// The same with a datatype for each block.
template <TypedSendBlocks Send>
Request ialltoallw(Send&& send, const TypedReceiveBlocks& receive, MPI_Comm comm,
                   const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::alltoallw, comm, options}, send, receive)};
}
template <TypedSendBlocks Send>
PersistentRequest alltoallw_init(Send&& send, const TypedReceiveBlocks& receive, MPI_Comm comm,
                                 const Options& options = {}) {
  return PersistentRequest{detail::call_of({detail::Collective::alltoallw, comm, options}, send, receive)};
}

}  // namespace hnbc
