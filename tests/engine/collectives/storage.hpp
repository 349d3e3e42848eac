// The memory of one buffer of a call.

#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "hnbc/buffer.hpp"
#include "model.hpp"

namespace hnbc::test {

/// The arrays of a v or w call.
struct Tables {
  std::vector<std::int32_t> counts;
  std::vector<std::int64_t> offsets;
  std::vector<MPI_Datatype> types;
};

/// Memory of another kind, which a call gets in the place of a Storage's own.
class Twin {
 public:
  /// Null unless the test is to use such memory. `luck` is random.
  static inline std::shared_ptr<Twin> (*make)(std::size_t words, std::uint64_t luck) = nullptr;

  virtual ~Twin() = default;
  [[nodiscard]] virtual Word* address() const = 0;
  virtual void write(const Words& words) const = 0;
  [[nodiscard]] virtual Words read() const = 0;
};

/// Blocks of words, with guards around them, between them and in the gaps of their types.
class Storage {
 public:
  enum class Order : bool { in_a_row, shuffled };

  /// `lengths` are in words. It asks for one type, or for one per block if the cut is typed.
  Storage(const std::vector<std::size_t>& lengths, Cut cut, Order order,
          const std::function<MappedType()>& next_type, std::mt19937_64& random);

  /// All items, as a call without tables takes them. For a typed cut only the address means anything.
  [[nodiscard]] Buffer<void> whole();
  [[nodiscard]] const Tables& tables() const { return tables_; }

  /// Memory of this shape that holds nothing but guards.
  [[nodiscard]] Words blank() const;
  /// Writes `words` into such memory, from the start of a block on and across as many as they fill.
  void put(Words& image, std::size_t first_block, std::span<const Word> words) const;
  [[nodiscard]] std::size_t words() const { return words_; }

  /// What the buffer holds.
  [[nodiscard]] Words read() const { return twin_ ? twin_->read() : memory_; }
  void write(const Words& image);
  /// Moves to new, blank memory, and gives the old.
  [[nodiscard]] Storage move_away(std::mt19937_64& random);

 private:
  struct Block {
    MappedType type;
    std::ptrdiff_t items;
    std::ptrdiff_t byte_offset = 0;

    [[nodiscard]] MappedType::Bounds bounds() const;
  };

  void allocate(std::mt19937_64& random);

  Words memory_;
  std::shared_ptr<Twin> twin_;
  MappedType type_;
  std::vector<Block> blocks_;
  Tables tables_;
  std::int64_t items_ = 0;
  std::size_t words_ = 0;
  std::ptrdiff_t base_ = 0;  ///< the buffer's address, in bytes from the start of the memory
};

}  // namespace hnbc::test
