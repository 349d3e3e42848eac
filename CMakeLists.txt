cmake_minimum_required(VERSION 3.25)
project(hnbc VERSION 0.1.0 DESCRIPTION "Fast non-blocking MPI collectives" LANGUAGES CXX)

option(HNBC_WERROR "Treat compiler warnings as errors" OFF)
option(HNBC_UNITY "Compile each target as one unit: it builds faster, and the hot path inlines across files" ON)
set(CMAKE_UNITY_BUILD ${HNBC_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Optimise unless told otherwise. Inside another project the build type is not ours to set, so there
# the flags go to this directory alone.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  elseif(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
    string(APPEND CMAKE_CXX_FLAGS " ${CMAKE_CXX_FLAGS_RELEASE}")
  endif()
endif()

include(cmake/MpiChoice.cmake)
hnbc_follow_mpi_wrapper()
# FindMPI caches this, which would take MPI's C++ bindings away from a parent project.
if(PROJECT_IS_TOP_LEVEL)
  set(MPI_CXX_SKIP_MPICXX ON)
endif()
find_package(MPI 3.0 REQUIRED COMPONENTS CXX)
hnbc_refuse_mpi_switch()
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(hwy 1.0 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.0)

include(GNUInstallDirs)
include(cmake/Layers.cmake)

add_subdirectory(schedules)
add_subdirectory(operands)
add_subdirectory(requests)
add_subdirectory(engine)
add_subdirectory(interpose)
include(cmake/Install.cmake)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# Keeps a build directory of any name out of git.
if(NOT EXISTS ${PROJECT_BINARY_DIR}/.gitignore)
  file(WRITE ${PROJECT_BINARY_DIR}/.gitignore "*\n")
endif()

# These default to what the machine has, so that a plain build needs no more than the library does.
find_package(GTest QUIET)
find_package(benchmark QUIET)
find_package(CLI11 QUIET)
option(HNBC_COMMAND "Build the hnbc command (needs CLI11)" ${CLI11_FOUND})
option(BUILD_TESTING "Build the tests (needs GoogleTest)" ${GTest_FOUND})
option(HNBC_BENCHMARKS "Build the benchmarks with the tests (needs Google Benchmark)" ${benchmark_FOUND})
option(HNBC_MPI_INDEPENDENT_TESTS "Include the tests that come out the same on every MPI" ON)

if(HNBC_COMMAND)
  add_subdirectory(inspection)
  add_subdirectory(tools)
else()
  message(STATUS "Leaving out the hnbc command: -DHNBC_COMMAND=ON builds it, with CLI11")
endif()

# It uses no MPI, so one build of it is enough.
pkg_check_modules(simgrid QUIET simgrid>=3.32)
set(hnbc_can_simulate OFF)
if(simgrid_FOUND AND BUILD_TESTING AND HNBC_MPI_INDEPENDENT_TESTS)
  set(hnbc_can_simulate ON)
endif()
option(HNBC_SIMULATION "Build the simulation (needs SimGrid)" ${hnbc_can_simulate})
if(HNBC_SIMULATION)
  add_subdirectory(simulation)
endif()

option(HNBC_FUZZERS "Build the fuzzers (needs Clang and its libFuzzer)" OFF)
if(HNBC_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()

if(BUILD_TESTING)
  enable_testing()
  include(cmake/MpiTest.cmake)
  add_subdirectory(tests)
  if(HNBC_BENCHMARKS)
    add_subdirectory(benchmarks)
  endif()
else()
  message(STATUS "Leaving out the tests and benchmarks: -DBUILD_TESTING=ON builds them, with GoogleTest")
endif()
add_subdirectory(examples)
