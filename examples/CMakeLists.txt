foreach(example quickstart demo asio_coroutines callbacks custom_schedule gradient_buckets pipelined_cg)
  add_executable(${example} ${example}.cpp)
  hnbc_configure(${example})
  target_link_libraries(${example} PRIVATE hnbc::hnbc)
  if(BUILD_TESTING)
    hnbc_mpi_test(example.${example} ${example} RANKS 2)
  endif()
endforeach()

# The demo shares the benchmarks' timing loop.
target_include_directories(demo PRIVATE ${PROJECT_SOURCE_DIR}/benchmarks)
target_link_libraries(asio_coroutines PRIVATE Boost::headers)
# Boost 1.74 looks for Clang's coroutines only in <experimental/coroutine>.
target_compile_definitions(asio_coroutines PRIVATE BOOST_ASIO_HAS_CO_AWAIT=1 BOOST_ASIO_HAS_STD_COROUTINE=1)
target_compile_options(asio_coroutines PRIVATE -O0)

if(BUILD_TESTING)
  add_test(NAME example.snippets
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/tests/snippets.cmake)
endif()
