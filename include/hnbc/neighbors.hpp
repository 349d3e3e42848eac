#pragma once

// The collectives between the neighbours of a communicator's Cartesian or graph topology.
// Each collective `x` has two forms: `ix` starts it, and `x_init` prepares it for PersistentRequest::start().

#include <mpi.h>

#include "hnbc/call.hpp"
#include "hnbc/request.hpp"

namespace hnbc {

/// Sends `send` to each destination, and puts what source i sends into the i-th of equal blocks of `receive`.
template <SendBuffer Send, ReceiveBuffer Receive>
Request ineighbor_allgather(Send&& send, Receive&& receive, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::neighbor_allgather, comm, options}, send, receive)};
}
template <SendBuffer Send, ReceiveBuffer Receive>
PersistentRequest neighbor_allgather_init(Send&& send, Receive&& receive, MPI_Comm comm,
                                          const Options& options = {}) {
  return PersistentRequest{
      detail::call_of({detail::Collective::neighbor_allgather, comm, options}, send, receive)};
}

/// The same with blocks of any lengths and places.
template <SendBuffer Send>
Request ineighbor_allgatherv(Send&& send, const ReceiveBlocks& receive, MPI_Comm comm,
                             const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::neighbor_allgatherv, comm, options}, send, receive)};
}
template <SendBuffer Send>
PersistentRequest neighbor_allgatherv_init(Send&& send, const ReceiveBlocks& receive, MPI_Comm comm,
                                           const Options& options = {}) {
  return PersistentRequest{
      detail::call_of({detail::Collective::neighbor_allgatherv, comm, options}, send, receive)};
}

/// Sends block j of `send` to destination j, and puts what source i sends into block i of `receive`.
template <SendBuffer Send, ReceiveBuffer Receive>
Request ineighbor_alltoall(Send&& send, Receive&& receive, MPI_Comm comm, const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::neighbor_alltoall, comm, options}, send, receive)};
}
template <SendBuffer Send, ReceiveBuffer Receive>
PersistentRequest neighbor_alltoall_init(Send&& send, Receive&& receive, MPI_Comm comm,
                                         const Options& options = {}) {
  return PersistentRequest{
      detail::call_of({detail::Collective::neighbor_alltoall, comm, options}, send, receive)};
}

/// The same with blocks of any lengths and places.
template <SendBlocks Send>
Request ineighbor_alltoallv(Send&& send, const ReceiveBlocks& receive, MPI_Comm comm,
                            const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::neighbor_alltoallv, comm, options}, send, receive)};
}
template <SendBlocks Send>
PersistentRequest neighbor_alltoallv_init(Send&& send, const ReceiveBlocks& receive, MPI_Comm comm,
                                          const Options& options = {}) {
  return PersistentRequest{
      detail::call_of({detail::Collective::neighbor_alltoallv, comm, options}, send, receive)};
}

/// The same with a datatype for each block.
template <TypedSendBlocks Send>
Request ineighbor_alltoallw(Send&& send, const TypedReceiveBlocks& receive, MPI_Comm comm,
                            const Options& options = {}) {
  return Request{detail::call_of({detail::Collective::neighbor_alltoallw, comm, options}, send, receive)};
}
template <TypedSendBlocks Send>
PersistentRequest neighbor_alltoallw_init(Send&& send, const TypedReceiveBlocks& receive, MPI_Comm comm,
                                          const Options& options = {}) {
  return PersistentRequest{
      detail::call_of({detail::Collective::neighbor_alltoallw, comm, options}, send, receive)};
}

}  // namespace hnbc
