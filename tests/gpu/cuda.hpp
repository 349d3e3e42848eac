// A program's use of CUDA, through the driver that TEST_CUDA names: the stand-in's path, or libcuda.so.1.
// It leaves no context current, so hnbc cannot lean on one.

#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "device/cuda_api.hpp"

/// CU(cuInit)(0) calls that function, and throws if it fails.
#define CU(name) \
  (::hnbc::detail::CudaFunction<decltype(name)>{::hnbc::test::cuda_library(), HNBC_QUOTED(name), #name})

namespace hnbc::test {

/// Loads it the first time, and does no more.
[[nodiscard]] void* cuda_library();
/// It initialises CUDA.
[[nodiscard]] int gpu_count();

/// Makes a GPU's primary context current. The ranks take GPUs in turn, and this one's is number 0.
class OnGpu {
 public:
  explicit OnGpu(int gpu = 0);
  OnGpu(const OnGpu&) = delete;
  OnGpu& operator=(const OnGpu&) = delete;
  ~OnGpu();

  const CUdevice device;
};

class GpuStream {
 public:
  explicit GpuStream(int gpu = 0);
  GpuStream(const GpuStream&) = delete;
  GpuStream& operator=(const GpuStream&) = delete;
  ~GpuStream();  // NOLINT(bugprone-exception-escape): a GPU that has gone may as well end the test

  operator CUstream() const { return stream_; }
  void copy(void* to, const void* from, std::size_t bytes) const;
  void synchronize() const;

 private:
  int gpu_;
  CUstream stream_ = nullptr;
};

/// Pooled memory is that of cudaMallocAsync.
enum class MemoryKind : std::uint8_t { pageable, pinned, device, managed, pooled };

class GpuMemory {
 public:
  explicit GpuMemory(std::size_t bytes, MemoryKind kind = MemoryKind::device, int gpu = 0);
  template <class T>
  explicit GpuMemory(const std::vector<T>& items, MemoryKind kind = MemoryKind::device, int gpu = 0)
      : GpuMemory{items.size() * sizeof(T), kind, gpu} {
    write(items.data());
  }
  GpuMemory(const GpuMemory&) = delete;
  GpuMemory& operator=(const GpuMemory&) = delete;
  ~GpuMemory();  // NOLINT(bugprone-exception-escape): as for a stream

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {static_cast<T*>(address_), bytes_ / sizeof(T)};
  }
  [[nodiscard]] void* address() const { return address_; }

  // All of it. They wait for the copy, and for nothing of hnbc's.
  void write(const void* from) const;
  template <class T>
  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> items(bytes_ / sizeof(T));
    copy(items.data(), address_);
    return items;
  }

 private:
  void copy(void* to, const void* from) const;

  std::size_t bytes_;
  MemoryKind kind_;
  int gpu_;
  GpuStream stream_;
  void* address_ = nullptr;
};

}  // namespace hnbc::test
