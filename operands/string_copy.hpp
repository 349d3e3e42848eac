// x86's `rep movsb`, on the processors where it is known to be fast.

#pragma once

#include <hwy/base.h>

#include <cstddef>

// A sanitizer does not see what assembly reads and writes. Highway notices only Clang's.
#if HWY_ARCH_X86_64 && !HWY_IS_ASAN && !HWY_IS_TSAN && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#include <cpuid.h>

namespace hnbc::detail {

[[nodiscard]] inline bool is_zen5_or_later() noexcept {
  constexpr unsigned family_of_zen5 = 0x1a;
  unsigned version = 0;
  unsigned unused = 0;
  __cpuid(1, version, unused, unused, unused);
  __builtin_cpu_init();
  return __builtin_cpu_is("amd") != 0 && (version >> 8 & 0xf) + (version >> 20 & 0xff) >= family_of_zen5;
}

inline const bool has_fast_strings = is_zen5_or_later();

/// Answers whether it has copied.
[[nodiscard]] inline bool copy_by_string(void* to, const void* from, std::size_t bytes) noexcept {
  if (has_fast_strings) asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
  return has_fast_strings;
}

}  // namespace hnbc::detail
#else
namespace hnbc::detail {

[[nodiscard]] inline bool copy_by_string(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) noexcept {
  return false;
}

}  // namespace hnbc::detail
#endif
