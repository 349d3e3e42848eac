# hnbc_stand_ins(<target> <source>...) makes an object library. In a program that links it, the linker sends
# all calls of the functions that the sources stand in for to them.
function(hnbc_stand_ins target)
  add_library(${target} OBJECT ${ARGN})
  hnbc_configure(${target})
  target_link_libraries(${target} PUBLIC hnbc_harness_base)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(source ${ARGN})
    file(STRINGS ${source} definitions REGEX "^(FAKE|REAL|REAL_COUNTED|STAND_IN)\\(")
    foreach(definition ${definitions})
      if(definition MATCHES "^FAKE\\(([A-Za-z_]+)")
        target_link_options(${target} INTERFACE LINKER:--wrap=PMPI_${CMAKE_MATCH_1},--wrap=MPI_${CMAKE_MATCH_1})
      elseif(definition MATCHES "^REAL[A-Z_]*\\(([A-Za-z_]+)")
        target_link_options(${target} INTERFACE LINKER:--wrap=PMPI_${CMAKE_MATCH_1})
      elseif(definition MATCHES "^STAND_IN\\([^,]+, ([A-Za-z0-9_]+)")
        target_link_options(${target} INTERFACE LINKER:--wrap=${CMAKE_MATCH_1})
      endif()
    endforeach()
  endforeach()
endfunction()

# The headers of the harness, the fixtures and the engine.
add_library(hnbc_harness_base INTERFACE)
target_include_directories(hnbc_harness_base INTERFACE . .. ../engine/collectives
  $<TARGET_PROPERTY:hnbc_engine,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(hnbc_harness_base INTERFACE hnbc_test_support PkgConfig::hwloc)

# hnbc_inside_program(<target> <source>...) makes a program of the engine's own object files.
function(hnbc_inside_program target)
  add_executable(${target} ${ARGN})
  hnbc_configure(${target})
  # The fixtures come by file name, since their targets would bring in the shared library.
  target_link_libraries(${target} PRIVATE
    $<TARGET_FILE:hnbc_collectives_fixture> $<TARGET_FILE:hnbc_engine_fixture> hnbc_harness_base
    hnbc_engine hnbc_requests hnbc_operands hnbc_schedules)
endfunction()

hnbc_stand_ins(hnbc_fake_mpi fake_communicators.cpp fake_messages.cpp real_calls.cpp)
hnbc_stand_ins(hnbc_fibers fake_system.cpp scheduler.cpp)

hnbc_inside_program(harness_test engines_test.cpp main.cpp)
target_link_libraries(harness_test PRIVATE hnbc_fake_mpi hnbc_fibers)
hnbc_mpi_test(harness harness_test RANKS 1)

add_subdirectory(../faults ../faults)
add_subdirectory(../soak ../soak)
# scripts/sanitize-threads builds the engine for it.
if(CMAKE_CXX_FLAGS MATCHES "HNBC_REGISTRY_PER_RANK")
  add_subdirectory(../races ../races)
endif()
