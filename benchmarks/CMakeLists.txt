find_package(benchmark REQUIRED)

add_library(hnbc_cases OBJECT cases/case.cpp cases/items.cpp cases/native.cpp cases/rows.cpp)
hnbc_configure(hnbc_cases)
target_link_libraries(hnbc_cases PUBLIC hnbc::hnbc)
add_subdirectory(peers)

add_executable(hnbc_bench
  allocator.cpp arithmetic.cpp collectives.cpp diagnosis.cpp drop_in.cpp embedding.cpp engine.cpp examples.cpp harness.cpp
  late_peers.cpp overlap.cpp schedules.cpp)
target_include_directories(hnbc_bench PRIVATE ${PROJECT_SOURCE_DIR}/examples ${PROJECT_SOURCE_DIR}/tests)
hnbc_configure(hnbc_bench)
target_link_libraries(hnbc_bench PRIVATE hnbc_cases benchmark::benchmark ${CMAKE_DL_LIBS})
# drop_in.cpp stands before a function of Open MPI's.
set_target_properties(hnbc_bench PROPERTIES ENABLE_EXPORTS ON)

if(HNBC_CUDA)
  target_sources(hnbc_bench PRIVATE gpu.cpp ../tests/gpu/cuda.cpp)
  target_compile_definitions(hnbc_bench PRIVATE BENCH_CUDA)
  target_include_directories(hnbc_bench PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(hnbc_bench SYSTEM PRIVATE ${HNBC_CUDA_INCLUDE})
endif()

add_executable(hnbc_wire wire.cpp)
hnbc_configure(hnbc_wire)

if(HNBC_MPI_INDEPENDENT_TESTS)
  add_executable(hnbc_plan_bench plans.cpp)
  hnbc_configure(hnbc_plan_bench)
  target_link_libraries(hnbc_plan_bench PRIVATE hnbc_schedules benchmark::benchmark)
endif()
