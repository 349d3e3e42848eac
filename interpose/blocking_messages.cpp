// Point-to-point calls that keep collectives advancing, for a library that does not poll hnbc.

#include <mpi.h>

#include <climits>
#include <memory>

#include "interpose/progress.hpp"
#include "interpose/symbols.hpp"
#include "operands/datatype.hpp"

#if !defined(OPEN_MPI)

namespace hnbc::interpose {
namespace {

/// `start(request)` makes the non-blocking twin of a send, and `meanwhile()` runs until that is waited for.
template <class Start, class Meanwhile = int (*)()>
int send_polling(
    Start start, Meanwhile meanwhile = [] { return int{MPI_SUCCESS}; }) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (const int code = start(&request); code != MPI_SUCCESS) return code;
  const int other = meanwhile();
  const int sent = wait_for_library(&request, MPI_STATUS_IGNORE);
  return other != MPI_SUCCESS ? other : sent;
}

/// A receive stays the library's blocking one, since in MPICH 4.0 a non-blocking one reports to the wrong
/// error handler and gives the wrong status for MPI_PROC_NULL. Once its message has come, it needs no more
/// polls.
template <class Receive>
struct Reception {
  /// Reports a bad argument without waiting for a message.
  [[nodiscard]] int check() const {
    int found = 0;
    const int code = receive(MPI_PROC_NULL, MPI_STATUS_IGNORE);
    return code != MPI_SUCCESS ? code : probe(found);
  }

  int operator()() const {
    const int code =
        poll_or_block([this](int& found) { return probe(found); }, [] { return int{MPI_SUCCESS}; });
    return code != MPI_SUCCESS ? code : receive(from, status);
  }

  int probe(int& found) const { return HNBC_LIBRARY(MPI_Iprobe)(from, tag, comm, &found, MPI_STATUS_IGNORE); }

  Receive receive;
  int from;
  int tag;
  MPI_Comm comm;
  MPI_Status* status;
};

template <class Library>
auto reception(Library library, void* buffer, auto count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
               MPI_Status* status) {
  const auto receive = [=](int source, MPI_Status* filled) {
    return library(buffer, count, type, source, tag, comm, filled);
  };
  return Reception<decltype(receive)>{receive, from, tag, comm, status};
}

int receive_polling(const auto& reception) {
  const int code = reception.check();
  return code != MPI_SUCCESS ? code : reception();
}

int exchange(auto start_send, const auto& reception) {
  const int code = reception.check();
  return code != MPI_SUCCESS ? code : send_polling(start_send, reception);
}

/// MPI_Pack would not do, since it refuses MPI_BOTTOM in MPICH 4.0.
int exchange_in_place(const void* buffer, std::int64_t count, MPI_Datatype type, int to, int tag,
                      const auto& reception) {
  if (const int code = reception.check(); code != MPI_SUCCESS) return code;
  Service& service = *Service::running();
  std::unique_ptr<std::byte[]> packed;
  std::size_t bytes = 0;
  const int code = reporting_to(service, reception.comm, [&] {
    if (count == 0) return;
    const detail::Layout& layout = detail::layout_of(type, service.core->quiet_comm());
    bytes = static_cast<std::size_t>(count) * layout.size();
    packed = std::make_unique_for_overwrite<std::byte[]>(bytes);
    layout.pack(static_cast<const std::byte*>(buffer), 0, {packed.get(), bytes});
  });
  const auto start = [&](MPI_Request* request) {
#if MPI_VERSION >= 4
    return PMPI_Isend_c(packed.get(), static_cast<MPI_Count>(bytes), MPI_PACKED, to, tag, reception.comm,
                        request);
#else
    return PMPI_Isend(packed.get(), bytes > INT_MAX ? -1 : static_cast<int>(bytes), MPI_PACKED, to, tag,
                      reception.comm, request);
#endif
  };
  return code != MPI_SUCCESS ? code : send_polling(start, reception);
}

}  // namespace
}  // namespace hnbc::interpose

using namespace hnbc::interpose;

// clang-format off
/// A blocking call that is `...` instead if hnbc may need polls.
#define HNBC_REPLACE(Name, arity, ...) \
  HNBC_DEFINE(Name, arity) { return may_need_polls() ? __VA_ARGS__ : HNBC_LIBRARY(Name)(HNBC_ARGUMENTS(arity)); }
#define HNBC_STARTING(Name, ...) [&](MPI_Request* request) { return P##Name(__VA_ARGS__, request); }
#define HNBC_RECEPTION(width, ...) reception(HNBC_LIBRARY(MPI_Recv##width), __VA_ARGS__)

#define HNBC_BLOCKING_MESSAGES(width)                                                                     \
  HNBC_REPLACE(MPI_Send##width,  6, send_polling(HNBC_STARTING(MPI_Isend##width,  HNBC_ARGUMENTS(6))))    \
  HNBC_REPLACE(MPI_Ssend##width, 6, send_polling(HNBC_STARTING(MPI_Issend##width, HNBC_ARGUMENTS(6))))    \
  HNBC_REPLACE(MPI_Rsend##width, 6, send_polling(HNBC_STARTING(MPI_Irsend##width, HNBC_ARGUMENTS(6))))    \
  HNBC_REPLACE(MPI_Recv##width,  7, receive_polling(HNBC_RECEPTION(width, HNBC_ARGUMENTS(7))))            \
  HNBC_REPLACE(MPI_Sendrecv##width, 12, exchange(HNBC_STARTING(MPI_Isend##width, HNBC_ARGUMENTS(5), a10), \
                                                 HNBC_RECEPTION(width, a5, a6, a7, a8, a9, a10, a11)))    \
  HNBC_REPLACE(MPI_Sendrecv_replace##width, 9,                                                            \
               exchange_in_place(HNBC_ARGUMENTS(5), HNBC_RECEPTION(width, a0, a1, a2, a5, a6, a7, a8)))

HNBC_BLOCKING_MESSAGES()
#if MPI_VERSION >= 4
HNBC_BLOCKING_MESSAGES(_c)
#endif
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
