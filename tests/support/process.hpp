// What this process holds, as the kernel and the C library see it.

#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace hnbc::test {

struct Mapping {
  std::string range;
  std::string path;
  std::size_t bytes;
  std::size_t resident_bytes;  ///< what this process has touched of it

  [[nodiscard]] bool is_arena() const {
    return path.starts_with("/memfd:hnbc") && !path.starts_with("/memfd:hnbc-heap");
  }
};

[[nodiscard]] std::vector<Mapping> shared_mappings();
[[nodiscard]] std::size_t arena_count();

/// What the open descriptors refer to.
[[nodiscard]] std::vector<std::string> open_files();

/// The bytes in use on the heap, the MPI library's among them.
[[nodiscard]] std::size_t heap_bytes();

}  // namespace hnbc::test
