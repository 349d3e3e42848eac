// The part of the Fortran program that is in another language.

#include <mpi.h>

extern "C" void start_in_c(int* value, MPI_Fint* handle) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  *handle = MPI_Request_c2f(request);
}
