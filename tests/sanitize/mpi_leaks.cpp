// Keeps Open MPI's own leaks out of LeakSanitizer's report. Only its start, its end, its helper thread and
// its ties to other groups are excused, so a datatype, communicator or request that hnbc fails to free is
// still reported.
//
// Suppressions cannot name MPI_Init: MPI has no frame pointers, and the unwinder that does without them
// makes the tests eight times slower.

#include <mpi.h>

extern "C" {

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
void __lsan_disable();
void __lsan_enable();
const char* __lsan_default_suppressions() {
  return "leak:libpmix.so\n"
         // One formatted string for each intercommunicator. hnbc never calls asprintf.
         "leak:vasprintf\n"
         // The arguments of each spawn, and the routes to the processes of other jobs.
         "leak:mca_pmix_\nleak:opal_argv_append\nleak:mca_bml_\n";
}
const char* __lsan_default_options() { return "print_suppressions=0"; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

/// Leaves MPI's plug-ins loaded, so that reports and suppressions can name them.
int dlclose(void* /*library*/) { return 0; }

}  // extern "C"

namespace {

template <class... Arguments>
int ignoring_leaks(int (*function)(Arguments...), Arguments... arguments) {
  __lsan_disable();
  const int result = function(arguments...);
  __lsan_enable();
  return result;
}

}  // namespace

int MPI_Init(int* argc, char*** argv) { return ignoring_leaks(PMPI_Init, argc, argv); }

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return ignoring_leaks(PMPI_Init_thread, argc, argv, required, provided);
}

int MPI_Finalize() { return ignoring_leaks(PMPI_Finalize); }
