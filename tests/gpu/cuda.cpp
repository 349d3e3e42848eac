#include "cuda.hpp"

#include <mpi.h>

#include <cstdio>
#include <cstdlib>

namespace hnbc::test {
namespace {

CUdevice device_of(int gpu) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  CUdevice device = 0;
  const int ordinal = (rank + gpu) % gpu_count();
  CU(cuDeviceGet)(&device, ordinal);
  return device;
}

CUdeviceptr pointer(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

}  // namespace

void* cuda_library() {
  static void* const library = [] {
    const char* const name = std::getenv("TEST_CUDA");
    void* const loaded = dlopen(name != nullptr ? name : "libcuda.so.1", RTLD_NOW);
    if (loaded != nullptr) return loaded;
    std::fprintf(stderr, "%s\n", dlerror());
    std::abort();
  }();
  return library;
}

int gpu_count() {
  static const int count = [] {
    int found = 0;
    CU(cuInit)(0);
    CU(cuDeviceGetCount)(&found);
    return found;
  }();
  return count;
}

/// The context is never released, as with CUDA's runtime.
OnGpu::OnGpu(int gpu) : device{device_of(gpu)} {
  CUcontext context = nullptr;
  CU(cuDevicePrimaryCtxRetain)(&context, device);
  CU(cuCtxPushCurrent)(context);
}

OnGpu::~OnGpu() {
  CUcontext popped = nullptr;
  CU(cuCtxPopCurrent).attempt(&popped);
}

GpuStream::GpuStream(int gpu) : gpu_{gpu} {
  const OnGpu on{gpu_};
  CU(cuStreamCreateWithPriority)(&stream_, CU_STREAM_NON_BLOCKING, 0);
}

GpuStream::~GpuStream() {  // NOLINT(bugprone-exception-escape): see the header
  const OnGpu on{gpu_};
  CU(cuStreamSynchronize).attempt(stream_);
  CU(cuStreamDestroy).attempt(stream_);
}

void GpuStream::copy(void* to, const void* from, std::size_t bytes) const {
  const OnGpu on{gpu_};
  CU(cuMemcpyAsync)(pointer(to), pointer(from), bytes, stream_);
}

void GpuStream::synchronize() const {
  const OnGpu on{gpu_};
  CU(cuStreamSynchronize)(stream_);
}

GpuMemory::GpuMemory(std::size_t bytes, MemoryKind kind, int gpu)
    : bytes_{bytes}, kind_{kind}, gpu_{gpu}, stream_{gpu} {
  const OnGpu on{gpu_};
  CUdeviceptr start = 0;
  if (kind == MemoryKind::pageable) address_ = ::operator new(bytes);
  if (kind == MemoryKind::pinned) CU(cuMemHostAlloc)(&address_, bytes, CU_MEMHOSTALLOC_PORTABLE);
  if (kind == MemoryKind::device) CU(cuMemAlloc)(&start, bytes);
  if (kind == MemoryKind::managed) CU(cuMemAllocManaged)(&start, bytes, CU_MEM_ATTACH_GLOBAL);
  if (kind == MemoryKind::pooled) CU(cuMemAllocAsync)(&start, bytes, stream_), stream_.synchronize();
  if (start != 0) address_ = reinterpret_cast<void*>(start);
}

GpuMemory::~GpuMemory() {  // NOLINT(bugprone-exception-escape): see the header
  if (kind_ == MemoryKind::pageable) {
    ::operator delete(address_);
    return;
  }
  const OnGpu on{gpu_};
  kind_ == MemoryKind::pinned ? CU(cuMemFreeHost).attempt(address_)
                              : CU(cuMemFree).attempt(pointer(address_));
}

void GpuMemory::write(const void* from) const { copy(address_, from); }

void GpuMemory::copy(void* to, const void* from) const {
  if (kind_ <= MemoryKind::pinned) return void(std::memcpy(to, from, bytes_));
  stream_.copy(to, from, bytes_);
  stream_.synchronize();
}

}  // namespace hnbc::test
