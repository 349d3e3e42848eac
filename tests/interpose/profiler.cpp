// A profiler, written as any is: it counts some calls, and passes them on to their PMPI names.

#include <mpi.h>

#include <cstdio>

namespace {

int starts = 0;
int waits = 0;

}  // namespace

int MPI_Iallreduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                   MPI_Request* request) {
  return ++starts, PMPI_Iallreduce(send, receive, count, type, op, comm, request);
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) { return ++waits, PMPI_Wait(request, status); }

int MPI_Finalize() {
  std::printf("profiler: %d started, %d waited for\n", starts, waits);
  return PMPI_Finalize();
}
