#include "operands/mpi_op.hpp"

#include <array>
#include <cstdint>
#include <cstring>

#include "../support/random_datatype.hpp"
#include "fixture.hpp"

namespace hnbc::test {
namespace {

using detail::Predefined;
using detail::UserOp;
using Word = std::uint64_t;

/// Composes the affine maps x -> low * x + high modulo a prime, which does not commute.
Word compose(Word first, Word second) {
  constexpr Word prime = 65521;
  const auto slope = [](Word map) { return (map & UINT32_MAX) % prime; };
  const auto intercept = [](Word map) { return (map >> 32) % prime; };
  return slope(first) * slope(second) % prime | (slope(second) * intercept(first) + intercept(second)) % prime
                                                    << 32;
}

/// An MPI_User_function has no state of its own.
struct Observed {
  std::vector<MappedType::Entry> entries;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const void* in = nullptr;
  const void* inout = nullptr;
  bool misaligned = false;
} observed;

void compose_items(void* in, void* inout, int* count, MPI_Datatype* type) {
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  MPI_Type_get_extent(*type, &lower_bound, &extent);
  observed.type = *type;
  observed.in = in;
  observed.inout = inout;
  for (int item = 0; item < *count; ++item) {
    for (const auto& entry : observed.entries) {
      const std::uintptr_t left = reinterpret_cast<std::uintptr_t>(in) + item * extent + entry.displacement;
      const std::uintptr_t right =
          reinterpret_cast<std::uintptr_t>(inout) + item * extent + entry.displacement;
      observed.misaligned = observed.misaligned || (left | right) % alignof(Word) != 0;
      *reinterpret_cast<Word*>(right) =
          compose(*reinterpret_cast<Word*>(left), *reinterpret_cast<Word*>(right));
    }
  }
}

struct alignas(64) Line {
  std::array<Word, 8> words{1, 2, 3, 4, 5, 6, 7, 8};

  bool operator==(const Line&) const = default;
};

class UserOpTest : public DatatypeFixture {
 protected:
  UserOpTest() { MPI_Op_create(compose_items, 0, &op_); }
  ~UserOpTest() override { MPI_Op_free(&op_); }

  /// Runs `op` in a workspace that has guard lines on both sides.
  static void apply(UserOp& op, void* out, const void* left, const void* right, std::size_t bytes) {
    constexpr std::size_t guard_lines = 16;
    std::vector<Line> lines(op.workspace_bytes() / sizeof(Line) + 2 * guard_lines);
    op.use_workspace(reinterpret_cast<std::byte*>(&lines[guard_lines]));
    UserOp::apply(out, left, right, bytes, &op);
    for (std::size_t i = 0; i < guard_lines; ++i)
      EXPECT_TRUE(lines[i] == Line{} && lines.rbegin()[i] == Line{});
  }

  /// Tries every aliasing of the operands, aligned and not.
  void expect_to_compose(const MappedType& type, std::size_t count) {
    observed = {.entries = type.entries()};
    UserOp op{op_, type.handle(), layout_of(type.handle())};
    const std::size_t bytes = count * type.size();
    for (const std::size_t lead : {16, 19}) {
      const std::array<Bytes, 3> before{random_bytes(random_, bytes + 32), random_bytes(random_, bytes + 32),
                                        random_bytes(random_, bytes + 32)};
      for (const auto& [out, right] : {std::pair{2, 1}, {0, 1}, {1, 1}, {0, 0}}) {
        std::array<Bytes, 3> expected = before;
        for (std::size_t at = lead; at < lead + bytes; at += sizeof(Word)) {
          std::array<Word, 2> operands{};
          std::memcpy(&operands[0], &before[0][at], sizeof(Word));
          std::memcpy(&operands[1], &before[right][at], sizeof(Word));
          const Word result = compose(operands[0], operands[1]);
          std::memcpy(&expected[out][at], &result, sizeof(Word));
        }
        std::array<Bytes, 3> buffers = before;
        apply(op, &buffers[out][lead], &buffers[0][lead], &buffers[right][lead], bytes);
        ASSERT_EQ(buffers, expected);
      }
    }
    EXPECT_FALSE(observed.misaligned);
    EXPECT_TRUE(bytes == 0 || observed.type == type.handle());
  }

  MPI_Op op_ = MPI_OP_NULL;
  std::mt19937_64 random_{1};
};

TEST(PredefinedOp, NamesEachOfMpisReductions) {
  const std::array<MPI_Op, 12> in_order{MPI_SUM,  MPI_PROD, MPI_MIN, MPI_MAX,  MPI_LAND,   MPI_LOR,
                                        MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC};
  for (std::size_t i = 0; i < in_order.size(); ++i) {
    EXPECT_EQ(detail::predefined_op(in_order[i]), static_cast<Predefined>(i));
  }
  EXPECT_EQ(detail::predefined_op(MPI_REPLACE), std::nullopt);
}

TEST_F(UserOpTest, KeepsOperandOrderAcrossTiles) { expect_to_compose(MappedType{MPI_UINT64_T}, 5001); }

TEST_F(UserOpTest, HonoursFarAndOddLowerBounds) {
  for (const MPI_Aint displacement : {1 << 20, -(1 << 20), 4, -3}) {
    MPI_Datatype type = make_unowned(MPI_Type_create_hindexed_block, 1, 1, &displacement, MPI_UINT64_T);
    EXPECT_LT(UserOp(op_, type, layout_of(type)).workspace_bytes(), 64 * 1024);
    expect_to_compose({type, {{displacement, sizeof(Word)}}}, 2100);
  }
}

TEST_F(UserOpTest, ReducesMatrixColumnsLargerThanATile) {
  for (const int rows : {3, 2100}) {
    constexpr int columns = 4;
    std::vector<MappedType::Entry> entries(rows);
    for (int row = 0; row < rows; ++row) entries[row] = {row * columns * 8, 8};
    MPI_Datatype column = make(MPI_Type_vector, rows, 1, columns, MPI_UINT64_T);
    expect_to_compose({make_unowned(MPI_Type_create_resized, column, 0, 8), entries}, columns);
  }
}

TEST_F(UserOpTest, ReducesRandomTypes) {
  for (int seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message{} << "seed " << seed);
    random_.seed(seed);
    const MappedType type = random_datatype(random_, MPI_UINT64_T, seed % 9);
    expect_to_compose(type, 1 + random_() % 300);
  }
}

TEST_F(UserOpTest, DenseAlignedOperandsAreNotCopied) {
  observed = {.entries = {{0, sizeof(Word)}}};
  UserOp op{op_, MPI_UINT64_T, layout_of(MPI_UINT64_T)};
  const Word left = 2;
  Word right = 3;
  apply(op, &right, &left, &right, sizeof(Word));
  EXPECT_EQ(right, 6);
  EXPECT_EQ(observed.in, &left);
  EXPECT_EQ(observed.inout, &right);
}

TEST_F(UserOpTest, TypeOutlivesItsOwnerButNotTheOp) {
  MPI_Datatype type = make_unowned(MPI_Type_create_resized, MPI_UINT64_T, 0, 16);
  MPI_Datatype original = type;
  const detail::LayoutPtr layout = &layout_of(type);
  {
    UserOp op{op_, type, *layout};
    MPI_Type_free(&type);
    EXPECT_NE(make(MPI_Type_contiguous, 5, MPI_CHAR), original);

    observed = {.entries = {{0, sizeof(Word)}}};
    const std::array<Word, 2> left{2, 3};
    std::array<Word, 2> right{5, 7};
    apply(op, right.data(), left.data(), right.data(), sizeof(left));
    EXPECT_EQ(right, (std::array<Word, 2>{10, 21}));
    EXPECT_EQ(observed.type, original);
  }
  EXPECT_EQ(layout->use_count(), 1);
}

TEST_F(UserOpTest, ReportsCommutativity) {
  MPI_Op commuting = MPI_OP_NULL;
  MPI_Op_create(compose_items, 1, &commuting);
  EXPECT_TRUE(UserOp(commuting, MPI_INT, layout_of(MPI_INT)).commutative());
  EXPECT_FALSE(UserOp(op_, MPI_INT, layout_of(MPI_INT)).commutative());
  MPI_Op_free(&commuting);
}

TEST_F(UserOpTest, RefusesOpsThatDoNotReduce) {
  expect_error(Fault::op, "null", [&] { UserOp(MPI_OP_NULL, MPI_INT, layout_of(MPI_INT)); });
  expect_error(Fault::op, "one-sided", [&] { UserOp(MPI_REPLACE, MPI_INT, layout_of(MPI_INT)); });
}

}  // namespace
}  // namespace hnbc::test
