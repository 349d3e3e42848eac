// A program that links heap.cpp has operator new replaced, so that a test can count and fail allocations.

#pragma once

#include <cstddef>

namespace hnbc::test {

/// How often this thread has called operator new. The MPI libraries are written in C, and never do.
[[nodiscard]] std::size_t new_calls();

/// How often this thread has called malloc and its relatives. Under a sanitizer only new_calls() are seen.
[[nodiscard]] std::size_t malloc_calls();

/// The bytes that this thread has from operator new.
[[nodiscard]] std::ptrdiff_t new_bytes();

/// The same in blocks, whose number does not depend on what the heap was like before.
[[nodiscard]] std::ptrdiff_t new_blocks();

/// From now on, operator new fails in this thread whenever `fails` says so.
void fail_new_if(bool (*fails)());

/// Makes operator new fail in this thread for as long as it lives, after `allowed` more calls.
class Shortage {
 public:
  enum class Lasts : bool { one_call, to_the_end };

  Shortage(std::size_t allowed, Lasts lasts);
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  [[nodiscard]] bool struck() const { return new_calls() > first_failure_; }

 private:
  std::size_t first_failure_;
};

}  // namespace hnbc::test
