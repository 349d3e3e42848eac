add_library(hnbc_collectives_fixture STATIC launch.cpp model.cpp storage.cpp trial.cpp venue.cpp)
hnbc_configure(hnbc_collectives_fixture)
target_link_libraries(hnbc_collectives_fixture PUBLIC hnbc_engine_fixture)

function(hnbc_collectives_program target)
  add_executable(${target} ${ARGN})
  hnbc_configure(${target})
  target_link_libraries(${target} PRIVATE hnbc_collectives_fixture)
endfunction()

hnbc_collectives_program(collectives_test
  errors_test.cpp progress_test.cpp property_test.cpp results_test.cpp takeover_test.cpp)
# For the table of algorithms, which the library does not export.
target_link_libraries(collectives_test PRIVATE hnbc_schedules)
hnbc_collectives_program(collectives_arithmetic_test arithmetic_test.cpp)
target_link_libraries(collectives_arithmetic_test PRIVATE hnbc_schedules)
hnbc_collectives_program(collectives_memory_test memory_test.cpp ../../support/heap.cpp)
hnbc_collectives_program(collectives_sandbox_test sandbox_test.cpp)

# With more ranks than cores, each of MPICH's own collectives takes whole time slices.
if(HNBC_ON_MPICH)
  hnbc_mpi_test(collectives_1 collectives_test RANKS 1)
  hnbc_mpi_test(collectives_2 collectives_test RANKS 2)
  hnbc_mpi_test(collectives_3 collectives_test RANKS 3
    ARGS --gtest_filter=Results.AReduceBetweenGroups*/0011_64:Results.RepeatedEdges*/shared_64)
else()
  foreach(ranks 1 2 3 4 5)
    hnbc_mpi_test(collectives_${ranks} collectives_test RANKS ${ranks})
  endforeach()
  hnbc_mpi_test(collectives_8 collectives_test RANKS 8 ARGS --gtest_filter=Property.*)
  # More peers than a pairwise alltoall serves at a time.
  hnbc_mpi_test(collectives_11 collectives_test RANKS 11 ARGS --gtest_filter=Property.*)
  # Beyond 8 ranks, the fixed tree has a second level.
  foreach(ranks 1 5 11)
    hnbc_mpi_test(collectives_arithmetic_${ranks} collectives_arithmetic_test RANKS ${ranks})
  endforeach()
  hnbc_mpi_test(collectives_memory_4 collectives_memory_test RANKS 4)

  # Ranks bound to the two sockets of a machine that hwloc makes up.
  hnbc_mpi_test(collectives_sockets collectives_test RANKS 6 ARGS --gtest_filter=Property.*
    ENV "HWLOC_SYNTHETIC=pack:2 numa:1 pu:1" HWLOC_THISSYSTEM=1 OMPI_MCA_hwloc_base_binding_policy=none
        TEST_BIND=1)

  # Debian's MPICH 4 cannot spawn.
  hnbc_collectives_program(collectives_jobs_test jobs_test.cpp)
  hnbc_mpi_test(collectives_jobs collectives_jobs_test RANKS 2)
endif()
hnbc_mpi_test(collectives_arithmetic_2 collectives_arithmetic_test RANKS 2)
hnbc_mpi_test(collectives_memory_2 collectives_memory_test RANKS 2)
hnbc_mpi_test(collectives_sandbox collectives_sandbox_test RANKS 2)

# It needs neither MPI nor an engine, whose symbols the library hides.
if(HNBC_MPI_INDEPENDENT_TESTS)
  add_executable(machine_test machine_test.cpp ${PROJECT_SOURCE_DIR}/engine/topology/machine.cpp)
  hnbc_configure(machine_test)
  target_include_directories(machine_test PRIVATE $<TARGET_PROPERTY:hnbc_engine,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(machine_test PRIVATE hnbc_schedules PkgConfig::hwloc GTest::gtest_main)
  add_test(NAME machine COMMAND machine_test)
  set_tests_properties(machine PROPERTIES TIMEOUT 60)
endif()

# It takes 8 GiB of memory.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  hnbc_collectives_program(collectives_large_test large_test.cpp)
  # Its own loops run over all those bytes.
  target_compile_options(collectives_large_test PRIVATE -O3)
  hnbc_mpi_test(collectives_large collectives_large_test RANKS 2)
  set_tests_properties(collectives_large PROPERTIES LABELS large RUN_SERIAL ON)
endif()
