// The real MPI library serves only for datatypes and ops.

#include <gtest/gtest.h>
#include <mpi.h>

#include <cstdlib>
#include <tuple>

#include "operands/datatype.hpp"
#include "scheduler.hpp"

namespace {

/// All ranks share the cache of layouts. Its first entry ties it to the real MPI_Finalize, and not to a
/// rank's.
void begin_cache_of_layouts() {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_INT, &type);
  MPI_Type_commit(&type);
  std::ignore = hnbc::detail::look_up_or_flatten(type, MPI_COMM_SELF);
  MPI_Type_free(&type);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  begin_cache_of_layouts();
  setenv("HWLOC_SYNTHETIC", hnbc::test::synthetic_machine, 1);
  testing::InitGoogleTest(&argc, argv);
  const int failed = RUN_ALL_TESTS();
  MPI_Finalize();
  return failed;
}
