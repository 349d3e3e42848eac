cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(URL)
  include(FetchContent)
  FetchContent_Declare(hnbc GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(hnbc)
  if(CMAKE_BUILD_TYPE OR DEFINED BUILD_TESTING OR MPI_CXX_COMPILE_DEFINITIONS MATCHES SKIP_MPICXX)
    message(FATAL_ERROR "hnbc changed this project's settings")
  endif()
else()
  find_package(hnbc ${VERSION} REQUIRED)
endif()

add_executable(app app.cpp)
target_link_libraries(app PRIVATE hnbc::hnbc)

add_executable(plain plain.cpp)
target_compile_features(plain PRIVATE cxx_std_20)
target_link_libraries(plain PRIVATE hnbc::mpi)

file(WRITE ${PROJECT_BINARY_DIR}/mpiexec.txt "${MPIEXEC_EXECUTABLE}")
