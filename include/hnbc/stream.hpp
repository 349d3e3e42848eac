#pragma once

#include <cstdint>

struct CUstream_st;  // NOLINT(readability-identifier-naming): what cudaStream_t and CUstream point to

namespace hnbc {

/// A CUDA stream, or none. A cudaStream_t or a CUstream converts to it.
class Stream {
 public:
  constexpr Stream() = default;
  /// The null stream counts as cudaStreamLegacy, which also orders each thread's own default stream.
  Stream(CUstream_st* handle) noexcept  // NOLINT: converts
      : handle_{handle != nullptr ? handle : reinterpret_cast<CUstream_st*>(0x1)} {}

  constexpr explicit operator bool() const noexcept { return handle_ != nullptr; }
  [[nodiscard]] constexpr CUstream_st* handle() const noexcept { return handle_; }
  /// Whether it is cudaStreamLegacy or cudaStreamPerThread, whose meaning depends on the calling thread.
  [[nodiscard]] bool is_default() const noexcept { return reinterpret_cast<std::uintptr_t>(handle_) - 1 < 2; }

 private:
  CUstream_st* handle_ = nullptr;
};

}  // namespace hnbc
