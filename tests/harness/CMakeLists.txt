# The engine's own object files, with the linker sending their calls of MPI and of the system to stand-ins.
set(stand_ins fake_communicators.cpp fake_messages.cpp fake_system.cpp)
add_executable(harness_test engines_test.cpp main.cpp scheduler.cpp ${stand_ins})
hnbc_configure(harness_test)
target_include_directories(harness_test PRIVATE .. ../engine/collectives)
# The fixtures come by file name, since their targets would bring in the shared library.
target_link_libraries(harness_test PRIVATE
  $<TARGET_FILE:hnbc_collectives_fixture> $<TARGET_FILE:hnbc_engine_fixture> hnbc_test_support
  hnbc_engine hnbc_requests hnbc_operands hnbc_schedules)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${stand_ins})
foreach(source ${stand_ins})
  file(STRINGS ${source} definitions REGEX "^(FAKE|STAND_IN)\\(")
  foreach(definition ${definitions})
    if(definition MATCHES "^FAKE\\(([A-Za-z_]+)")
      target_link_options(harness_test PRIVATE LINKER:--wrap=PMPI_${CMAKE_MATCH_1},--wrap=MPI_${CMAKE_MATCH_1})
    elseif(definition MATCHES "^STAND_IN\\([^,]+, ([A-Za-z0-9_]+)")
      target_link_options(harness_test PRIVATE LINKER:--wrap=${CMAKE_MATCH_1})
    endif()
  endforeach()
endforeach()

hnbc_mpi_test(harness harness_test RANKS 1)
