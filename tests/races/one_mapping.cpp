// The sanitizer knows memory by its address, and only through the loads and stores that it has instrumented.
// So all ranks get one mapping of each arena, and copies that it would not see become memcpy.

#include "one_mapping.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "interception.hpp"

namespace hnbc::test {
namespace {

struct Mapped {
  ino_t file;
  void* address;
  int users;
};
std::vector<Mapped> mapped;

thread_local std::size_t copies = 0;
thread_local std::uintptr_t weak_first = 0;
thread_local std::size_t weak_bytes = 0;

ssize_t copy(const iovec& to, const iovec& from) {
  ++copies;
  std::memcpy(to.iov_base, from.iov_base, from.iov_len);
  return static_cast<ssize_t>(from.iov_len);
}

int order_for(const volatile void* word, int order) {
  return reinterpret_cast<std::uintptr_t>(word) - weak_first < weak_bytes ? __ATOMIC_RELAXED : order;
}

}  // namespace

std::size_t single_copies() { return copies; }

void offer_to_weaken(const void* first, std::size_t bytes) {
  if (std::getenv("TEST_WEAKEN") == nullptr) return;
  weak_first = reinterpret_cast<std::uintptr_t>(first);
  weak_bytes = bytes;
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

extern "C" decltype(mmap) __real_mmap;
STAND_IN(void*, mmap, (void* hint, std::size_t bytes, int protection, int flags, int file, off_t offset)) {
  const Running hidden{Code::stand_in};
  struct stat status {};
  fstat(file, &status);
  const auto found = std::ranges::find(mapped, status.st_ino, &Mapped::file);
  if (found != mapped.end()) return ++found->users, found->address;
  mapped.push_back({status.st_ino, __real_mmap(hint, bytes, protection, flags, file, offset), 1});
  return mapped.back().address;
}

extern "C" decltype(munmap) __real_munmap;
STAND_IN(int, munmap, (void* address, std::size_t bytes)) {
  const Running hidden{Code::stand_in};
  const auto found = std::ranges::find(mapped, address, &Mapped::address);
  if (--found->users != 0) return 0;
  mapped.erase(found);
  return __real_munmap(address, bytes);
}

STAND_IN(ssize_t, process_vm_readv, (pid_t, const iovec* here, long, const iovec* there, long, long)) {
  return copy(*here, *there);
}
STAND_IN(ssize_t, process_vm_writev, (pid_t, const iovec* here, long, const iovec* there, long, long)) {
  return copy(*there, *here);
}

// hnbc::detail::stream_copy()
STAND_IN(void, _ZN4hnbc6detail11stream_copyEPSt4bytePKS1_m, (void* to, const void* from, std::size_t bytes)) {
  std::memcpy(to, from, bytes);
}

// What the compiler makes of an atomic store.
extern "C" void __real___tsan_atomic32_store(volatile void*, std::uint32_t, int);
STAND_IN(void, __tsan_atomic32_store, (volatile void* word, std::uint32_t value, int order)) {
  __real___tsan_atomic32_store(word, value, order_for(word, order));
}
extern "C" void __real___tsan_atomic64_store(volatile void*, std::uint64_t, int);
STAND_IN(void, __tsan_atomic64_store, (volatile void* word, std::uint64_t value, int order)) {
  __real___tsan_atomic64_store(word, value, order_for(word, order));
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace hnbc::test
