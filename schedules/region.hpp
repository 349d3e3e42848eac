#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace hnbc::detail {

/// The position that a strong index type stands for.
template <class Id>
requires std::is_enum_v<Id>
constexpr std::size_t index(Id id) { return static_cast<std::size_t>(id); }

/// A process, numbered as in the collective's communicator.
enum class Rank : std::uint32_t {};

/// The two buffers of a call. Each is cut into blocks, whose lengths are bound when the call starts.
enum class Side : std::uint8_t { input, output };

/// The input, the output, or scratch buffer number `id - first_scratch`.
enum class BufferId : std::uint32_t { input, output, first_scratch };

/// The buffer that is one side of the call.
constexpr BufferId buffer_of(Side side) { return side == Side::input ? BufferId::input : BufferId::output; }

constexpr bool is_scratch(BufferId buffer) { return buffer >= BufferId::first_scratch; }

constexpr BufferId scratch_buffer(std::size_t number) {
  return static_cast<BufferId>(index(BufferId::first_scratch) + number);
}

constexpr std::size_t scratch_number(BufferId buffer) {
  return index(buffer) - index(BufferId::first_scratch);
}

/// Consecutive blocks, counted from the start of a region.
struct Blocks {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  [[nodiscard]] constexpr std::uint32_t end() const { return first + count; }
  [[nodiscard]] constexpr bool contains(std::uint32_t block) const { return first <= block && block < end(); }

  friend bool operator==(const Blocks&, const Blocks&) = default;
};

/// Consecutive blocks of one buffer. Block j is as long as block j of the side `shape`, so a scratch
/// buffer numbers its blocks like the region that it mirrors.
struct Region {
  BufferId buffer{};
  Side shape{};
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  [[nodiscard]] constexpr std::uint32_t end() const { return first + count; }
  [[nodiscard]] constexpr Region slice(Blocks part) const {
    return {buffer, shape, first + part.first, part.count};
  }
  [[nodiscard]] constexpr Region block(std::uint32_t position) const { return slice({position, 1}); }

  [[nodiscard]] constexpr bool contains(Region other) const {
    return buffer == other.buffer && first <= other.first && other.end() <= end();
  }
  [[nodiscard]] constexpr bool overlaps(Region other) const {
    return buffer == other.buffer && first < other.end() && other.first < end();
  }

  friend bool operator==(const Region&, const Region&) = default;
};

/// The first `count` blocks of one side of the call.
constexpr Region blocks_of(Side side, std::size_t count) {
  return {buffer_of(side), side, 0, static_cast<std::uint32_t>(count)};
}

}  // namespace hnbc::detail
