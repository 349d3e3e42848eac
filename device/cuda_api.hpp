#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <string>

#include "hnbc/error.hpp"

// cuda.h turns many names into those of later versions, which are the ones to look up.
#define HNBC_QUOTED(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is being declared
#define HNBC_CUDA_FUNCTION(member, name) \
  CudaFunction<decltype(name)> member { library, HNBC_QUOTED(name), #name }
// NOLINTEND(bugprone-macro-parentheses)

namespace hnbc::detail {

/// A function of the driver's. One that the driver is too old for gives CUDA_ERROR_NOT_FOUND.
template <class Signature>
class CudaFunction;

template <class... Arguments>
class CudaFunction<CUresult(Arguments...)> {
 public:
  CudaFunction(void* library, const char* symbol, const char* name)
      : library_{library},
        name_{name},
        function_{reinterpret_cast<CUresult (*)(Arguments...)>(dlsym(library, symbol))} {}

  CUresult attempt(Arguments... arguments) const noexcept {
    return function_ == nullptr ? CUDA_ERROR_NOT_FOUND : function_(arguments...);
  }
  /// Throws Error.
  void operator()(Arguments... arguments) const { check(attempt(arguments...)); }

  void check(CUresult result) const {
    if (result == CUDA_SUCCESS) return;
    const auto words = [&](const char* symbol) {
      const char* text = nullptr;
      CudaFunction<decltype(cuGetErrorString)>{library_, symbol, symbol}.attempt(result, &text);
      return text != nullptr ? text : "error " + std::to_string(result);
    };
    throw Error{
        result == CUDA_ERROR_OUT_OF_MEMORY ? Fault::no_memory : Fault::system,
        std::string{name_} + " failed: " + words("cuGetErrorString") + " (" + words("cuGetErrorName") + ")"};
  }

 private:
  void* library_;
  const char* name_;
  CUresult (*function_)(Arguments...);
};

/// hnbc links to no CUDA library, so that it runs where there is none.
struct CudaApi {
  void* library;
  HNBC_CUDA_FUNCTION(pointer_attributes, cuPointerGetAttributes);
  HNBC_CUDA_FUNCTION(device_of_ordinal, cuDeviceGet);
  HNBC_CUDA_FUNCTION(primary_state, cuDevicePrimaryCtxGetState);
  HNBC_CUDA_FUNCTION(retain_primary, cuDevicePrimaryCtxRetain);
  HNBC_CUDA_FUNCTION(release_primary, cuDevicePrimaryCtxRelease);
  HNBC_CUDA_FUNCTION(current_context, cuCtxGetCurrent);
  HNBC_CUDA_FUNCTION(current_device, cuCtxGetDevice);
  HNBC_CUDA_FUNCTION(push_context, cuCtxPushCurrent);
  HNBC_CUDA_FUNCTION(pop_context, cuCtxPopCurrent);
  HNBC_CUDA_FUNCTION(synchronize_context, cuCtxSynchronize);
  HNBC_CUDA_FUNCTION(priority_range, cuCtxGetStreamPriorityRange);
  HNBC_CUDA_FUNCTION(exchange_capture_mode, cuThreadExchangeStreamCaptureMode);
  HNBC_CUDA_FUNCTION(create_stream, cuStreamCreateWithPriority);
  HNBC_CUDA_FUNCTION(destroy_stream, cuStreamDestroy);
  HNBC_CUDA_FUNCTION(synchronize_stream, cuStreamSynchronize);
  HNBC_CUDA_FUNCTION(context_of_stream, cuStreamGetCtx);
  HNBC_CUDA_FUNCTION(is_capturing, cuStreamIsCapturing);
  HNBC_CUDA_FUNCTION(wait_for_value, cuStreamWaitValue32);
  HNBC_CUDA_FUNCTION(create_event, cuEventCreate);
  HNBC_CUDA_FUNCTION(destroy_event, cuEventDestroy);
  HNBC_CUDA_FUNCTION(record_event, cuEventRecord);
  HNBC_CUDA_FUNCTION(query_event, cuEventQuery);
  HNBC_CUDA_FUNCTION(allocate_pinned, cuMemHostAlloc);
  HNBC_CUDA_FUNCTION(free_pinned, cuMemFreeHost);
  HNBC_CUDA_FUNCTION(allocate, cuMemAlloc);
  HNBC_CUDA_FUNCTION(free, cuMemFree);
  HNBC_CUDA_FUNCTION(copy, cuMemcpyAsync);
  HNBC_CUDA_FUNCTION(copy_rows, cuMemcpy2DAsync);
  HNBC_CUDA_FUNCTION(load_module, cuModuleLoadData);
  HNBC_CUDA_FUNCTION(unload_module, cuModuleUnload);
  HNBC_CUDA_FUNCTION(find_kernel, cuModuleGetFunction);
  HNBC_CUDA_FUNCTION(launch, cuLaunchKernel);
  HNBC_CUDA_FUNCTION(handle_of, cuIpcGetMemHandle);
  HNBC_CUDA_FUNCTION(open_handle, cuIpcOpenMemHandle);
  HNBC_CUDA_FUNCTION(close_handle, cuIpcCloseMemHandle);
};

}  // namespace hnbc::detail
