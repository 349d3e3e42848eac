include(CheckCXXSymbolExists)
include(CMakePushCheckState)

cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
check_cxx_symbol_exists(MPICH mpi.h HNBC_ON_MPICH)
cmake_pop_check_state()

add_library(hnbc_engine_fixture STATIC
  ../support/assertions.cpp ../support/engine_fixture.cpp ../support/job.cpp ../support/process.cpp ../support/words.cpp)
hnbc_configure(hnbc_engine_fixture)
target_link_libraries(hnbc_engine_fixture PUBLIC hnbc hnbc_test_support)

function(hnbc_engine_program target)
  add_executable(${target} ${ARGN})
  hnbc_configure(${target})
  target_link_libraries(${target} PRIVATE hnbc_engine_fixture)
endfunction()

hnbc_engine_program(engine_test
  allocator_test.cpp callback_test.cpp errors_test.cpp key_test.cpp lifetime_test.cpp owing_test.cpp progress_test.cpp
  property_test.cpp results_test.cpp set_up_test.cpp to_mpi_test.cpp)
hnbc_engine_program(engine_memory_test memory_test.cpp ../support/heap.cpp)
hnbc_engine_program(engine_threads_test progress_thread_test.cpp threads_test.cpp)
hnbc_engine_program(engine_finalize_test finalize_test.cpp)
hnbc_engine_program(engine_killed_rank killed_rank.cpp)

# With more ranks than cores, each of MPICH's own collectives takes whole time slices, and making an engine
# takes a dozen of them.
foreach(ranks 1 2 3 4 5 8)
  if(ranks GREATER 4 AND NOT HNBC_ON_MPICH)
    # These have nothing more to show beyond four ranks, and take long there.
    hnbc_mpi_test(engine_${ranks} engine_test RANKS ${ranks} ARGS --gtest_filter=-Allocator.*_65536:Heap.*:Callback.*)
  elseif(ranks LESS_EQUAL 2 OR NOT HNBC_ON_MPICH)
    hnbc_mpi_test(engine_${ranks} engine_test RANKS ${ranks} ARGS --gtest_filter=-LongWait.*)
  else()
    hnbc_mpi_test(engine_${ranks} engine_test RANKS ${ranks}
      ARGS --gtest_filter=Property.OneBatch*:Progress.AFinishedRankOwesNothing/0011_64)
  endif()
endforeach()
# Both ranks sleep for most of its five seconds, so another test may run beside it.
hnbc_mpi_test(engine_long_wait engine_test RANKS 2 ARGS --gtest_filter=LongWait.*)
set_tests_properties(engine_long_wait PROPERTIES PROCESSORS 1)
hnbc_mpi_test(engine_memory_2 engine_memory_test RANKS 2)
hnbc_mpi_test(engine_threads_2 engine_threads_test RANKS 2 ENV TEST_THREADS=1)
hnbc_mpi_test(engine_finalize_2 engine_finalize_test RANKS 2)
if(NOT HNBC_ON_MPICH)
  # Without single copy, Open MPI's long messages need their sender, as they do over TCP.
  hnbc_mpi_test(engine_2_rendezvous engine_test RANKS 2 ARGS --gtest_filter=Owing.*:Progress.*
    ENV OMPI_MCA_btl_vader_single_copy_mechanism=none)
  hnbc_mpi_test(engine_memory_4 engine_memory_test RANKS 4)
  hnbc_mpi_test(engine_threads_3 engine_threads_test RANKS 3 ENV TEST_THREADS=1)
endif()

add_test(NAME engine_killed_rank COMMAND ${CMAKE_COMMAND}
  "-DJOB=${MPIEXEC_EXECUTABLE};${MPIEXEC_NUMPROC_FLAG};2;$<TARGET_FILE:engine_killed_rank>"
  -P ${CMAKE_CURRENT_SOURCE_DIR}/killed_rank.cmake)
set_tests_properties(engine_killed_rank PROPERTIES TIMEOUT 120 PROCESSORS 2 ENVIRONMENT "${hnbc_mpi_env}")

add_test(NAME engine_symbols COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:hnbc>
  -P ${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake)

# The ring and the chunk writer are all in their headers, and need no engine around them.
add_executable(engine_transport_test chunk_writer_test.cpp ring_test.cpp)
hnbc_configure(engine_transport_test)
target_include_directories(engine_transport_test PRIVATE $<TARGET_PROPERTY:hnbc_engine,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(engine_transport_test PRIVATE hnbc_requests hnbc_operands GTest::gtest_main)
add_test(NAME engine_transport COMMAND engine_transport_test)
set_tests_properties(engine_transport PROPERTIES TIMEOUT 60)

add_subdirectory(custom)
