find_package(GTest REQUIRED)

add_library(hnbc_test_support STATIC support/mpi_main.cpp support/random_datatype.cpp)
hnbc_configure(hnbc_test_support)
target_include_directories(hnbc_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(hnbc_test_support PUBLIC MPI::MPI_CXX GTest::gtest)

# hnbc_mpi_test(<name> <target> RANKS <n> [ENV VAR=value ...] [ARGS ...]) runs a program under mpiexec.
function(hnbc_mpi_test name target)
  cmake_parse_arguments(arg "" "RANKS" "ENV;ARGS" ${ARGN})
  add_test(NAME ${name}
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${arg_RANKS} $<TARGET_FILE:${target}> ${arg_ARGS})
  set(open_mpi OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 PROCESSORS ${arg_RANKS} ENVIRONMENT "${open_mpi};${arg_ENV}")
endfunction()

add_subdirectory(schedules)
add_subdirectory(operands)
add_subdirectory(requests)
add_subdirectory(engine)
