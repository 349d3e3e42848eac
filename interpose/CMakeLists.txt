hnbc_layer(interpose
  SOURCES
    blocking_messages.cpp collectives.cpp completion.cpp gpu.cpp handed_over.cpp lifetimes.cpp meetings.cpp
    memory.cpp mpi_call.cpp new_communicators.cpp own_comm.cpp right_mpi.cpp serve.cpp service.cpp shared_objects.cpp
    symbols.cpp tickets.cpp windows.cpp
  USES hnbc_engine)

# It holds an engine of its own, so that there is one file to preload.
add_library(hnbc_mpi SHARED)
add_library(hnbc::mpi ALIAS hnbc_mpi)
hnbc_configure(hnbc_mpi)
target_link_libraries(hnbc_mpi PUBLIC MPI::MPI_CXX PRIVATE hnbc_interpose)
target_link_options(hnbc_mpi PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# A Fortran program names none of its symbols, so a linker might drop it. This also puts it before MPI.
target_link_options(hnbc_mpi INTERFACE
  "SHELL:-Wl,--push-state,--no-as-needed \"$<TARGET_FILE:hnbc::mpi>\" -Wl,--pop-state")
set_target_properties(hnbc_mpi PROPERTIES EXPORT_NAME mpi LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
