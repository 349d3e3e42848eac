add_executable(interpose_test
  errors_test.cpp fixture.cpp jobs_test.cpp large_test.cpp mpi_trial.cpp progress_test.cpp requests_test.cpp
  results_test.cpp)
hnbc_configure(interpose_test)
target_link_libraries(interpose_test PRIVATE hnbc::mpi hnbc_collectives_fixture ${CMAKE_DL_LIBS})
target_compile_options(interpose_test PRIVATE -O0)

# All that the tests of this folder need.
add_custom_target(interpose_tests DEPENDS interpose_test)

# interpose_test(<name> <ranks> <gtest filter> [VAR=value ...])
function(interpose_test name ranks filter)
  hnbc_mpi_test(interpose_${name} interpose_test RANKS ${ranks} ARGS --gtest_filter=${filter} ENV HNBC_REPORT=1 ${ARGN})
  set_tests_properties(interpose_${name} PROPERTIES TIMEOUT 120 FAIL_REGULAR_EXPRESSION "served 0 ")
endfunction()

set(usual -DropInOwnThread.*:DropInJobs.*:DropInLarge.*:DropInLoad.*:DropInCrowd.*)
set(results DropInResults.*:DropInRequests.*:DropInErrors.*:Mixture.*)
interpose_test(1 1 ${usual})
# With junk in all memory that the MPI library does not initialise.
interpose_test(2 2 ${usual} MALLOC_PERTURB_=165)
interpose_test(2_messages 2 ${usual} HNBC_NODES=0,1 HNBC_CHUNK_BYTES=4096)
interpose_test(2_threads 2 DropInThreads.*:DropInProgress.*:Mixture.* TEST_THREADS=1)
interpose_test(2_own_thread 2 DropInOwnThread.*:DropInProgress.*:DropInRequests.*:Mixture.* HNBC_PROGRESS=thread)
interpose_test(2_disabled 2 DropInProgress.InABlockingCollective HNBC_DISABLE=bcast)
interpose_test(2_checked 2 DropInErrors.AnEmptySendBuffer* HNBC_CHECK=1)
interpose_test(2_load 2 DropInLoad.*)
interpose_test(5_crowd 5 DropInCrowd.*)
interpose_test(5 5 ${usual})
foreach(nodes 0,0,1,1 0,0,0,1 0,1,1,0 0,1,2,3)
  interpose_test(4_on_${nodes} 4 ${results} HNBC_NODES=${nodes} HNBC_CHUNK_BYTES=1024)
endforeach()

# Debian's MPICH 4 cannot spawn, and neither can Open MPI 5 from conda-forge.
if(MPI_CXX_LIBRARY_VERSION_STRING MATCHES "^(Open MPI v4|MPICH Version:[ \t]+[5-9])")
  interpose_test(jobs 2 DropInJobs.*)
  set_tests_properties(interpose_jobs PROPERTIES FAIL_REGULAR_EXPRESSION "served 0 |handed 0 ")
endif()

# A sanitizer's runtime would have to be preloaded first, and doubles the memory.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()
interpose_test(large 2 DropInLarge.*)
set_tests_properties(interpose_large PROPERTIES LABELS large RUN_SERIAL ON)
if(NOT HNBC_COMMAND)
  return()
endif()

add_executable(interpose_program program.cpp)
add_executable(interpose_without without.cpp)
add_executable(interpose_wrong wrong_programs.cpp)
add_library(interpose_profiler SHARED profiler.cpp)
add_library(interpose_gpu_driver SHARED gpu_driver.cpp)
add_library(interpose_start_in_c SHARED start_in_c.cpp)
set_target_properties(interpose_gpu_driver PROPERTIES OUTPUT_NAME cuda LIBRARY_OUTPUT_DIRECTORY driver)
target_include_directories(interpose_without PRIVATE ..)
foreach(target program without wrong profiler gpu_driver start_in_c)
  hnbc_configure(interpose_${target})
  target_link_libraries(interpose_${target} PRIVATE MPI::MPI_CXX)
  add_dependencies(interpose_tests interpose_${target} hnbc_command)
endforeach()

# preload_test(<case> [VAR=value ...]); see ./check.
function(preload_test case)
  add_test(NAME preload.${case} COMMAND ${CMAKE_COMMAND} -E env ${hnbc_mpi_env}
    SOURCE=${CMAKE_CURRENT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND} MPIEXEC=${MPIEXEC_EXECUTABLE}
    HNBC=$<TARGET_FILE:hnbc_command> DROP_IN=$<TARGET_FILE:hnbc_mpi> PROGRAM=$<TARGET_FILE:interpose_program>
    WITHOUT=$<TARGET_FILE:interpose_without> PROFILER=$<TARGET_FILE:interpose_profiler>
    GPU_DRIVER=$<TARGET_FILE:interpose_gpu_driver> WITH_CUDA=$<BOOL:${HNBC_CUDA}>
    ${ARGN} bash ${CMAKE_CURRENT_SOURCE_DIR}/check ${case})
  set_tests_properties(preload.${case} PROPERTIES TIMEOUT 120 LABELS preload)
endfunction()

foreach(case report disable gpu profiler sandbox killed command_line doctor tune)
  preload_test(${case})
endforeach()
add_test(NAME preload.wrong_programs COMMAND ${CMAKE_COMMAND} -E env ${hnbc_mpi_env}
  SOURCE=${CMAKE_CURRENT_SOURCE_DIR} MPIEXEC=${MPIEXEC_EXECUTABLE} HNBC=$<TARGET_FILE:hnbc_command>
  WRONG=$<TARGET_FILE:interpose_wrong> bash ${CMAKE_CURRENT_SOURCE_DIR}/check_wrong_programs)
set_tests_properties(preload.wrong_programs PROPERTIES TIMEOUT 120 LABELS preload)
# The libraries under two MPIs from different places may keep the loader from getting that far.
cmake_path(GET MPI_CXX_COMPILER PARENT_PATH wrappers)
if(other_wrapper MATCHES "^${wrappers}/")
  preload_test(wrong_mpi OTHER_MPICXX=${other_wrapper})
endif()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  set(MPI_DETERMINE_LIBRARY_VERSION OFF)
  find_package(MPI QUIET COMPONENTS Fortran)
endif()
if(MPI_Fortran_HAVE_F08_MODULE)
  function(fortran_program name binding)
    add_executable(program_${name} program.F90)
    target_compile_definitions(program_${name} PRIVATE WITH_${binding})
    if(MPI_CXX_LIBRARY_VERSION_STRING MATCHES "^Open MPI v4")
      target_compile_definitions(program_${name} PRIVATE OPEN_MPI_4)
    endif()
    # Without a module, MPI's calls look as if they were made with the wrong types.
    target_compile_options(program_${name} PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-fallow-argument-mismatch -w>)
    target_link_libraries(program_${name} PRIVATE MPI::MPI_Fortran interpose_start_in_c ${ARGN})
    set_target_properties(program_${name} PROPERTIES Fortran_MODULE_DIRECTORY ${name} LINKER_LANGUAGE Fortran)
    add_dependencies(interpose_tests program_${name})
  endfunction()
  fortran_program(mpif_h MPIF_H)
  fortran_program(mpi MPI)
  fortran_program(mpi_f08 MPI_F08)
  fortran_program(linked MPI_F08 hnbc::mpi)
  preload_test(fortran FORTRAN=${CMAKE_CURRENT_BINARY_DIR})
else()
  message(STATUS "Leaving out the Fortran tests: this MPI has no mpi_f08 module for a compiler here")
endif()

# Debian's mpi4py is for its own Python and for Open MPI 4.
find_path(mpi4py_package mpi4py/__init__.py PATHS /usr/lib/python3/dist-packages NO_DEFAULT_PATH NO_CACHE)
if(mpi4py_package AND MPI_CXX_LIBRARY_VERSION_STRING MATCHES "^Open MPI v4.*Debian")
  preload_test(python PYTHON=/usr/bin/python3)
endif()
