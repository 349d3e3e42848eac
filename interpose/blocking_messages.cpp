// Point-to-point calls that keep collectives advancing, for a library that does not poll hnbc.

#include <mpi.h>

#include <memory>
#include <new>

#include "interpose/progress.hpp"
#include "interpose/symbols.hpp"

#if !defined(OPEN_MPI)

namespace hnbc::interpose {
namespace {

/// `start(request)` makes the non-blocking twin of a call.
template <class Start>
int start_and_wait(MPI_Status* status, Start start) {
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = start(&request);
  return code == MPI_SUCCESS ? wait_for_library(&request, status) : code;
}

/// MPI_Isendrecv would do, but leaves its status empty in MPICH.
template <class StartSend, class StartReceive>
int exchange(MPI_Status* status, StartSend start_send, StartReceive start_receive) {
  MPI_Request receive = MPI_REQUEST_NULL;
  if (const int code = start_receive(&receive); code != MPI_SUCCESS) return code;
  const int sent = start_and_wait(MPI_STATUS_IGNORE, start_send);
  if (sent != MPI_SUCCESS) HNBC_LIBRARY(MPI_Cancel)(&receive);
  const int received = wait_for_library(&receive, status);
  return sent != MPI_SUCCESS ? sent : received;
}

/// The functions for counts of one width.
template <class Count, auto pack_size, auto pack, auto start_send, auto start_receive>
int exchange_in_place(void* buffer, Count count, MPI_Datatype type, int to, int send_tag, int from,
                      int receive_tag, MPI_Comm comm, MPI_Status* status) {
  Count room = 0;
  if (const int code = pack_size(count, type, comm, &room); code != MPI_SUCCESS) return code;
  const std::unique_ptr<char[]> packed{room < 0 ? nullptr : new (std::nothrow) char[room]};
  if (!packed) return Service::running()->raise({comm}, MPI_ERR_NO_MEM);
  Count bytes = 0;
  if (const int code = pack(buffer, count, type, packed.get(), room, &bytes, comm); code != MPI_SUCCESS)
    return code;
  return exchange(
      status,
      [&](MPI_Request* request) {
        return start_send(packed.get(), bytes, MPI_PACKED, to, send_tag, comm, request);
      },
      [&](MPI_Request* request) {
        return start_receive(buffer, count, type, from, receive_tag, comm, request);
      });
}

}  // namespace
}  // namespace hnbc::interpose

using namespace hnbc::interpose;

// clang-format off
/// A blocking call that is `...` instead if hnbc may need polls.
#define HNBC_REPLACE(Name, arity, ...) \
  HNBC_DEFINE(Name, arity) { return may_need_polls() ? __VA_ARGS__ : HNBC_LIBRARY(Name)(HNBC_ARGUMENTS(arity)); }
#define HNBC_STARTING(Name, ...) [&](MPI_Request* request) { return P##Name(__VA_ARGS__, request); }

#define HNBC_BLOCKING_MESSAGES(width)                                                                          \
  HNBC_REPLACE(MPI_Send##width,  6, start_and_wait(MPI_STATUS_IGNORE, HNBC_STARTING(MPI_Isend##width,  HNBC_ARGUMENTS(6)))) \
  HNBC_REPLACE(MPI_Ssend##width, 6, start_and_wait(MPI_STATUS_IGNORE, HNBC_STARTING(MPI_Issend##width, HNBC_ARGUMENTS(6)))) \
  HNBC_REPLACE(MPI_Rsend##width, 6, start_and_wait(MPI_STATUS_IGNORE, HNBC_STARTING(MPI_Irsend##width, HNBC_ARGUMENTS(6)))) \
  HNBC_REPLACE(MPI_Recv##width,  7, start_and_wait(a6, HNBC_STARTING(MPI_Irecv##width,  HNBC_ARGUMENTS(6))))   \
  HNBC_REPLACE(MPI_Mrecv##width, 5, start_and_wait(a4, HNBC_STARTING(MPI_Imrecv##width, HNBC_ARGUMENTS(4))))   \
  HNBC_REPLACE(MPI_Sendrecv##width, 12, exchange(a11, HNBC_STARTING(MPI_Isend##width, HNBC_ARGUMENTS(5), a10), \
                                                 HNBC_STARTING(MPI_Irecv##width, a5, a6, a7, a8, a9, a10)))

HNBC_BLOCKING_MESSAGES()
#if MPI_VERSION >= 4
HNBC_BLOCKING_MESSAGES(_c)
// The packed bytes of an int's worth of items may not fit an int.
#define HNBC_REPLACING exchange_in_place<MPI_Count, PMPI_Pack_size_c, PMPI_Pack_c, PMPI_Isend_c, PMPI_Irecv_c>
HNBC_REPLACE(MPI_Sendrecv_replace_c, 9, HNBC_REPLACING(HNBC_ARGUMENTS(9)))
#else
#define HNBC_REPLACING exchange_in_place<int, PMPI_Pack_size, PMPI_Pack, PMPI_Isend, PMPI_Irecv>
#endif
HNBC_REPLACE(MPI_Sendrecv_replace, 9, HNBC_REPLACING(HNBC_ARGUMENTS(9)))
// clang-format on

HNBC_DEFINE(MPI_Probe, 4) {
  return poll_or_block([&](int& found) { return HNBC_LIBRARY(MPI_Iprobe)(a0, a1, a2, &found, a3); },
                       [&] { return HNBC_LIBRARY(MPI_Probe)(HNBC_ARGUMENTS(4)); });
}

HNBC_DEFINE(MPI_Mprobe, 5) {
  return poll_or_block([&](int& found) { return HNBC_LIBRARY(MPI_Improbe)(a0, a1, a2, &found, a3, a4); },
                       [&] { return HNBC_LIBRARY(MPI_Mprobe)(HNBC_ARGUMENTS(5)); });
}

HNBC_POLLING(MPI_Iprobe, 5)
HNBC_POLLING(MPI_Improbe, 6)
#if MPI_VERSION >= 4
HNBC_POLLING(MPI_Parrived, 3)
#endif

#endif
