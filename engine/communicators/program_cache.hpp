#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "hnbc/call.hpp"
#include "requests/program.hpp"

namespace hnbc::detail {

/// A buffer's items, wherever they are. `type` is an ItemType or a Layout, and null if there is no buffer.
/// A cached program retains its layouts, so no other type can come to have the same address.
struct BufferShape {
  const void* type = nullptr;
  std::int64_t count = 0;

  friend bool operator==(const BufferShape&, const BufferShape&) = default;
};

/// One block of a v or w buffer.
struct BlockShape {
  std::int64_t count;
  std::int64_t offset;
  const Layout* layout;  ///< only in a w buffer

  friend bool operator==(const BlockShape&, const BlockShape&) = default;
};

/// All of a call that its program depends on, apart from its blocks.
struct Shape {
  BufferShape send;
  BufferShape receive;
  Kernel user_kernel = nullptr;  ///< null for a predefined op
  std::uint64_t recipe = 0;      ///< the id of a user's schedule
  int root = 0;
  Collective collective{};
  std::uint8_t op = Signature::no_predefined_op;
  bool commutative = true;
  bool in_place = false;
  bool reproducible = false;

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// Which addresses would be an error for a buffer, by their distance from the one that a call gives.
struct Footprint {
  std::uintptr_t first_byte = 0;
  std::size_t run = 0;  ///< how many bytes from there on are surely the buffer's; 0 if it is empty or unused
  bool whole = false;   ///< whether it has no others
};

/// A program, and what each start of it must still check.
struct CachedProgram {
  Shape shape{};
  std::span<const BlockShape> blocks;  ///< held by the program: the send buffer's, then the receive buffer's
  ProgramPtr program;
  Footprint send;
  Footprint receive;

  [[nodiscard]] bool is_for(const Shape& other, std::span<const BlockShape> other_blocks) const {
    return shape == other && (other_blocks.empty() || std::ranges::equal(blocks, other_blocks));
  }
};

/// The programs of a communicator's shapes of call: hundreds of light ones, or a few heavy ones.
class ProgramCache {
 public:
  [[nodiscard]] const CachedProgram* find(const Shape& shape, std::span<const BlockShape> blocks) {
    return latest_ != nullptr && latest_->is_for(shape, blocks) ? latest_ : search(shape, blocks);
  }

  /// Throws std::bad_alloc.
  const CachedProgram& add(CachedProgram entry);

 private:
  static constexpr std::size_t most_entries = 256;

  const CachedProgram* search(const Shape& shape, std::span<const BlockShape> blocks);

  const CachedProgram* latest_ = nullptr;
  std::vector<CachedProgram> entries_;
  std::array<std::uint8_t, most_entries> hashes_{};  ///< by entry
  std::size_t weight_ = 0;
  std::minstd_rand victims_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): runs should repeat
};

}  // namespace hnbc::detail
