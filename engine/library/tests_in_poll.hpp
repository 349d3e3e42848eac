// How a poll of the engine asks MPI what has ended. MPICH's asynchronous tasks must not make it poll again,
// as a probe does, or a test of a request that has not ended.

#pragma once

#include <mpi.h>

#include <span>

namespace hnbc::detail {

#if MPICH_NUMVERSION >= 40300000
/// Set by whoever polls from such a task.
inline thread_local bool in_async_task = false;

inline bool may_probe() { return !in_async_task; }
inline bool may_test(MPI_Request request) {
  return may_probe() || request == MPI_REQUEST_NULL || PMPIX_Request_is_complete(request) != 0;
}
#else
inline bool may_probe() { return true; }
inline bool may_test(MPI_Request /*request*/) { return true; }
#endif

/// MPI_Test.
inline int test_in_poll(MPI_Request* request, int* ended, MPI_Status* status) {
  if (may_test(*request)) return PMPI_Test(request, ended, status);
  *ended = 0;
  return MPI_SUCCESS;
}

/// MPI_Testsome.
inline int test_some_in_poll(std::span<MPI_Request> requests, int* count, int* indices) {
  const auto size = static_cast<int>(requests.size());
  if (may_probe()) return PMPI_Testsome(size, requests.data(), count, indices, MPI_STATUSES_IGNORE);
  *count = 0;
  for (int position = 0; position < size; ++position) {
    int ended = 0;
    if (requests[position] == MPI_REQUEST_NULL) continue;
    if (const int code = test_in_poll(&requests[position], &ended, MPI_STATUS_IGNORE); code != MPI_SUCCESS)
      return code;
    if (ended != 0) indices[(*count)++] = position;
  }
  return MPI_SUCCESS;
}

}  // namespace hnbc::detail
