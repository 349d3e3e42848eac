find_package(Threads REQUIRED)

set(hot
  collectives/binding.cpp collectives/buffers.cpp collectives/operation.cpp collectives/ops.cpp
  collectives/persistent_request.cpp collectives/request.cpp collectives/to_mpi.cpp
  communicators/communicators.cpp communicators/program_cache.cpp communicators/relay.cpp
  core.cpp engine.cpp errors.cpp registry.cpp
  progress/arrivals.cpp progress/callbacks.cpp progress/failure.cpp progress/laggards.cpp progress/mailroom.cpp
  progress/progress.cpp progress/takeovers.cpp progress/task_runner.cpp
  transport/message_link.cpp transport/messages.cpp transport/shared_memory.cpp transport/single_copy.cpp)
set(cold
  allocator.cpp report.cpp collectives/compile_call.cpp collectives/compile_schedule.cpp collectives/updates.cpp
  communicators/neighbours.cpp library/mpi_name.cpp progress/progress_thread.cpp
  settings/agreement.cpp settings/environment.cpp settings/settings.cpp settings/tuning_file.cpp
  settings/typed_names.cpp
  topology/host.cpp topology/machine.cpp topology/survey.cpp topology/topology.cpp
  transport/arena.cpp transport/shared_heap.cpp)
set(diagnosis
  checker.cpp clock_offset.cpp declaration.cpp diagnosis.cpp mismatch.cpp trace.cpp trace_file.cpp type_signature.cpp
  waits.cpp watchdog.cpp words.cpp)
list(TRANSFORM diagnosis PREPEND diagnosis/)
set(device
  progress/device_turns.cpp device/device_task.cpp device/devices.cpp device/loans.cpp device/shared_allocations.cpp
  device/staging.cpp)
hnbc_layer(engine SOURCES ${device} ${hot} ${cold} ${diagnosis}
  USES hnbc_device hnbc_requests hnbc_operands hnbc_schedules MPI::MPI_CXX PkgConfig::hwloc Threads::Threads ${CMAKE_DL_LIBS})

# Few units, since starting and waiting inline all that they can see.
set_target_properties(hnbc_engine PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${hot} PROPERTIES UNITY_GROUP hot)
set_source_files_properties(${cold} PROPERTIES UNITY_GROUP cold)
set_source_files_properties(${device} PROPERTIES UNITY_GROUP device)
set_source_files_properties(${diagnosis} PROPERTIES UNITY_GROUP diagnosis)
target_link_libraries(hnbc_engine PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(settings/tuning_file.cpp diagnosis/trace.cpp PROPERTIES COMPILE_OPTIONS -O1)
string(REGEX REPLACE "[,\n].*" "" mpi_library "${MPI_CXX_LIBRARY_VERSION_STRING}")
string(REGEX REPLACE "[ \t]+" " " mpi_library "${mpi_library}")
set_source_files_properties(library/mpi_name.cpp PROPERTIES COMPILE_DEFINITIONS HNBC_MPI_LIBRARY="${mpi_library}")
# Copying a fresh struct in vector registers stalls until all earlier stores have landed, and one of
# those is usually a message on its way to another core.
target_compile_options(hnbc_engine PUBLIC -fno-tree-vectorize -fno-tree-slp-vectorize)
# PREFETCHW, which older x86-64 processors take for a no-op.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(hnbc_engine PRIVATE -mprfchw)
endif()

add_library(hnbc SHARED)
add_library(hnbc::hnbc ALIAS hnbc)
hnbc_configure(hnbc)
target_include_directories(hnbc PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(hnbc PUBLIC MPI::MPI_CXX PRIVATE hnbc_engine hnbc_public_verifier)
set_target_properties(hnbc PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
