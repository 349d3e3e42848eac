foreach(example quickstart demo)
  add_executable(${example} ${example}.cpp)
  hnbc_configure(${example})
  target_link_libraries(${example} PRIVATE hnbc::hnbc)
  if(BUILD_TESTING)
    hnbc_mpi_test(example.${example} ${example} RANKS 2)
  endif()
endforeach()

# The demo shares the benchmarks' timing loop.
target_include_directories(demo PRIVATE ${PROJECT_SOURCE_DIR}/benchmarks)
