// The real MPI library serves only for datatypes, but to several threads at once.

#include <gtest/gtest.h>
#include <mpi.h>

#include "environment.hpp"
#include "scheduler.hpp"

extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
const char* __tsan_default_options() { return "halt_on_error=1 detect_deadlocks=0 report_mutex_bugs=0"; }
/// MPI is not instrumented, so the sanitizer would see its copies and not its atomics.
const char* __tsan_default_suppressions() {
  return "called_from_lib:libmpi.so\ncalled_from_lib:libmpich.so\ncalled_from_lib:libopen-pal.so\n"
         "race:libpmix.so\nrace:libevent\nrace:libopen-rte.so\nrace:mca_\n";
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

/// The sanitizer cannot have a library go that it has been told of.
int dlclose(void* /*library*/) noexcept { return 0; }
}

int main(int argc, char** argv) {
  using namespace hnbc::test;
  {
    const Running hidden{Code::stand_in};
    int granted = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &granted);
  }
  testing::InitGoogleTest(&argc, argv);
  clear_environment();
  const int failed = RUN_ALL_TESTS();
  const Running hidden{Code::stand_in};
  MPI_Finalize();
  return failed;
}
