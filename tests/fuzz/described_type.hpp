// Datatypes made from a fuzzer's bytes, each beside what MPI's definitions say of its type map. The map is a
// function and no list, so a type may have any size. Entries may overlap, and any number may be negative or
// zero where MPI allows that.

#pragma once

#include <fuzzer/FuzzedDataProvider.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <deque>
#include <functional>
#include <set>
#include <vector>

namespace hnbc::test {

struct DescribedType {
  MPI_Datatype handle = MPI_DATATYPE_NULL;
  long double size = 0;  ///< exact up to 2^64, and beyond that it does not wrap
  /// Where a byte of the packed stream lies, modulo 2^64.
  std::function<std::uint64_t(std::uint64_t)> place_of{};
  std::set<MPI_Datatype> basics{};
  std::size_t pieces = 1;  ///< about how many Open MPI keeps for it, which grows with each use of a subtype
  bool tame = true;        ///< no address in it comes near wrapping
  MPI_Aint extent = 0;     ///< asked of MPI, since each library pads in its own way

  [[nodiscard]] std::uint64_t bytes() const { return static_cast<std::uint64_t>(size); }
  /// It has 2^63 bytes or more, or MPI has lost count of them, as Open MPI can from 2^31 items on.
  [[nodiscard]] bool is_too_long() const {
    MPI_Count known = 0;
    MPI_Type_size_x(handle, &known);
    return known != size;
  }
  /// The same in a row of items.
  [[nodiscard]] std::uint64_t place_in_row(std::uint64_t byte) const {
    return byte / bytes() * extent + place_of(byte % bytes());
  }
};

class TypeMaker {
 public:
  explicit TypeMaker(FuzzedDataProvider& input) : input_{input} {}
  TypeMaker(const TypeMaker&) = delete;
  TypeMaker& operator=(const TypeMaker&) = delete;
  ~TypeMaker() {
    for (DescribedType& type : derived_) MPI_Type_free(&type.handle);
  }

  /// One more, from basic types and those made so far.
  const DescribedType& next() {
    tame_ = true;
    DescribedType& type = derived_.emplace_back(construct());
    // Open MPI refuses some, such as a darray of nothing.
    if (type.handle == MPI_DATATYPE_NULL) {
      type = basic(MPI_INT, sizeof(int));
      MPI_Type_dup(MPI_INT, &type.handle);
    }
    MPI_Aint lower_bound = 0;
    MPI_Type_get_extent(type.handle, &lower_bound, &type.extent);
    type.tame = tame_ && std::abs(static_cast<double>(type.extent)) < 0x1p40;
    if (type.size == 0) type.basics.clear();
    return type;
  }

 private:
  /// Consecutive items of a type.
  struct Block {
    const DescribedType* old;
    int length;
    std::uint64_t displacement;
  };

  /// The indices that are picked in one dimension of an array: runs of `run`, `cycle` apart.
  struct Dimension {
    std::uint64_t size, first, run, cycle, count;
  };

  int up_to(int most) { return input_.ConsumeIntegralInRange(0, most); }

  /// Mostly small, so that runs and strides often meet.
  int count() {
    const int byte = up_to(255);
    if (byte < 240) return byte < 200 ? (byte + 1) % 5 : byte - 195;
    tame_ = false;
    return byte < 248 ? 1 << up_to(30) : up_to(INT32_MAX);
  }

  int distance() { return up_to(3) == 3 ? -count() : count(); }

  MPI_Aint byte_distance() {
    const int shift = up_to(255);
    tame_ &= shift < 250;
    return static_cast<MPI_Aint>(distance()) * (MPI_Aint{1} << (shift < 250 ? shift % 4 : up_to(31)));
  }

  const DescribedType& pick() {
    const auto back = static_cast<std::size_t>(up_to(7));
    if (back < derived_.size()) {
      const DescribedType& old = derived_[derived_.size() - 1 - back];
      tame_ &= old.tame;
      if (old.pieces < 500 && !old.is_too_long()) return old;
    }
    static const std::vector<DescribedType> basics{basic(MPI_CHAR, 1), basic(MPI_SHORT, 2), basic(MPI_INT, 4),
                                                   basic(MPI_DOUBLE, 8), short_int()};
    return basics[up_to(static_cast<int>(basics.size()) - 1)];
  }

  static DescribedType basic(MPI_Datatype handle, int size) {
    return {.handle = handle,
            .size = static_cast<long double>(size),
            .place_of = [](std::uint64_t byte) { return byte; },
            .basics = {handle},
            .extent = size};
  }

  /// The pair with a hole in it.
  static DescribedType short_int() {
    DescribedType pair = basic(MPI_SHORT_INT, 6);
    pair.place_of = [](std::uint64_t byte) { return byte < 2 ? byte : byte + 2; };
    pair.extent = 8;
    return pair;
  }

  DescribedType construct() {
    const int kind = up_to(11);
    if (kind < 3) return wrapped(kind);
    if (kind < 5) return strided(kind == 4);
    if (kind < 9) return indexed(kind % 2 == 0, kind >= 7);
    if (kind == 9) return structure();
    return kind == 10 ? subarray() : darray();
  }

  static DescribedType list_of(const std::vector<Block>& blocks) {
    DescribedType type;
    for (const Block& block : blocks) {
      type.size += block.length * block.old->size;
      type.pieces += block.old->pieces;
      if (block.length != 0) type.basics.insert(block.old->basics.begin(), block.old->basics.end());
    }
    type.place_of = [blocks](std::uint64_t byte) {
      auto block = blocks.begin();
      for (; byte >= block->length * block->old->bytes(); ++block)
        byte -= block->length * block->old->bytes();
      return block->displacement + block->old->place_in_row(byte);
    };
    return type;
  }

  DescribedType wrapped(int kind) {
    const DescribedType& old = pick();
    const int length = kind == 0 ? count() : 1;
    DescribedType type = list_of({{&old, length, 0}});
    if (kind == 0) MPI_Type_contiguous(length, old.handle, &type.handle);
    if (kind == 1) MPI_Type_dup(old.handle, &type.handle);
    if (kind == 2) {
      const MPI_Aint lower_bound = byte_distance();
      MPI_Type_create_resized(old.handle, lower_bound, byte_distance(), &type.handle);
    }
    return type;
  }

  DescribedType strided(bool in_bytes) {
    const DescribedType& old = pick();
    const int blocks = count();
    const int length = count();
    const MPI_Aint stride = in_bytes ? byte_distance() : distance();
    DescribedType type = list_of({{&old, length, 0}});
    type.size *= blocks;
    type.place_of = [&old, block = length * old.bytes(),
                     step = static_cast<std::uint64_t>(stride) * (in_bytes ? 1 : old.extent)](
                        std::uint64_t byte) { return byte / block * step + old.place_in_row(byte % block); };
    if (in_bytes) {
      MPI_Type_create_hvector(blocks, length, stride, old.handle, &type.handle);
    } else {
      MPI_Type_vector(blocks, length, static_cast<int>(stride), old.handle, &type.handle);
    }
    return type;
  }

  static constexpr int most_blocks = 6;

  DescribedType indexed(bool in_bytes, bool one_length) {
    const DescribedType& old = pick();
    const int n = up_to(most_blocks);
    const int length = count();
    int lengths[most_blocks]{};
    int indices[most_blocks]{};
    MPI_Aint addresses[most_blocks]{};
    std::vector<Block> blocks;
    for (int i = 0; i < n; ++i) {
      lengths[i] = one_length ? length : count();
      addresses[i] = in_bytes ? byte_distance() : indices[i] = distance();
      blocks.push_back(
          {&old, lengths[i], static_cast<std::uint64_t>(addresses[i]) * (in_bytes ? 1 : old.extent)});
    }
    DescribedType type = list_of(blocks);
    if (one_length && in_bytes)
      MPI_Type_create_hindexed_block(n, length, addresses, old.handle, &type.handle);
    if (one_length && !in_bytes) MPI_Type_create_indexed_block(n, length, indices, old.handle, &type.handle);
    if (!one_length && in_bytes) MPI_Type_create_hindexed(n, lengths, addresses, old.handle, &type.handle);
    if (!one_length && !in_bytes) MPI_Type_indexed(n, lengths, indices, old.handle, &type.handle);
    return type;
  }

  DescribedType structure() {
    const int n = up_to(most_blocks);
    int lengths[most_blocks]{};
    MPI_Aint addresses[most_blocks]{};
    MPI_Datatype handles[most_blocks]{};
    std::vector<Block> blocks;
    for (int i = 0; i < n; ++i) {
      const DescribedType& old = pick();
      handles[i] = old.handle;
      lengths[i] = count();
      addresses[i] = byte_distance();
      blocks.push_back({&old, lengths[i], static_cast<std::uint64_t>(addresses[i])});
    }
    DescribedType type = list_of(blocks);
    MPI_Type_create_struct(n, lengths, addresses, handles, &type.handle);
    return type;
  }

  static constexpr int most_dimensions = 3;

  static DescribedType array_of(const DescribedType& old, std::vector<Dimension> dimensions, int order) {
    if (order == MPI_ORDER_C) std::ranges::reverse(dimensions);
    DescribedType type = list_of({{&old, 1, 0}});
    for (const Dimension& dimension : dimensions) {
      type.size *= dimension.count;
      type.pieces *= 2;
    }
    type.place_of = [&old, dimensions](std::uint64_t byte) {
      std::uint64_t place = old.place_of(byte % old.bytes());
      std::uint64_t item = byte / old.bytes();
      std::uint64_t step = old.extent;
      for (const auto& [size, first, run, cycle, picked] : dimensions) {
        const std::uint64_t nth = item % picked;
        place += (first + nth / run * cycle + nth % run) * step;
        item /= picked;
        step *= size;
      }
      return place;
    };
    return type;
  }

  DescribedType subarray() {
    const DescribedType& old = pick();
    const int n = 1 + up_to(most_dimensions - 1);
    int sizes[most_dimensions]{};
    int lengths[most_dimensions]{};
    int starts[most_dimensions]{};
    std::vector<Dimension> dimensions;
    for (int i = 0; i < n; ++i) {
      sizes[i] = std::max(count(), 1);
      lengths[i] = 1 + up_to(sizes[i] - 1);
      starts[i] = up_to(sizes[i] - lengths[i]);
      const auto length = static_cast<std::uint64_t>(lengths[i]);
      dimensions.push_back(
          {static_cast<std::uint64_t>(sizes[i]), static_cast<std::uint64_t>(starts[i]), length, 0, length});
    }
    const int order = up_to(1) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    DescribedType type = array_of(old, dimensions, order);
    MPI_Type_create_subarray(n, sizes, lengths, starts, order, old.handle, &type.handle);
    return type;
  }

  DescribedType darray() {
    const DescribedType& old = pick();
    const int n = 1 + up_to(most_dimensions - 1);
    int sizes[most_dimensions]{};
    int kinds[most_dimensions]{};
    int arguments[most_dimensions]{};
    int grid[most_dimensions]{};
    std::vector<Dimension> dimensions;
    int rank = 0;
    int ranks = 1;
    for (int i = 0; i < n; ++i) {
      // The libraries multiply these in an int.
      sizes[i] = std::clamp(count(), 1, 1 << 24);
      kinds[i] = std::array{MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_NONE}[up_to(2)];
      grid[i] = kinds[i] == MPI_DISTRIBUTE_NONE ? 1 : 1 + up_to(3);
      const int process = up_to(grid[i] - 1);
      const int least_run = kinds[i] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[i] + grid[i] - 1) / grid[i];
      const int more = kinds[i] == MPI_DISTRIBUTE_NONE ? 0 : up_to(4);
      arguments[i] = more == 0 ? MPI_DISTRIBUTE_DFLT_DARG : least_run + more - 1;
      const std::int64_t run = more == 0 ? least_run : arguments[i];
      const std::int64_t cycle = run * grid[i];
      const std::int64_t share =
          sizes[i] / cycle * run + std::clamp<std::int64_t>(sizes[i] % cycle - process * run, 0, run);
      const auto whole = [](std::int64_t number) { return static_cast<std::uint64_t>(number); };
      dimensions.push_back({whole(sizes[i]), whole(process * run), whole(run), whole(cycle), whole(share)});
      rank = rank * grid[i] + process;
      ranks *= grid[i];
    }
    const int order = up_to(1) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    DescribedType type = array_of(old, dimensions, order);
    MPI_Type_create_darray(ranks, rank, n, sizes, kinds, arguments, grid, order, old.handle, &type.handle);
    return type;
  }

  FuzzedDataProvider& input_;
  std::deque<DescribedType> derived_;
  bool tame_ = true;  ///< so far, in the type being made
};

}  // namespace hnbc::test
