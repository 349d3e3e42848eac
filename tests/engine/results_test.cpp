// What an allreduce computes, by MPI's semantics.

#include <array>
#include <cmath>
#include <limits>
#include <memory>

#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

class Results : public EngineTest {
 protected:
  /// Reduces `items` of `type` with compose() as an MPI_Op, apart and then in place.
  void expect_composed(const MappedType& type, std::size_t items) {
    const ComposeOp op{type};
    const std::size_t count = items * type.size() / sizeof(Word);
    TypedBuffer send = typed_words(type, items, input_of(rank, count));
    TypedBuffer receive{type, items};
    const TypedBuffer expected = typed_words(type, items, folded(ranks, count, 0, compose));
    const auto described = [&](TypedBuffer& typed) { return buffer(typed.base(), items, type.handle()); };

    iallreduce(described(send), described(receive), borrowed(op.handle()), MPI_COMM_WORLD).wait();
    EXPECT_TRUE(receive.memory() == expected.memory());
    iallreduce(in_place, described(send), borrowed(op.handle()), MPI_COMM_WORLD).wait();
    EXPECT_TRUE(send.memory() == expected.memory());
  }
};
INSTANTIATE_TEST_SUITE_P(, Results, testing::ValuesIn(configs()), testing::PrintToStringParamName());

TEST_P(Results, SumsVectorsOfAnyLength) {
  for (const std::size_t count : {0, 1, 2, 3, 4, 5, 7, 9, 16, 17, 384, 385, 513, 4097, 8193})
    EXPECT_TRUE(Sum(count, count).run());
  EXPECT_TRUE(Sum(long_count).run());
}

TEST_P(Results, ComposesInPlaceInRankOrder) {
  for (const std::size_t count : {std::size_t{1}, std::size_t{100}, long_count}) {
    Sum sum{count};
    std::ranges::copy(sum.send(), sum.receive().begin());
    Request request;
    with_late_rank(ranks / 2,
                   [&] { request = iallreduce(in_place, sum.receive(), compose, MPI_COMM_WORLD); });
    request.wait();
    EXPECT_TRUE(sum.right(compose));
  }
}

TEST_P(Results, AFutureOwnsItsValue) {
  Word value = input_of(rank, 1)[0];
  Future<Word> composed = iallreduce(value, compose, MPI_COMM_WORLD);
  value = 0;
  Future<Word> moved = std::move(composed);
  EXPECT_EQ(iallreduce(rank + 0.5, std::plus{}, MPI_COMM_WORLD).get(), ranks * ranks / 2.0);
  EXPECT_EQ(moved.get(), folded(ranks, 1, 0, compose)[0]);
  EXPECT_EQ(moved.get(), folded(ranks, 1, 0, compose)[0]);
  EXPECT_EQ(value, 0);
}

TEST_P(Results, EachPersistentStartReadsItsOwnInput) {
  Sum sum{300};
  PersistentRequest request = sum.init();
  meet_polling();
  EXPECT_TRUE(same_words(sum.receive(), Words(300, Guarded::guard))) << "init wrote something";
  // Enough starts for their counter to wrap.
  for (Word start = 1; start <= 120; ++start) {
    sum.refill(start);
    request.start();
    request.wait();
    ASSERT_TRUE(sum.right());
  }
}

TEST_P(Results, KeepsTheStateOfAMoveOnlyCallable) {
  auto calls = std::make_shared<int>(0);
  Sum sum{200};
  auto op = [calls, zero = std::make_unique<Word>(0)](Word left, Word right) mutable {
    ++*calls;
    return compose(left, right) + *zero;
  };
  Request request = iallreduce(sum.send(), sum.receive(), std::move(op), MPI_COMM_WORLD);
  EXPECT_EQ(calls.use_count(), 2);
  request.wait();
  EXPECT_TRUE(sum.right(compose));
  EXPECT_EQ(calls.use_count(), 1);
  EXPECT_EQ(on_all_ranks(*calls == 0), ranks == 1);
}

TEST_P(Results, TwoPendingCallablesOfOneTypeKeepTheirOwnState) {
  const auto calling = [](WordOp op) { return [op](Word left, Word right) { return op(left, right); }; };
  Sum added{50, 1};
  Sum composed{50, 2};
  std::array requests{iallreduce(added.send(), added.receive(), calling(add), MPI_COMM_WORLD),
                      iallreduce(composed.send(), composed.receive(), calling(compose), MPI_COMM_WORLD)};
  wait_all(requests);
  EXPECT_TRUE(added.right());
  EXPECT_TRUE(composed.right(compose));
}

TEST_P(Results, FoldsElementsLargerThanAChunk) {
  using Block = std::array<Word, Config::default_chunk / sizeof(Word) + 1>;
  const auto compose_blocks = [](const Block& left, Block right) {
    std::ranges::transform(left, right, right.begin(), compose);
    return right;
  };
  constexpr std::size_t blocks = 3;
  Sum sum{blocks * Block{}.size()};
  iallreduce(std::span{reinterpret_cast<const Block*>(sum.send().data()), blocks},
             std::span{reinterpret_cast<Block*>(sum.receive().data()), blocks}, compose_blocks,
             MPI_COMM_WORLD)
      .wait();
  EXPECT_TRUE(sum.right(compose));

  expect_composed(strided_words(static_cast<int>(GetParam().chunk_bytes / sizeof(Word)) + 1, 2), 3);
}

TEST_P(Results, AUserOpLeavesTheGapsOfItsTypeAlone) { expect_composed(strided_words(3, 2), 700); }

TEST_P(Results, AUserOpHonoursTheLowerBoundOfItsType) {
  for (const MPI_Aint displacement : {1 << 20, -(1 << 20)}) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_hindexed_block(1, 1, &displacement, MPI_UINT32_T, &type);
    expect_composed({type, {{displacement, sizeof(Word)}}}, 700);
  }
}

TEST_P(Results, AUserOpFoldsMatrixColumnsThroughAResizedVector) {
  constexpr int columns = 90;
  const MappedType column = strided_words(7, columns);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(column.handle(), 0, sizeof(Word), &type);
  expect_composed({type, column.entries()}, columns);
}

TEST_P(Results, RanksMayDescribeOneSignatureWithDifferentTypes) {
  // Either side of the sizes at which another algorithm takes over.
  const int direct_limit = (32 << 10) / ranks / static_cast<int>(sizeof(Word));
  for (const int count : {512, 513, direct_limit, direct_limit + 1, 4096, 4097}) {
    const std::array types{MappedType{MPI_UINT32_T}, strided_words(count, 1), strided_words(count, 3)};
    const MappedType& type = types[(rank + count) % types.size()];
    const std::size_t items = count / type.entries().size();
    TypedBuffer data = typed_words(type, items, input_of(rank, count));
    iallreduce(in_place, buffer(data.base(), items, type.handle()), MPI_SUM, MPI_COMM_WORLD).wait();
    EXPECT_TRUE(data.memory() == typed_words(type, items, folded(ranks, count)).memory()) << count;
  }
}

TEST_P(Results, EmptyIsJudgedInBytes) {
  const MappedType empty = strided_words(0, 1);
  void* const null = nullptr;
  const Buffer<void> nothing = rank % 2 == 0 ? buffer(null, 5, empty.handle()) : buffer(null, 0, MPI_INT);
  EXPECT_NO_THROW(iallreduce(nothing, nothing, MPI_SUM, MPI_COMM_WORLD).wait());
}

TEST_P(Results, MpiBottomIsNeitherNullNorInPlace) {
  Sum sum{100};
  const auto type_at = [](const void* words) {
    MPI_Aint address = 0;
    MPI_Get_address(words, &address);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_hindexed_block(1, 100, &address, MPI_UINT32_T, &type);
    return MappedType{type, {}};
  };
  const MappedType send = type_at(sum.send().data());
  const MappedType receive = type_at(sum.receive().data());
  iallreduce(buffer(MPI_BOTTOM, 1, send.handle()), buffer(MPI_BOTTOM, 1, receive.handle()), MPI_SUM,
             MPI_COMM_WORLD)
      .wait();
  EXPECT_TRUE(sum.right());
}

TEST_P(Results, TheCountAndTypeBesideMpiInPlaceAreIgnored) {
  Sum sum{10};
  std::ranges::copy(sum.send(), sum.receive().begin());
  iallreduce(buffer(MPI_IN_PLACE, -7, MPI_DATATYPE_NULL), sum.receive(), MPI_SUM, MPI_COMM_WORLD).wait();
  EXPECT_TRUE(sum.right());
}

TEST_P(Results, BuffersWithGapsMayInterleave) {
  const MappedType every_other = strided_words(40, 2);
  const Words input = input_of(rank, 40);
  const Words sums = folded(ranks, 40);
  Guarded both{80};
  Words expected;
  for (std::size_t index = 0; index < input.size(); ++index) {
    both.words()[2 * index] = input[index];
    expected.insert(expected.end(), {input[index], sums[index]});
  }
  iallreduce(buffer(&both.words()[0], 1, every_other.handle()),
             buffer(&both.words()[1], 1, every_other.handle()), MPI_SUM, MPI_COMM_WORLD)
      .wait();
  EXPECT_TRUE(same_words(both.words(), expected));
}

TEST_P(Results, OneRankAloneCopiesItsInput) {
  EXPECT_TRUE(Sum(1, 0, MPI_COMM_SELF).run());
  EXPECT_TRUE(Sum(long_count, 0, MPI_COMM_SELF).run());
}

TEST_P(Results, NarrowIntegersWrap) {
  for (const std::size_t count : {1, 15, 64, 130}) {
    const Words input = input_of(rank, count);
    std::vector<std::int8_t> sums(input.begin(), input.end());
    std::vector<std::int16_t> products(input.begin(), input.end());
    iallreduce(in_place, sums, std::plus{}, MPI_COMM_WORLD).wait();
    iallreduce(in_place, products, std::multiplies{}, MPI_COMM_WORLD).wait();

    const Words wide_sums = folded(ranks, count);
    const Words wide_products = folded(ranks, count, 0, [](Word left, Word right) { return left * right; });
    EXPECT_TRUE(sums == std::vector<std::int8_t>(wide_sums.begin(), wide_sums.end()));
    EXPECT_TRUE(products == std::vector<std::int16_t>(wide_products.begin(), wide_products.end()));
  }
}

TEST_P(Results, UnsignedValuesCompareAsUnsigned) {
  const std::uint64_t value = rank == last_rank ? 0 : std::numeric_limits<std::uint64_t>::max();
  EXPECT_EQ(iallreduce(value, min, MPI_COMM_WORLD).get(), 0);
  EXPECT_EQ(iallreduce(~value, MPI_MAX, MPI_COMM_WORLD).get(), std::numeric_limits<std::uint64_t>::max());
}

TEST_P(Results, ANanWinsMinAndMaxWhoeverHoldsIt) {
  std::vector<double> values(ranks, rank);
  values[rank] = std::nan("");
  std::vector<double> least(ranks);
  iallreduce(values, least, min, MPI_COMM_WORLD).wait();
  iallreduce(in_place, values, max, MPI_COMM_WORLD).wait();
  for (int holder = 0; holder < ranks; ++holder)
    EXPECT_TRUE(std::isnan(least[holder]) && std::isnan(values[holder])) << "held by rank " << holder;
}

TEST_P(Results, MinlocSkipsThePaddingOfItsPairs) {
  struct Pair {
    double value;
    int index;
  };
  std::vector<Pair> pairs(100);
  for (int at = 0; at < std::ssize(pairs); ++at) pairs[at] = {rank == at % ranks ? -at : 1.0, rank};
  iallreduce(in_place, buffer(pairs.data(), std::ssize(pairs), MPI_DOUBLE_INT), MPI_MINLOC, MPI_COMM_WORLD)
      .wait();
  for (int at = 0; at < std::ssize(pairs); ++at)
    EXPECT_TRUE(pairs[at].value == -at && pairs[at].index == at % ranks) << at;
}

}  // namespace
}  // namespace hnbc::test
