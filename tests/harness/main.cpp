// The real MPI library serves only for datatypes and ops.

#include <gtest/gtest.h>
#include <mpi.h>

#include <cstdlib>

#include "scheduler.hpp"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  setenv("HWLOC_SYNTHETIC", hnbc::test::synthetic_machine, 1);
  testing::InitGoogleTest(&argc, argv);
  const int failed = RUN_ALL_TESTS();
  MPI_Finalize();
  return failed;
}
