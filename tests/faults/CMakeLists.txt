hnbc_inside_program(faults_test faults_test.cpp injector.cpp story.cpp sweep.cpp ../support/heap.cpp)
target_link_libraries(faults_test PRIVATE hnbc_fake_mpi hnbc_fibers)

# Under the sanitizers a job takes several times as long.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(stride TEST_STRIDE=5)
endif()
hnbc_mpi_test(faults faults_test RANKS 1 ENV ${stride})
# The longest test on one core starts first, so that the other cores have work until it ends.
set_tests_properties(faults PROPERTIES COST 60)

# The MPI library must do without what these take away, which is done here for Open MPI only.
if(NOT HNBC_ON_MPICH)
  hnbc_collectives_program(surroundings_test surroundings_test.cpp)
  target_include_directories(surroundings_test PRIVATE ../engine/collectives)
  # A forked child has not finalized MPI, and the leak checker needs /proc to name its own threads.
  set(environment OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo TEST_THREADS=1 ASAN_OPTIONS=detect_leaks=0)
  hnbc_mpi_test(surroundings surroundings_test RANKS 3 ARGS --gtest_filter=Surroundings.* ENV ${environment})

  foreach(kind small-shm pids pids-and-proc)
    string(REGEX REPLACE "^pids.*" "PidNamespaces" test ${kind})
    string(REPLACE small-shm SmallDevShm test ${test})
    add_test(NAME surroundings_${kind} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/confine ${kind}
      ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:surroundings_test> --gtest_filter=*${test}*)
    set_tests_properties(surroundings_${kind} PROPERTIES
      TIMEOUT 120 PROCESSORS 2 SKIP_RETURN_CODE 77 ENVIRONMENT "${hnbc_mpi_env};${environment}")
  endforeach()
endif()
