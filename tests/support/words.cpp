#include "support/words.hpp"

#include <cstring>
#include <iterator>
#include <map>

namespace hnbc::test {
namespace {

/// An MPI_User_function has no state, so it finds its op through the datatype.
std::multimap<MPI_Datatype, const ComposeOp*> ops_by_type;

Word word_of(int rank, std::size_t index, Word salt) {
  std::uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15 + (std::uint64_t{salt} << 32) + rank;
  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
  return static_cast<Word>(bits >> 32) | 0x10001;
}

}  // namespace

Words input_of(int rank, std::size_t count, Word salt) {
  Words words(count);
  for (std::size_t index = 0; index < count; ++index) words[index] = word_of(rank, index, salt);
  return words;
}

Words folded(int ranks, std::size_t count, Word salt, WordOp op) {
  Words words = input_of(0, count, salt);
  for (int rank = 1; rank < ranks; ++rank) {
    for (std::size_t index = 0; index < count; ++index)
      words[index] = op(words[index], word_of(rank, index, salt));
  }
  return words;
}

testing::AssertionResult same_words(std::span<const Word> actual, std::span<const Word> expected) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " words instead of " << expected.size();
  const auto [wrong, right] = std::mismatch(actual.begin(), actual.end(), expected.begin());
  if (wrong == actual.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "word " << wrong - actual.begin() << " of " << actual.size() << " is "
                                     << *wrong << " instead of " << *right;
}

Guarded::~Guarded() {
  if (memory_.empty()) return;
  const Words guards(margin, guard);
  EXPECT_TRUE(same_words(std::span{memory_}.first(margin), guards)) << "before a buffer";
  EXPECT_TRUE(same_words(std::span{memory_}.last(margin), guards)) << "after a buffer";
}

TypedBuffer typed_words(const MappedType& type, std::size_t items, std::span<const Word> words) {
  TypedBuffer buffer{type, items};
  buffer.fill(std::as_bytes(words));
  return buffer;
}

MappedType strided_words(int count, int stride) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, 1, stride, MPI_UINT32_T, &type);
  std::vector<MappedType::Entry> entries;
  entries.reserve(count);
  for (int word = 0; word < count; ++word)
    entries.push_back({word * stride * std::ptrdiff_t{sizeof(Word)}, sizeof(Word)});
  return {type, std::move(entries)};
}

MappedType word_at(MPI_Aint displacement) {
  const int one = 1;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_hindexed(1, &one, &displacement, MPI_UINT32_T, &type);
  return {type, {{displacement, sizeof(Word)}}};
}

WordsFromBottom::WordsFromBottom(std::span<const Word> input, std::span<const Word> output)
    : ones(input.size(), 1), zeros(input.size(), 0) {
  const auto type_at = [this](const Word& word) {
    return kept_.emplace_back(word_at(reinterpret_cast<MPI_Aint>(&word))).handle();
  };
  std::ranges::transform(input, std::back_inserter(from), type_at);
  std::ranges::transform(output, std::back_inserter(to), type_at);
}

ComposeOp::ComposeOp(const MappedType& type)
    : type_{type.handle()}, entries_{type.entries()}, extent_{type.extent()} {
  MPI_Op_create(apply, 0, &op_);
  ops_by_type.emplace(type_, this);
}

ComposeOp::~ComposeOp() {
  std::erase_if(ops_by_type, [this](const auto& entry) { return entry.second == this; });
  MPI_Op_free(&op_);
}

void ComposeOp::apply(void* left, void* right, int* count, MPI_Datatype* type) {
  const auto found = ops_by_type.find(*type);
  ASSERT_NE(found, ops_by_type.end()) << "the op got a datatype other than the caller's";
  ASSERT_GT(*count, 0);
  const ComposeOp& op = *found->second;
  for (int item = 0; item < *count; ++item) {
    for (const MappedType::Entry& entry : op.entries_) {
      // In integers, since the base of a displaced type lies outside its memory.
      const auto word_in = [&](void* base) {
        return reinterpret_cast<Word*>(reinterpret_cast<std::uintptr_t>(base) + item * op.extent_ +
                                       entry.displacement);
      };
      *word_in(right) = compose(*word_in(left), *word_in(right));
    }
  }
}

}  // namespace hnbc::test
