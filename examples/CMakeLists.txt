foreach(example quickstart demo asio_coroutines callbacks custom_schedule gradient_buckets pipelined_cg)
  add_executable(${example} ${example}.cpp)
  hnbc_configure(${example})
  target_link_libraries(${example} PRIVATE hnbc::hnbc)
  if(BUILD_TESTING)
    hnbc_mpi_test(example.${example} ${example} RANKS 2)
  endif()
endforeach()

# It needs a GPU to run, so it is built only beside the benchmarks.
if(HNBC_CUDA AND BUILD_TESTING AND HNBC_BENCHMARKS)
  find_library(HNBC_CUDA_RUNTIME cudart_static HINTS ${HNBC_CUDA_INCLUDE}/.. PATH_SUFFIXES lib lib64 REQUIRED)
  add_custom_command(OUTPUT gradient_kernels.o DEPENDS gradient_kernels.cu gradient_kernels.hpp VERBATIM
    COMMAND ${HNBC_NVCC} -c -arch=${HNBC_CUDA_ARCH} -ccbin ${CMAKE_CXX_COMPILER} -allow-unsupported-compiler
            -Wno-deprecated-gpu-targets -Xcompiler -fPIC ${CMAKE_CURRENT_SOURCE_DIR}/gradient_kernels.cu)
  add_executable(gradient_buckets_gpu gradient_buckets_gpu.cpp gradient_kernels.o)
  hnbc_configure(gradient_buckets_gpu)
  target_include_directories(gradient_buckets_gpu SYSTEM PRIVATE ${HNBC_CUDA_INCLUDE})
  target_link_libraries(gradient_buckets_gpu PRIVATE hnbc::hnbc ${HNBC_CUDA_RUNTIME} ${CMAKE_DL_LIBS} rt pthread)
endif()

target_link_libraries(asio_coroutines PRIVATE Boost::headers)
# Boost 1.74 looks for Clang's coroutines only in <experimental/coroutine>.
target_compile_definitions(asio_coroutines PRIVATE BOOST_ASIO_HAS_CO_AWAIT=1 BOOST_ASIO_HAS_STD_COROUTINE=1)
target_compile_options(asio_coroutines PRIVATE -O0)

if(BUILD_TESTING)
  add_test(NAME example.snippets
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/tests/snippets.cmake)
endif()
