# Only the toolkit's headers and nvcc are used, so CMake's CUDA language is left out, and its checks with it.
find_program(HNBC_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH ENV CUDA_HOME
  PATHS /usr/local/cuda PATH_SUFFIXES bin DOC "CUDA's compiler")
set(usable OFF)
if(HNBC_NVCC)
  file(REAL_PATH ${HNBC_NVCC} nvcc)
  cmake_path(GET nvcc PARENT_PATH programs)
  find_path(HNBC_CUDA_INCLUDE cuda.h DOC "Where cuda.h is"
    HINTS ${programs}/../include ${programs}/../targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include
          ${programs}/../targets/sbsa-linux/include)
  if(HNBC_CUDA_INCLUDE)
    file(STRINGS ${HNBC_CUDA_INCLUDE}/cuda.h version REGEX "^#define CUDA_VERSION ")
    string(REGEX MATCH "[0-9]+" version "${version}")
    # C++20 came with CUDA 12.
    if(version GREATER_EQUAL 12000 AND NOT CMAKE_CROSSCOMPILING)
      set(usable ON)
    endif()
  endif()
endif()
option(HNBC_CUDA "Take buffers in GPU memory (needs the CUDA toolkit, 12 or later)" ${usable})
set(HNBC_CUDA_ARCH compute_75 CACHE STRING "nvcc's -arch for the kernels; the driver compiles a compute_ one")

if(NOT HNBC_CUDA)
  message(STATUS "Leaving out GPU buffers: -DHNBC_CUDA=ON builds them, with the CUDA toolkit")
  hnbc_layer(device SOURCES loader_watch.cpp no_cuda.cpp USES hnbc_operands ${CMAKE_DL_LIBS})
  return()
endif()
if(NOT HNBC_NVCC OR NOT HNBC_CUDA_INCLUDE)
  message(FATAL_ERROR "HNBC_CUDA needs nvcc and cuda.h; name the toolkit with -DCUDAToolkit_ROOT=DIRECTORY")
endif()

# A result's bits must be the host's, so nothing is fused, flushed to zero or approximated. The host's
# compiler only preprocesses, so its version does not matter.
set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
add_custom_command(OUTPUT ${image}
  COMMAND ${HNBC_NVCC} -fatbin -arch=${HNBC_CUDA_ARCH} -std=c++20 --expt-relaxed-constexpr
          --fmad=false --ftz=false --prec-div=true -allow-unsupported-compiler -Wno-deprecated-gpu-targets
          "$<$<BOOL:${HNBC_WERROR}>:--Werror=all-warnings>" -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include
          -MD -MF ${image}.d -o ${image} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu
  DEPENDS kernels.cu DEPFILE ${image}.d COMMAND_EXPAND_LISTS VERBATIM)
set_source_files_properties(kernel_image.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS HNBC_KERNEL_IMAGE="${image}" COMPILE_OPTIONS -fno-lto)

hnbc_layer(device SOURCES cuda.cpp kernel_image.cpp loader_watch.cpp USES hnbc_operands ${CMAKE_DL_LIBS})
target_include_directories(hnbc_device SYSTEM PRIVATE ${HNBC_CUDA_INCLUDE})
