#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <random>
#include <span>
#include <vector>

namespace hnbc::test {

/// An MPI datatype beside its type map, worked out entry by entry in plain C++.
class MappedType {
 public:
  struct Entry {
    std::ptrdiff_t displacement;
    std::size_t size;
  };

  /// The bytes that some items touch lie in [base + low, base + high).
  struct Bounds {
    std::ptrdiff_t low = 0;
    std::ptrdiff_t high = 0;
  };

  /// A predefined type.
  explicit MappedType(MPI_Datatype basic);

  /// Commits a derived type, and frees it with the last copy of this object.
  MappedType(MPI_Datatype derived, std::vector<Entry> entries);

  [[nodiscard]] MPI_Datatype handle() const { return *handle_; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] std::size_t size() const;

  /// The one thing that is asked of MPI, since each library pads in its own way.
  [[nodiscard]] std::ptrdiff_t extent() const;

  /// The type map of `count` consecutive items.
  [[nodiscard]] std::vector<Entry> entries_of(std::size_t count) const;
  [[nodiscard]] Bounds bounds_of(std::size_t count) const;

 private:
  std::shared_ptr<const MPI_Datatype> handle_;
  std::vector<Entry> entries_;
};

/// Memory for some items of a type, with guard bytes around them and in every gap.
class TypedBuffer {
 public:
  static constexpr std::byte guard{0xa5};

  TypedBuffer(const MappedType& type, std::size_t count);

  /// What to pass to MPI. It may lie outside the memory.
  [[nodiscard]] std::byte* base();

  /// Puts `packed`, which is as long as the items, in the type map's places.
  void fill(std::span<const std::byte> packed);

  /// Everything, guards included.
  [[nodiscard]] const std::vector<std::byte>& memory() const { return memory_; }

 private:
  std::vector<MappedType::Entry> entries_;
  std::ptrdiff_t base_offset_;
  std::vector<std::byte> memory_;
};

/// A random tree of constructors, at most `depth` deep but for resizing, with exactly `elements` basic
/// elements drawn from `basics`. All are aligned, and none overlap in any number of consecutive items.
/// Each level spreads the data over up to ten times the memory, so long types should be shallow.
[[nodiscard]] MappedType random_datatype(std::mt19937_64& random, std::span<const MPI_Datatype> basics,
                                         int elements, int depth = 3);

[[nodiscard]] inline MappedType random_datatype(std::mt19937_64& random, MPI_Datatype basic, int elements,
                                                int depth = 3) {
  return random_datatype(random, std::span{&basic, 1}, elements, depth);
}

}  // namespace hnbc::test
