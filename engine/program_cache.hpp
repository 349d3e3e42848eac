#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "hnbc/call.hpp"
#include "requests/program.hpp"

namespace hnbc::detail {

/// A buffer's items, wherever they are. `type` is an ItemType or a Layout, and null for MPI_IN_PLACE.
/// A cached program retains its layouts, so no other type can come to have the same address.
struct BufferShape {
  const void* type;
  std::int64_t count;

  friend bool operator==(const BufferShape&, const BufferShape&) = default;
};

/// All of a call that its program depends on.
struct Shape {
  BufferShape send;
  BufferShape receive;
  Kernel user_kernel;  ///< null for a predefined op
  std::uint8_t op;     ///< as in a Signature
  bool commutative;

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// Which addresses would be an error for a buffer, by their distance from the one that a call gives.
struct Footprint {
  std::uintptr_t first_byte = 0;
  std::size_t run = 0;  ///< how many bytes from there on are surely the buffer's; 0 if it is empty or unused
};

/// A program, and what each start of it must still check.
struct CachedProgram {
  Shape shape{};
  ProgramPtr program;
  Footprint send;
  Footprint receive;
};

/// The programs of a communicator's latest shapes of call.
class ProgramCache {
 public:
  [[nodiscard]] const CachedProgram* find(const Shape& shape) {
    // Calls that take turns come in the order in which they were added, so the search goes forward.
    for (std::size_t tries = 0; tries < capacity; ++tries, latest_ = (latest_ + 1) % capacity) {
      if (entries_[latest_].shape == shape && entries_[latest_].program) return &entries_[latest_];
    }
    return nullptr;
  }

  const CachedProgram& add(CachedProgram entry) {
    latest_ = std::exchange(oldest_, (oldest_ + 1) % capacity);
    return entries_[latest_] = std::move(entry);
  }

 private:
  static constexpr std::size_t capacity = 8;

  std::array<CachedProgram, capacity> entries_;
  std::size_t latest_ = 0;
  std::size_t oldest_ = 0;
};

}  // namespace hnbc::detail
