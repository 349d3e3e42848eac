// Stands in for libcuda.so.1, with as much of the driver's API as hnbc and its tests use.

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "controls.hpp"
#include "device/kernel_bodies.hpp"
#include "machine.hpp"

namespace stand_in {
namespace {

using hnbc::detail::DeviceCopy;
using hnbc::detail::DeviceFold;
using hnbc::detail::Runs;

/// It is never destroyed, since the program may call until its very end.
struct Driver : Machine {
  std::mutex mutex;
  bool initialised = false;
  std::array<CUctx_st, 2> contexts;
  std::list<CUevent_st> events;
  std::string failing_prefix;
  long successes = 0;
  long failures = 0;
};
Driver& gpu = *new Driver;

struct ContextStack {
  std::array<CUcontext, 8> contexts;
  std::size_t depth;
};
thread_local ContextStack stack;

CUcontext current() {
  require(stack.depth != 0, "no context is current");
  return stack.contexts[stack.depth - 1];
}

int ordinal_of(CUcontext context) { return static_cast<int>(context - gpu.contexts.data()); }

CUstream resolved(CUstream stream) {
  return reinterpret_cast<std::uintptr_t>(stream) <= 2 ? current()->default_stream : stream;
}

CUstream own(CUstream stream) {
  require(resolved(stream)->context == current(), "a stream is not of the current context");
  return resolved(stream);
}

enum class Fails : bool { never, on_demand };

template <Fails fails = Fails::on_demand, class Body>
CUresult call(std::string_view name, Body body) {
  const std::scoped_lock locked{gpu.mutex};
  ++gpu.counts[std::string{name.substr(0, name.find('_'))}];
  if (!gpu.initialised) return CUDA_ERROR_NOT_INITIALIZED;
  if (fails == Fails::on_demand && gpu.failures != 0 && name.starts_with(gpu.failing_prefix) &&
      gpu.successes-- <= 0) {
    --gpu.failures;
    ++gpu.counts["failures"];
    return CUDA_ERROR_ECC_UNCORRECTABLE;
  }
  if constexpr (std::is_void_v<decltype(body())>) {
    return body(), CUDA_SUCCESS;
  } else {
    return body();
  }
}

/// Other threads may call meanwhile.
CUresult wait_for(CUstream stream) {
  for (;; sched_yield()) {
    const std::scoped_lock locked{gpu.mutex};
    if (Machine::run(stream)) return CUDA_SUCCESS;
  }
}

CUresult allocate(std::string_view name, Memory memory, CUdeviceptr* address, std::size_t bytes) {
  return call(name, [&] {
    gpu.synchronize_implicitly(current());
    *address = gpu.allocate(memory, current(), bytes).start;
  });
}

/// Unlike CUDA's, it does not let work that uses the memory finish first.
CUresult free(std::string_view name, CUdeviceptr address) {
  return call<Fails::never>(name, [&] { gpu.free(address); });
}

bool is_on_device(CUdeviceptr address) {
  return gpu.find(address) != nullptr && gpu.find(address)->memory != Memory::pinned;
}

/// With pageable memory the caller waits.
CUresult copy(std::string_view name, const Runs& runs, CUstream stream) {
  bool pageable = false;
  const CUresult result = call(name, [&] {
    require(is_on_device(runs.to) || is_on_device(runs.from) || runs.count == 1,
            "rows are copied within the host");
    if (runs.count > 1 && is_on_device(runs.to) && is_on_device(runs.from)) return CUDA_ERROR_INVALID_VALUE;
    pageable = gpu.find(runs.to) == nullptr || gpu.find(runs.from) == nullptr;
    if (pageable) ++gpu.counts["pageable copies"];
    if (!is_on_device(runs.to)) gpu.counts["bytes to the host"] += static_cast<long>(runs.bytes * runs.count);
    gpu.enqueue(stream = own(stream), [runs, pageable] {
      require(pageable || (gpu.find(runs.to) != nullptr && gpu.find(runs.from) != nullptr),
              "memory was freed while a copy was in flight");
      for (std::size_t run = 0; run < runs.count; ++run) {
        std::memcpy(gpu.reach(runs.to + run * runs.to_step, runs.bytes),
                    gpu.reach(runs.from + run * runs.from_step, runs.bytes), runs.bytes);
      }
    });
    return CUDA_SUCCESS;
  });
  return pageable ? wait_for(stream) : result;
}

// A few threads do the work of a whole grid, the last one first.
constexpr std::size_t threads = 3;

void run_fold(CUcontext context, DeviceFold fold) {
  const std::size_t alignment = device_alignment(fold.op, fold.element);
  const auto reach = [&](std::uintptr_t& address) {
    require(alignment != 0 && address % alignment == 0, "a kernel's address is misaligned");
    address = gpu.reach_from(context, address, fold.bytes);
  };
  reach(fold.result);
  for (std::size_t operand = 0; operand < fold.count; ++operand) reach(fold.operands[operand]);
  for (std::size_t thread = threads; thread-- != 0;) fold_share(fold, {thread, threads});
}

void run_copy(CUcontext context, Runs runs) {
  const auto reach = [&](std::uintptr_t& address, std::uintptr_t step) {
    gpu.reach_from(context, address + (runs.count - 1) * step, runs.bytes);
    address = gpu.reach_from(context, address, runs.bytes);
  };
  reach(runs.to, runs.to_step);
  reach(runs.from, runs.from_step);
  for (std::size_t thread = threads; thread-- != 0;) copy_share(runs, {thread, threads});
}

enum class Kernel : std::uintptr_t { fold = 1, copy };

struct IpcHandle {
  int process;
  int file;
  CUdeviceptr start;
  std::size_t bytes;
  unsigned long long id;
  ino_t inode;
  std::array<char, 24> unused;
};

void describe(const Allocation* allocation, CUpointer_attribute attribute, void* value) {
  const Allocation none{};
  const Allocation& it = allocation != nullptr ? *allocation : none;
  const auto put = [value](auto fact) { std::memcpy(value, &fact, sizeof fact); };
  const unsigned type = it.memory == Memory::pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  // clang-format off
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:      return put(allocation != nullptr ? type : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:       return put(it.memory == Memory::managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:   return put(allocation != nullptr ? ordinal_of(it.context) : -2);
    case CU_POINTER_ATTRIBUTE_CONTEXT:          return put(reinterpret_cast<std::uintptr_t>(it.memory == Memory::pooled ? nullptr : it.context));
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:        return put(it.id);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return put(it.start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:       return put(it.bytes);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE: return put(allocation != nullptr && it.memory == Memory::device);
    default:                                    require(false, "an attribute that it does not know");
  }
  // clang-format on
}

}  // namespace
}  // namespace stand_in

using namespace stand_in;

long stand_in_count(const char* what) {
  const std::scoped_lock locked{gpu.mutex};
  return gpu.counts[what];
}

void stand_in_fail(const char* prefix, long successes, long failures) {
  const std::scoped_lock locked{gpu.mutex};
  gpu.failing_prefix = prefix;
  gpu.successes = successes;
  gpu.failures = failures;
}

void stand_in_stall(bool stalled) {
  const std::scoped_lock locked{gpu.mutex};
  gpu.stalled = stalled;
}

// cuda.h has declared all these as extern "C".

CUresult cuGetErrorName(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_ECC_UNCORRECTABLE ? "CUDA_ERROR_ECC_UNCORRECTABLE" : nullptr;
  return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_ECC_UNCORRECTABLE ? "the stand-in was told to fail" : nullptr;
  return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuInit(unsigned /*flags*/) {
  const std::scoped_lock locked{gpu.mutex};
  gpu.initialised = true;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return call(__func__, [&] { *count = static_cast<int>(gpu.contexts.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return call(__func__, [&] { *device = ordinal; });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* /*flags*/, int* active) {
  return call(__func__, [&] { *active = gpu.contexts.at(device).active ? 1 : 0; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call(__func__, [&] {
    *context = &gpu.contexts.at(device);
    if (!std::exchange((*context)->active, true))
      (*context)->default_stream = &gpu.streams.emplace_back(CUstream_st{*context});
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
  return call<Fails::never>(__func__, [] {});
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return call(__func__, [&] {
    CUcontext context = &gpu.contexts.at(device);
    context->active = false;
    for (auto next = gpu.allocations.begin(); next != gpu.allocations.end();) {
      const Allocation& allocation = next++->second;
      if (allocation.context == context) gpu.free(allocation.start);
    }
    // Their handles stay, so that any use of one is noticed.
    for (CUstream_st& stream : gpu.streams)
      stream.context = stream.context == context ? nullptr : stream.context;
    for (CUevent_st& event : gpu.events) event.context = event.context == context ? nullptr : event.context;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call(__func__, [&] {
    require(context != nullptr && context->active, "a context that does not exist is made current");
    stack.contexts.at(stack.depth++) = context;
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return call<Fails::never>(__func__, [&] { *context = current(), --stack.depth; });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return call(__func__, [&] { *context = stack.depth == 0 ? nullptr : current(); });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return call(__func__, [&] { *device = ordinal_of(current()); });
}

CUresult cuCtxSynchronize() {
  return call(__func__, [] { gpu.synchronize_implicitly(current()); });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [&] { current(), *least = 0, *greatest = -5; });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* /*mode*/) {
  return call<Fails::never>(__func__, [] {});
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  return call(__func__, [&] {
    for (unsigned which = 0; which < count; ++which)
      describe(gpu.find(address), attributes[which], values[which]);
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return allocate(__func__, Memory::device, address, bytes);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned /*flags*/) {
  return allocate(__func__, Memory::managed, address, bytes);
}

CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t bytes, CUstream /*stream*/) {
  return allocate(__func__, Memory::pooled, address, bytes);
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  CUdeviceptr start = 0;
  const CUresult result = allocate(__func__, Memory::pinned, &start, bytes);
  *address = reinterpret_cast<void*>(start);
  return result;
}

CUresult cuMemFree(CUdeviceptr address) { return stand_in::free(__func__, address); }

CUresult cuMemFreeHost(void* address) {
  return stand_in::free(__func__, reinterpret_cast<CUdeviceptr>(address));
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return copy(__func__, {to, from, bytes}, stream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* rows, CUstream stream) {
  require(rows->srcMemoryType == CU_MEMORYTYPE_UNIFIED && rows->dstMemoryType == CU_MEMORYTYPE_UNIFIED &&
              std::min(rows->srcPitch, rows->dstPitch) >= rows->WidthInBytes,
          "malformed rows");
  return copy(
      __func__,
      {rows->dstDevice, rows->srcDevice, rows->WidthInBytes, rows->Height, rows->dstPitch, rows->srcPitch},
      stream);
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int /*priority*/) {
  return call(__func__, [&] {
    require(flags == CU_STREAM_NON_BLOCKING, "a stream would wait for the default one");
    *stream = &gpu.streams.emplace_back(CUstream_st{current()});
    ++gpu.counts["objects"];
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return call<Fails::never>(__func__, [&] {
    require(own(stream)->queue.empty(), "a stream is destroyed with work in flight");
    gpu.streams.remove_if([&](const CUstream_st& each) { return &each == stream; });
    --gpu.counts["objects"];
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  const CUresult result = call(__func__, [&] { stream = own(stream), ++gpu.counts["waits"]; });
  return result == CUDA_SUCCESS ? wait_for(stream) : result;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call(__func__, [&] { *context = resolved(stream)->context; });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return call(__func__, [&] { own(stream)->capturing = true; });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* /*graph*/) {
  return call(__func__, [&] { own(stream)->capturing = false; });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return call(__func__, [&] {
    *status = resolved(stream)->capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return call(__func__, [&] {
    require(flags == CU_STREAM_WAIT_VALUE_GEQ, "a kind of wait that it does not know");
    own(stream)->queue.emplace_back([address, value, context = current()] {
      auto* const word = reinterpret_cast<std::uint32_t*>(gpu.reach_from(context, address, sizeof value));
      // Pairs with the store that lets the stream go.
      return static_cast<std::int32_t>(std::atomic_ref{*word}.load(std::memory_order_acquire) - value) >= 0;
    });
  });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return call(__func__,
              [&] { *event = &gpu.events.emplace_front(CUevent_st{current()}), ++gpu.counts["objects"]; });
}

CUresult cuEventDestroy(CUevent event) {
  return call<Fails::never>(__func__, [&] {
    require(event->context == current(), "an event is not of the current context");
    gpu.events.remove_if([&](const CUevent_st& each) { return &each == event; });
    --gpu.counts["objects"];
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call(__func__, [&] {
    require(event->context == own(stream)->context, "an event and its stream are of different contexts");
    event->passed = std::make_shared<bool>(false);
    own(stream)->queue.emplace_back([passed = event->passed] { return *passed = true; });
  });
}

CUresult cuEventQuery(CUevent event) {
  return call(__func__, [&] {
    require(event->context == current(), "an event is not of the current context");
    gpu.tick();
    return *event->passed ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
  });
}

/// The image must be the one that nvcc has made, though the kernels' source is what runs.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return call(__func__, [&] {
    constexpr std::uint32_t fat_binary = 0xba55ed50;
    require(std::memcmp(image, &fat_binary, sizeof fat_binary) == 0, "a module is no fat binary");
    gpu.synchronize_implicitly(current());
    *module = reinterpret_cast<CUmodule>(current());
    ++gpu.counts["objects"];
  });
}

CUresult cuModuleUnload(CUmodule /*module*/) {
  return call<Fails::never>(__func__, [] { --gpu.counts["objects"]; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name) {
  return call(__func__, [&] {
    gpu.synchronize_implicitly(current());
    const std::map<std::string_view, Kernel> kernels{{"hnbc_fold", Kernel::fold},
                                                     {"hnbc_copy", Kernel::copy}};
    *function = std::bit_cast<CUfunction>(kernels.at(name));
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned columns, unsigned rows, unsigned layers, unsigned width,
                        unsigned height, unsigned depth, unsigned /*shared_bytes*/, CUstream stream,
                        void** arguments, void** /*extra*/) {
  return call(__func__, [&] {
    require(function != nullptr && columns != 0 && rows != 0 && width != 0 && width <= 1024 &&
                layers * height * depth == 1,
            "a malformed launch");
    if (std::bit_cast<Kernel>(function) == Kernel::fold) {
      require(rows == 1, "a fold would be done several times");
      return gpu.enqueue(own(stream), [context = current(), fold = *static_cast<const DeviceFold*>(
                                                                *arguments)] { run_fold(context, fold); });
    }
    const Runs* const first = static_cast<const DeviceCopy*>(*arguments)->runs;
    require(rows <= DeviceCopy::most_runs, "a copy has more rows than runs");
    gpu.enqueue(own(stream), [context = current(), all = std::vector(first, first + rows)] {
      for (const Runs& runs : all) run_copy(context, runs);
    });
  });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr start) {
  return call(__func__, [&] {
    const Allocation* const it = gpu.find(start);
    require(it != nullptr && it->start == start && it->memory == Memory::device && it->context == current(),
            "a handle is wanted for what is not the start of an allocation by cuMemAlloc");
    struct stat status {};
    fstat(it->file, &status);
    *handle = std::bit_cast<CUipcMemHandle>(
        IpcHandle{getpid(), it->file, start, it->bytes, it->id, status.st_ino, {}});
  });
}

/// A mapping that outlives its allocation goes on showing the old bytes.
CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned /*flags*/) {
  return call(__func__, [&] {
    const auto theirs = std::bit_cast<IpcHandle>(handle);
    gpu.synchronize_implicitly(current());
    for (auto& [start, it] : gpu.allocations) {
      if (it.context != current() || it.owner != theirs.process ||
          it.owners_start >= theirs.start + theirs.bytes || theirs.start >= it.owners_start + it.bytes) {
        continue;
      }
      if (it.id != theirs.id) return CUDA_ERROR_ALREADY_MAPPED;
      return ++it.references, *address = start, CUDA_SUCCESS;
    }
    const std::string path = "/proc/" + std::to_string(theirs.process) + "/fd/" + std::to_string(theirs.file);
    const int file = open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return CUDA_ERROR_INVALID_HANDLE;
    // An owner that has failed may have freed it by now.
    struct stat found {};
    if (fstat(file, &found) != 0 || found.st_ino != theirs.inode)
      return close(file), CUDA_ERROR_INVALID_HANDLE;
    Allocation& it = gpu.allocate(Memory::imported, current(), theirs.bytes, file);
    it.owner = theirs.process;
    it.owners_start = theirs.start;
    it.id = theirs.id;
    ++gpu.counts["mappings"];
    return *address = it.start, CUDA_SUCCESS;
  });
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  return call<Fails::never>(__func__, [&] {
    require(gpu.find(address) != nullptr && gpu.find(address)->memory == Memory::imported,
            "closing what is not open");
    if (--gpu.find(address)->references == 0) gpu.free(address), --gpu.counts["mappings"];
  });
}
