hnbc_collectives_program(diagnosis_test
  check_test.cpp clock.cpp mismatch_test.cpp timeout_test.cpp trace_test.cpp)
target_include_directories(diagnosis_test PRIVATE ../collectives)
target_link_libraries(diagnosis_test PRIVATE hnbc_schedules nlohmann_json::nlohmann_json)
target_compile_options(diagnosis_test PRIVATE -O0)

hnbc_mpi_test(diagnosis_2 diagnosis_test RANKS 2)
if(NOT HNBC_ON_MPICH)
  foreach(ranks 1 3 5)
    hnbc_mpi_test(diagnosis_${ranks} diagnosis_test RANKS ${ranks})
  endforeach()
  # Without single copy, Open MPI's long messages need their sender, as they do over TCP.
  hnbc_mpi_test(diagnosis_2_rendezvous diagnosis_test RANKS 2 ARGS --gtest_filter=Timeout.*
    ENV OMPI_MCA_btl_vader_single_copy_mechanism=none)
endif()
