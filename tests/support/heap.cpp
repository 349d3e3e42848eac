#include "support/heap.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <new>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZER_OWNS_MALLOC
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZER_OWNS_MALLOC
#endif
#endif

namespace {

struct Ledger {
  std::size_t new_calls = 0;
  std::size_t malloc_calls = 0;
  std::ptrdiff_t new_bytes = 0;
  std::ptrdiff_t new_blocks = 0;
  bool (*fails)() = nullptr;
  std::size_t failures_begin = 0;
  std::size_t failures_end = 0;
};
constinit thread_local Ledger ledger;

void* take(std::size_t bytes,
           std::align_val_t alignment = std::align_val_t{alignof(std::max_align_t)}) noexcept {
  const std::size_t call = ledger.new_calls++;
  if (call >= ledger.failures_begin && call < ledger.failures_end) return nullptr;
  if (ledger.fails != nullptr && ledger.fails()) return nullptr;
  ++ledger.new_blocks;
  void* block = memalign(static_cast<std::size_t>(alignment), std::max<std::size_t>(bytes, 1));
  ledger.new_bytes += static_cast<std::ptrdiff_t>(malloc_usable_size(block));
  return block;
}

void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc{}; }

void give_back(void* block) noexcept {
  if (block != nullptr) --ledger.new_blocks;
  ledger.new_bytes -= static_cast<std::ptrdiff_t>(malloc_usable_size(block));
  std::free(block);
}

}  // namespace

// The library's array and nothrow forms would call the plain ones, but a sanitizer's do not.
void* operator new(std::size_t bytes) { return or_throw(take(bytes)); }
void* operator new[](std::size_t bytes) { return or_throw(take(bytes)); }
void* operator new(std::size_t bytes, std::align_val_t to) { return or_throw(take(bytes, to)); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return take(bytes); }
void* operator new[](std::size_t bytes, const std::nothrow_t&) noexcept { return take(bytes); }
void* operator new(std::size_t bytes, std::align_val_t to, const std::nothrow_t&) noexcept {
  return take(bytes, to);
}
void operator delete(void* block) noexcept { give_back(block); }
void operator delete[](void* block) noexcept { give_back(block); }
void operator delete(void* block, std::size_t) noexcept { give_back(block); }
void operator delete[](void* block, std::size_t) noexcept { give_back(block); }
void operator delete(void* block, std::align_val_t) noexcept { give_back(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { give_back(block); }

#if !defined(SANITIZER_OWNS_MALLOC)
extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the C library's own entry points
void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* block, std::size_t bytes);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

void* malloc(std::size_t bytes) noexcept { return ++ledger.malloc_calls, __libc_malloc(bytes); }
void* calloc(std::size_t count, std::size_t bytes) noexcept {
  return ++ledger.malloc_calls, __libc_calloc(count, bytes);
}
void* realloc(void* block, std::size_t bytes) noexcept {
  return ++ledger.malloc_calls, __libc_realloc(block, bytes);
}
}
#endif

namespace hnbc::test {

std::size_t new_calls() { return ledger.new_calls; }
std::size_t malloc_calls() { return ledger.malloc_calls + ledger.new_calls; }
std::ptrdiff_t new_bytes() { return ledger.new_bytes; }
std::ptrdiff_t new_blocks() { return ledger.new_blocks; }

void fail_new_if(bool (*fails)()) { ledger.fails = fails; }

Shortage::Shortage(std::size_t allowed, Lasts lasts) : first_failure_{ledger.new_calls + allowed} {
  ledger.failures_begin = first_failure_;
  ledger.failures_end =
      lasts == Lasts::one_call ? first_failure_ + 1 : std::numeric_limits<std::size_t>::max();
}

Shortage::~Shortage() { ledger.failures_end = 0; }

}  // namespace hnbc::test
