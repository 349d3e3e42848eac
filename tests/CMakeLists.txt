find_package(GTest REQUIRED)

# Tests spend longer in the compiler than they run.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>)

add_library(hnbc_test_support STATIC support/mpi_main.cpp support/random_datatype.cpp)
# A program may have a main() of its own.
set_source_files_properties(support/mpi_main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
hnbc_configure(hnbc_test_support)
target_include_directories(hnbc_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(hnbc_test_support PUBLIC MPI::MPI_CXX GTest::gtest)

# An MPI that this build is not for.
if(MPI_CXX_LIBRARY_VERSION_STRING MATCHES "Open MPI")
  find_program(other_wrapper mpicxx.mpich NO_CACHE)
else()
  find_program(other_wrapper mpicxx.openmpi NO_CACHE)
endif()

if(HNBC_MPI_INDEPENDENT_TESTS)
  add_subdirectory(schedules)
  add_subdirectory(tools)
  if(HNBC_COMMAND)
    add_subdirectory(inspection)
  endif()
endif()
if(HNBC_SIMULATION)
  add_subdirectory(simulation)
endif()
add_subdirectory(operands)
add_subdirectory(requests)
add_subdirectory(engine)
add_subdirectory(engine/collectives)
add_subdirectory(engine/diagnosis)
add_subdirectory(interpose)
if(HNBC_MPI_INDEPENDENT_TESTS)
  add_subdirectory(harness)
endif()
add_subdirectory(package)
