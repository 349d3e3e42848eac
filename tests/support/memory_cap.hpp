#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <cstddef>
#include <fstream>
#include <stdexcept>

namespace hnbc::test {

/// While it lives, the kernel lets this process map only so many more bytes. Unlike a plain `ulimit -v`, that
/// works under AddressSanitizer too.
class MemoryCap {
 public:
  explicit MemoryCap(std::size_t more_bytes) {
    std::size_t pages = 0;
    std::ifstream{"/proc/self/statm"} >> pages;
    getrlimit(RLIMIT_AS, &before_);
    const rlimit capped{pages * static_cast<std::size_t>(getpagesize()) + more_bytes, before_.rlim_max};
    if (pages == 0 || setrlimit(RLIMIT_AS, &capped) != 0) throw std::runtime_error{"cannot cap the memory"};
  }
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;
  ~MemoryCap() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

}  // namespace hnbc::test
