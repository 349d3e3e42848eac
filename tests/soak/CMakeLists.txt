hnbc_inside_program(soak_test soak_test.cpp gauges.cpp ../support/heap.cpp)
set_source_files_properties(gauges.cpp PROPERTIES COMPILE_OPTIONS -fno-access-control)

# MPICH spins, so with four ranks on fewer cores it would take minutes to make the communicators.
if(NOT HNBC_ON_MPICH)
  hnbc_mpi_test(soak soak_test RANKS 4)
endif()
