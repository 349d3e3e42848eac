// MPI's argument lists as the engine's Call. There is one function for each list, whatever the form of the
// collective and the width of its counts.

#pragma once

#include <mpi.h>

#include <cstdint>

#include "engine/communicators/communicator.hpp"
#include "hnbc/call.hpp"

namespace hnbc::interpose {

using detail::Call;
using detail::Collective;

/// Turns MPI's counts, which are those of one block and of tables of unknown length, into those of whole
/// buffers. Under the engine's lock; it throws Error.
void fit_counts(Call& call, detail::Communicator& communicator);

/// The call of a v or w collective.
struct TabledCall {
  Call call;
  detail::Tables send_tables{};
  detail::Tables receive_tables{};

  /// The call refers to this object from then on.
  operator Call&&() && {  // NOLINT: converts
    call.send.tables = &send_tables;
    call.receive.tables = &receive_tables;
    return static_cast<Call&&>(call);
  }
};

template <class Integer>
detail::Integers integers(const Integer* first) {
  return detail::Integers{std::span{first, 0}};
}

inline detail::Memory items(const void* address, std::int64_t count, MPI_Datatype type) {
  return {.address = address, .count = count, .type = type};
}

inline Call call_on(Collective collective, const detail::Memory& send, const detail::Memory& receive,
                    int root, MPI_Comm comm, MPI_Op op = MPI_OP_NULL) {
  return {.collective = collective,
          .root = root,
          .comm = comm,
          .options = {},
          .send = send,
          .receive = receive,
          .op = {.handle = op}};
}

inline Call no_data(Collective collective, MPI_Comm comm) { return call_on(collective, {}, {}, 0, comm); }

inline Call one_buffer(Collective collective, void* buffer, std::int64_t count, MPI_Datatype type, int root,
                       MPI_Comm comm) {
  return call_on(collective, {}, items(buffer, count, type), root, comm);
}

// In the lists below, the root is there only if the collective has one.

inline Call vectors(Collective collective, const void* send, void* receive, std::int64_t count,
                    MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
  return call_on(collective, items(send, count, type), items(receive, count, type), root, comm, op);
}
inline Call vectors(Collective collective, const void* send, void* receive, std::int64_t count,
                    MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return vectors(collective, send, receive, count, type, op, 0, comm);
}

TabledCall counted_shares(Collective collective, const void* send, void* receive, const auto* counts,
                          MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return {vectors(collective, send, receive, 0, type, op, comm), {integers(counts)}};
}

inline Call equal_blocks(Collective collective, const void* send, std::int64_t send_count,
                         MPI_Datatype send_type, void* receive, std::int64_t receive_count,
                         MPI_Datatype receive_type, int root, MPI_Comm comm) {
  return call_on(collective, items(send, send_count, send_type), items(receive, receive_count, receive_type),
                 root, comm);
}
inline Call equal_blocks(Collective collective, const void* send, std::int64_t send_count,
                         MPI_Datatype send_type, void* receive, std::int64_t receive_count,
                         MPI_Datatype receive_type, MPI_Comm comm) {
  return equal_blocks(collective, send, send_count, send_type, receive, receive_count, receive_type, 0, comm);
}

TabledCall counted_receive(Collective collective, const void* send, std::int64_t send_count,
                           MPI_Datatype send_type, void* receive, const auto* counts, const auto* offsets,
                           MPI_Datatype receive_type, int root, MPI_Comm comm) {
  return {
      call_on(collective, items(send, send_count, send_type), items(receive, 0, receive_type), root, comm),
      {},
      {integers(counts), integers(offsets)}};
}
TabledCall counted_receive(Collective collective, const void* send, std::int64_t send_count,
                           MPI_Datatype send_type, void* receive, const auto* counts, const auto* offsets,
                           MPI_Datatype receive_type, MPI_Comm comm) {
  return counted_receive(collective, send, send_count, send_type, receive, counts, offsets, receive_type, 0,
                         comm);
}

TabledCall counted_send(Collective collective, const void* send, const auto* counts, const auto* offsets,
                        MPI_Datatype send_type, void* receive, std::int64_t receive_count,
                        MPI_Datatype receive_type, int root, MPI_Comm comm) {
  return {
      call_on(collective, items(send, 0, send_type), items(receive, receive_count, receive_type), root, comm),
      {integers(counts), integers(offsets)}};
}

TabledCall counted_blocks(Collective collective, const void* send, const auto* send_counts,
                          const auto* send_offsets, MPI_Datatype send_type, void* receive,
                          const auto* receive_counts, const auto* receive_offsets, MPI_Datatype receive_type,
                          MPI_Comm comm) {
  return {call_on(collective, items(send, 0, send_type), items(receive, 0, receive_type), 0, comm),
          {integers(send_counts), integers(send_offsets)},
          {integers(receive_counts), integers(receive_offsets)}};
}

TabledCall typed_blocks(Collective collective, const void* send, const auto* send_counts,
                        const auto* send_offsets, const MPI_Datatype* send_types, void* receive,
                        const auto* receive_counts, const auto* receive_offsets,
                        const MPI_Datatype* receive_types, MPI_Comm comm) {
  return {call_on(collective, items(send, 0, MPI_BYTE), items(receive, 0, MPI_BYTE), 0, comm),
          detail::typed_tables(integers(send_counts), integers(send_offsets), {send_types, 0}),
          detail::typed_tables(integers(receive_counts), integers(receive_offsets), {receive_types, 0})};
}

}  // namespace hnbc::interpose
