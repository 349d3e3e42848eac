hnbc_engine_program(custom_test calls.cpp property_test.cpp requests_test.cpp verify_test.cpp ../../support/heap.cpp)
# The time goes into the library.
target_compile_options(custom_test PRIVATE -O0)

if(HNBC_MPI_INDEPENDENT_TESTS)
  hnbc_mpi_test(custom_verify custom_test RANKS 1 ARGS --gtest_filter=Verify.*)
endif()
foreach(ranks 1 2 3 4 5)
  if(ranks LESS_EQUAL 2 OR NOT HNBC_ON_MPICH)
    hnbc_mpi_test(custom_${ranks} custom_test RANKS ${ranks} ARGS --gtest_filter=-Verify.*)
  endif()
endforeach()
