#include "operands/layout.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "../support/memory_cap.hpp"
#include "../support/random_datatype.hpp"
#include "fixture.hpp"
#include "operands/flatten.hpp"

namespace hnbc::test {
namespace {

using detail::Element;
using detail::Layout;

bool is_one_run(const std::vector<MappedType::Entry>& entries) {
  const auto apart = [](const auto& a, const auto& b) {
    return a.displacement + static_cast<std::ptrdiff_t>(a.size) != b.displacement;
  };
  return std::ranges::adjacent_find(entries, apart) == entries.end();
}

class LayoutTest : public DatatypeFixture {
 protected:
  /// Pieces that cover `size` bytes, in any order.
  std::vector<std::pair<std::size_t, std::size_t>> random_pieces(std::size_t size) {
    const std::size_t longest = random_() % 2 == 0 ? 9 : 2 * size + 1;
    std::vector<std::pair<std::size_t, std::size_t>> pieces;
    for (std::size_t offset = 0; offset < size; offset += pieces.back().second) {
      pieces.emplace_back(offset, std::min(size - offset, random_() % (longest + 1)));
    }
    std::shuffle(pieces.begin(), pieces.end(), random_);
    return pieces;
  }

  void expect_to_follow_type_map(const MappedType& type, std::size_t count) {
    const Layout& layout = layout_of(type.handle());
    const auto [low, high] = type.bounds_of(1);
    ASSERT_EQ(layout.size(), type.size());
    ASSERT_EQ(layout.extent(), type.extent());
    ASSERT_EQ(layout.true_lower_bound(), low);
    ASSERT_EQ(layout.true_extent(), high - low);
    ASSERT_EQ(layout.dense(), is_one_run(type.entries_of(2)));

    const Bytes stream = random_bytes(random_, count * type.size());
    TypedBuffer filled{type, count};
    filled.fill(stream);
    TypedBuffer unpacked{type, count};
    for (const auto& [offset, length] : random_pieces(stream.size())) {
      Bytes expected(length + 2, TypedBuffer::guard);
      Bytes packed = expected;
      std::copy_n(stream.data() + offset, length, &expected[1]);
      layout.pack(filled.base(), offset, {&packed[1], length});
      ASSERT_EQ(packed, expected) << length << " bytes at " << offset;
      layout.unpack(unpacked.base(), offset, {&packed[1], length});
    }
    ASSERT_EQ(unpacked.memory(), filled.memory());
  }

  /// Packs the one byte at `offset` from a base chosen so that it is found only at `displacement`.
  static void expect_byte_at(const Layout& layout, std::size_t offset, std::uint64_t displacement) {
    const std::byte target{42};
    std::byte packed{};
    layout.pack(reinterpret_cast<const std::byte*>(reinterpret_cast<std::uintptr_t>(&target) - displacement),
                offset, {&packed, 1});
    EXPECT_EQ(packed, target);
  }

  std::mt19937_64 random_{1};
};

TEST_F(LayoutTest, RandomTreesPackAndUnpackInRandomPieces) {
  const std::array basics{MPI_CHAR,      MPI_SHORT,      MPI_INT,         MPI_DOUBLE,
                          MPI_SHORT_INT, MPI_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_LONG_DOUBLE_INT};
  for (int seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message{} << "seed " << seed);
    random_.seed(seed);
    const int elements = static_cast<int>(random_() % (seed % 10 == 0 ? 400 : 25));
    const int depth = 1 + static_cast<int>(random_() % 4);
    const std::size_t count = 1 + random_() % (seed % 10 == 1 ? 150 : 4);
    if (seed % 3 == 0) {
      expect_to_follow_type_map(random_datatype(random_, basics, elements, depth), count);
    } else {
      MPI_Datatype basic = basics[random_() % basics.size()];
      const MappedType type = random_datatype(random_, basic, elements, depth);
      ASSERT_EQ(type.size(), elements * layout_of(basic).size());
      expect_to_follow_type_map(type, count);
      EXPECT_EQ(layout_of(type.handle()).element(),
                elements > 0 ? layout_of(basic).element() : Element::opaque);
    }
  }
}

TEST_F(LayoutTest, StridedRunsOfEveryShortLength) {
  for (int length = 1; length <= 70; ++length) {
    MPI_Datatype run = make(MPI_Type_contiguous, length, MPI_BYTE);
    const MappedType spaced{make_unowned(MPI_Type_create_resized, run, 0, length + 3),
                            {{0, static_cast<std::size_t>(length)}}};
    expect_to_follow_type_map(spaced, 23);
  }
}

TEST_F(LayoutTest, OverlappingEntriesArePackedEachTime) {
  const std::array<int, 2> data{7, 8};
  std::array<int, 6> packed{};
  layout_of(make(MPI_Type_vector, 3, 2, 0, MPI_INT))
      .pack(std::as_bytes(std::span{data}).data(), 0, std::as_writable_bytes(std::span{packed}));
  EXPECT_EQ(packed, (std::array{7, 8, 7, 8, 7, 8}));
}

TEST_F(LayoutTest, AbsoluteAddressesCountFromBottom) {
  int on_stack = 1;
  const auto on_heap = std::make_unique<int>(2);
  const Layout& layout = layout_of(make_struct({{reinterpret_cast<MPI_Aint>(&on_stack), MPI_INT},
                                                {reinterpret_cast<MPI_Aint>(on_heap.get()), MPI_INT}}));
  std::array<int, 2> packed{};
  layout.pack(nullptr, 0, std::as_writable_bytes(std::span{packed}));
  EXPECT_EQ(packed, (std::array{1, 2}));
  packed = {3, 4};
  layout.unpack(nullptr, 0, std::as_bytes(std::span{packed}));
  EXPECT_EQ((std::array{on_stack, *on_heap}), packed);
}

TEST_F(LayoutTest, MixedSignatureIsOpaque) {
  const Layout& layout = layout_of(make_struct({{0, MPI_INT}, {4, MPI_FLOAT}}));
  EXPECT_EQ(layout.element(), Element::opaque);
  EXPECT_TRUE(layout.dense());
}

TEST_F(LayoutTest, DarrayRankBeyondTheDataIsEmpty) {
  const int size = 2;
  const int kind = MPI_DISTRIBUTE_BLOCK;
  const int argument = MPI_DISTRIBUTE_DFLT_DARG;
  const int ranks = 4;
  MPI_Datatype type =
      make(MPI_Type_create_darray, ranks, 3, 1, &size, &kind, &argument, &ranks, MPI_ORDER_C, MPI_INT);
  EXPECT_EQ(layout_of(type).size(), 0);
}

TEST_F(LayoutTest, NestedBillionsOfBlocksStayCompact) {
  constexpr std::uint64_t blocks = 1'000'000'000;
  constexpr std::uint64_t row_stride = 17 * blocks;
  MPI_Datatype row = make(MPI_Type_vector, blocks, 1, 2, MPI_DOUBLE);
  const Layout& layout = layout_of(make(MPI_Type_create_hvector, 1000, 1, row_stride, row));
  EXPECT_EQ(layout.size(), 8000 * blocks);
  expect_byte_at(layout, 8 * (999 * blocks + 987'654'321) + 5, 999 * row_stride + 16 * 987'654'321ULL + 5);
}

TEST_F(LayoutTest, SharedSubtypeDoubledFortyTimesDoesNotExplode) {
  // A gap after every level keeps the levels from folding into one stride.
  MPI_Datatype type = MPI_CHAR;
  MPI_Aint extent = 1;
  std::uint64_t last_displacement = 0;
  for (int level = 0; level < 40; ++level) {
    last_displacement += extent;
    MPI_Datatype doubled = make_struct({{0, type}, {extent, type}});
    extent = 2 * extent + 1;
    type = make(MPI_Type_create_resized, doubled, 0, extent);
  }
  const Layout& layout = layout_of(type);
  EXPECT_EQ(layout.size(), std::size_t{1} << 40);
  expect_byte_at(layout, layout.size() - 1, last_displacement);
}

TEST_F(LayoutTest, NestingPastTheLimitIsRefused) {
  MPI_Datatype type = MPI_INT;
  for (int level = 0; level < detail::max_type_depth; ++level) type = make(MPI_Type_contiguous, 1, type);
  EXPECT_EQ(layout_of(type).size(), sizeof(int));
  expect_error(Fault::datatype, "nested more than", [&] { layout_of(make(MPI_Type_contiguous, 1, type)); });
}

TEST_F(LayoutTest, NestingFarPastTheLimitIsRefusedInLittleMemory) {
  MPI_Datatype type = MPI_INT;
  for (int level = 0; level < 4 * detail::max_type_depth; ++level) type = make(MPI_Type_dup, type);
  const MemoryCap cap{16 << 20};
  expect_error(Fault::datatype, "nested more than 256", [&] { layout_of(type); });
}

TEST_F(LayoutTest, SizesFromTwoToThe63AreRefusedThoughMpiLetsThemWrap) {
  // Its entries overlap, so that only the size is large.
  const auto repeated = [this](int count, MPI_Datatype old) {
    return make(MPI_Type_create_hvector, count, 1, 0, old);
  };
  MPI_Datatype quarter = repeated(1 << 30, repeated(1 << 30, MPI_INT));
  const std::vector too_long{
      repeated(2, quarter), repeated(4, quarter), repeated(5, quarter),
      make_struct({{0, quarter}, {1, quarter}, {3, quarter}, {0, quarter}, {0, MPI_INT}})};
  const MemoryCap cap{16 << 20};
  EXPECT_EQ(layout_of(quarter).size(), std::size_t{1} << 62);
  for (MPI_Datatype type : too_long)
    expect_error(Fault::datatype, "does not fit in 63 bits", [&] { (void)detail::flatten(type); });
}

#if MPI_VERSION >= 4
TEST_F(LayoutTest, LargeCountConstructorsAreDecoded) {
  const auto expect_ints = [this](MPI_Datatype type, const std::vector<int>& indices) {
    std::vector<MappedType::Entry> entries(indices.size());
    for (std::size_t i = 0; i < indices.size(); ++i) entries[i] = {indices[i] * 4, 4};
    expect_to_follow_type_map({type, entries}, 2);
  };
  const MPI_Count lengths[]{2, 1};
  const MPI_Count indices[]{3, 0};
  const MPI_Count bytes[]{12, 0};
  const MPI_Count sizes[]{5, 2};
  const MPI_Datatype types[]{MPI_INT, MPI_INT};
  const int kinds[]{MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK};
  const int arguments[]{2, 1};
  const int grid[]{2, 2};
  expect_ints(make_unowned(MPI_Type_contiguous_c, 2, MPI_INT), {0, 1});
  expect_ints(make_unowned(MPI_Type_vector_c, 2, 2, 3, MPI_INT), {0, 1, 3, 4});
  expect_ints(make_unowned(MPI_Type_create_hvector_c, 2, 1, 12, MPI_INT), {0, 3});
  expect_ints(make_unowned(MPI_Type_indexed_c, 2, lengths, indices, MPI_INT), {3, 4, 0});
  expect_ints(make_unowned(MPI_Type_create_hindexed_c, 2, lengths, bytes, MPI_INT), {3, 4, 0});
  expect_ints(make_unowned(MPI_Type_create_indexed_block_c, 2, 2, indices, MPI_INT), {3, 4, 0, 1});
  expect_ints(make_unowned(MPI_Type_create_hindexed_block_c, 2, 2, bytes, MPI_INT), {3, 4, 0, 1});
  expect_ints(make_unowned(MPI_Type_create_struct_c, 2, lengths, bytes, types), {3, 4, 0});
  expect_ints(make_unowned(MPI_Type_create_resized_c, MPI_INT, -4, 12), {0});
  expect_ints(make_unowned(MPI_Type_create_subarray_c, 2, sizes, lengths, indices, MPI_ORDER_C, MPI_INT),
              {6, 8});
  expect_ints(
      make_unowned(MPI_Type_create_darray_c, 4, 1, 2, sizes, kinds, arguments, grid, MPI_ORDER_C, MPI_INT),
      {1, 3, 9});
  EXPECT_EQ(layout_of(make(MPI_Type_contiguous_c, 5'000'000'000, MPI_INT)).size(), 20'000'000'000);
}
#endif

}  // namespace
}  // namespace hnbc::test
