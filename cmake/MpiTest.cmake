# Tests that run under mpiexec.

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/mpi.env hnbc_mpi_env REGEX "^[A-Z]")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/mpi.env)

add_library(hnbc_mpi_leaks OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/sanitize/mpi_leaks.cpp)
hnbc_configure(hnbc_mpi_leaks)
target_link_libraries(hnbc_mpi_leaks PRIVATE MPI::MPI_CXX)

# hnbc_mpi_test(<name> <target> RANKS <n> [ENV VAR=value ...] [ARGS ...]) runs a program under mpiexec.
function(hnbc_mpi_test name target)
  cmake_parse_arguments(arg "" "RANKS" "ENV;ARGS" ${ARGN})
  add_test(NAME ${name}
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${arg_RANKS} ${MPIEXEC_PREFLAGS}
            $<TARGET_FILE:${target}> ${arg_ARGS})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 300 PROCESSORS ${arg_RANKS} ENVIRONMENT "${hnbc_mpi_env};${arg_ENV}")
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=[^ ]*address")
    target_link_libraries(${target} PRIVATE hnbc_mpi_leaks)
  endif()
endfunction()
