# Choosing an MPI, for hnbc's own build and for the installed package.

# Call before find_package(MPI). Left alone, that takes mpiexec and the other languages' wrappers from the
# system's default MPI, whichever one MPI_CXX_COMPILER belongs to.
function(hnbc_follow_mpi_wrapper)
  if(NOT MPI_CXX_COMPILER)
    set(MPI_CXX_COMPILER "${CMAKE_CXX_COMPILER}")  # which may itself be a wrapper
  endif()
  find_program(hnbc_mpi_wrapper NAMES "${MPI_CXX_COMPILER}" NO_CACHE)
  if(hnbc_mpi_wrapper MATCHES "^(.*)/bin/mpi[^/.-]*([^/]*)$")
    set(MPI_HOME "${CMAKE_MATCH_1}" PARENT_SCOPE)
    set(MPI_EXECUTABLE_SUFFIX "${CMAKE_MATCH_2}" PARENT_SCOPE)
  endif()
endfunction()

# Call after find_package(MPI). Gives the library's name and major version, such as "Open MPI v4", or
# nothing if they are unknown. Libraries that share these are taken to share an ABI.
function(hnbc_mpi_series result)
  string(REGEX MATCH "^[^0-9]*[0-9]+" series "${MPI_CXX_LIBRARY_VERSION_STRING}")
  string(REGEX REPLACE "[ \t\n]+" " " series "${series}")
  set(${result} "${series}" PARENT_SCOPE)
endfunction()

# Call after find_package(MPI), which keeps the flags that it has cached even if MPI_CXX_COMPILER changes.
function(hnbc_refuse_mpi_switch)
  find_program(hnbc_mpi_wrapper NAMES "${MPI_CXX_COMPILER}" NO_CACHE)
  file(REAL_PATH "${hnbc_mpi_wrapper}" wrapper)
  if(NOT DEFINED HNBC_FIRST_MPI_WRAPPER)
    set(HNBC_FIRST_MPI_WRAPPER "${wrapper}" CACHE INTERNAL "")
  elseif(NOT wrapper STREQUAL HNBC_FIRST_MPI_WRAPPER)
    message(FATAL_ERROR "${CMAKE_BINARY_DIR} was set up for another MPI than ${MPI_CXX_COMPILER}. "
      "Remove it, or use another build directory.")
  endif()
endfunction()

# Asking for the version runs a program.
if(NOT CMAKE_CROSSCOMPILING)
  set(MPI_DETERMINE_LIBRARY_VERSION ON)
endif()
