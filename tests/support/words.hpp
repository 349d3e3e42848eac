// Test data. A word is a number to the predefined ops, and an affine map to compose(), so one kind of input
// serves all reductions.

#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "support/random_datatype.hpp"

namespace hnbc::test {

using Word = std::uint32_t;
using Words = std::vector<Word>;
using WordOp = Word (*)(Word, Word);

inline Word add(Word left, Word right) { return left + right; }

/// The halves of a word are a and b in x -> a x + b, modulo 2^16. Composition is associative and does not
/// commute, and with odd factors it loses no operand.
inline Word compose(Word first, Word second) {
  const Word factor = second >> 16;
  return (factor * (first >> 16)) << 16 | ((factor * first + second) & 0xffff);
}

/// What a rank puts in. `salt` tells the collectives of one test apart.
[[nodiscard]] Words input_of(int rank, std::size_t count, Word salt = 0);

/// The inputs of ranks 0 to `ranks` - 1, folded from the left.
[[nodiscard]] Words folded(int ranks, std::size_t count, Word salt = 0, WordOp op = add);

/// Names the first word that differs.
[[nodiscard]] testing::AssertionResult same_words(std::span<const Word> actual,
                                                  std::span<const Word> expected);

/// Words between two guards, which are checked when it is destroyed.
class Guarded {
 public:
  static constexpr Word guard = 0xa5a5a5a5;

  /// All words start as guards.
  explicit Guarded(std::size_t count) : memory_(count + 2 * margin, guard) {}
  Guarded(Guarded&&) = default;
  ~Guarded();

  [[nodiscard]] std::span<Word> words() { return {memory_.data() + margin, memory_.size() - 2 * margin}; }

 private:
  static constexpr std::size_t margin = 16;

  Words memory_;
};

/// Items of a datatype made of words, which hold `words`, with guards around and between them.
[[nodiscard]] TypedBuffer typed_words(const MappedType& type, std::size_t items, std::span<const Word> words);

/// `count` words, `stride` words apart.
[[nodiscard]] MappedType strided_words(int count, int stride);

/// One word, so many bytes from the address that a call is given, which may be MPI_BOTTOM.
[[nodiscard]] MappedType word_at(MPI_Aint displacement);

/// The tables of an alltoallw from MPI_BOTTOM, in which each word of `input` and of `output` is one block.
struct WordsFromBottom {
  WordsFromBottom(std::span<const Word> input, std::span<const Word> output);

  std::vector<int> ones;
  std::vector<int> zeros;
  std::vector<MPI_Datatype> from;
  std::vector<MPI_Datatype> to;

 private:
  std::vector<MappedType> kept_;
};

/// compose() as a user-made MPI_Op on one datatype made of words. It checks the arguments that it gets.
class ComposeOp {
 public:
  explicit ComposeOp(const MappedType& type);
  ComposeOp(const ComposeOp&) = delete;
  ComposeOp& operator=(const ComposeOp&) = delete;
  ~ComposeOp();

  [[nodiscard]] MPI_Op handle() const { return op_; }

 private:
  static void apply(void* left, void* right, int* count, MPI_Datatype* type);

  MPI_Op op_ = MPI_OP_NULL;
  // Copies, so that the type may be freed while the op is in use.
  MPI_Datatype type_;
  std::vector<MappedType::Entry> entries_;
  std::ptrdiff_t extent_;
};

}  // namespace hnbc::test
