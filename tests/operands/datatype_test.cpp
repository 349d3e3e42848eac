#include "operands/datatype.hpp"

#include <array>
#include <barrier>
#include <thread>

#include "fixture.hpp"
#include "operands/kernels.hpp"

namespace hnbc::test {
namespace {

using detail::Element;
using detail::Layout;
using detail::LayoutPtr;

class DatatypeTest : public DatatypeFixture {
 protected:
  void expect_predefined(Element element, std::initializer_list<MPI_Datatype> types) const {
    for (MPI_Datatype type : types) {
      SCOPED_TRACE(detail::name_of(element));
      const Layout& layout = layout_of(type);
      EXPECT_TRUE(layout.predefined());
      EXPECT_EQ(layout.element(), element);
      EXPECT_TRUE(element == Element::opaque || layout.size() == detail::packed_size(element));
      EXPECT_EQ(detail::predefined_layouts.find(type), &layout);
    }
  }
};

TEST_F(DatatypeTest, NamedTypesMapToTheirElements) {
  using enum Element;
  expect_predefined(detail::element_of<char>(), {MPI_CHAR});
  expect_predefined(int8, {MPI_SIGNED_CHAR, MPI_INT8_T, MPI_INTEGER1});
  expect_predefined(int16, {MPI_SHORT, MPI_INT16_T, MPI_INTEGER2});
  expect_predefined(int32, {MPI_INT, MPI_INT32_T, MPI_INTEGER, MPI_INTEGER4});
  expect_predefined(int64,
                    {MPI_LONG, MPI_LONG_LONG, MPI_INT64_T, MPI_AINT, MPI_OFFSET, MPI_COUNT, MPI_INTEGER8});
  expect_predefined(uint8, {MPI_UNSIGNED_CHAR, MPI_UINT8_T});
  expect_predefined(uint16, {MPI_UNSIGNED_SHORT, MPI_UINT16_T});
  expect_predefined(uint32, {MPI_UNSIGNED, MPI_UINT32_T});
  expect_predefined(uint64, {MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T});
  expect_predefined(float32, {MPI_FLOAT, MPI_REAL, MPI_REAL4});
  expect_predefined(float64, {MPI_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL8});
  expect_predefined(long_double, {MPI_LONG_DOUBLE});
  expect_predefined(float128, {MPI_REAL16});
  expect_predefined(complex_float32, {MPI_C_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_COMPLEX, MPI_COMPLEX8});
  expect_predefined(complex_float64,
                    {MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX16});
  expect_predefined(complex_long_double, {MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX});
  expect_predefined(complex_float128, {MPI_COMPLEX32});
  expect_predefined(boolean, {MPI_C_BOOL, MPI_CXX_BOOL});
  expect_predefined(logical32, {MPI_LOGICAL});
  expect_predefined(byte, {MPI_BYTE});
  expect_predefined(short_int, {MPI_SHORT_INT});
  expect_predefined(int_int, {MPI_2INT, MPI_2INTEGER});
  expect_predefined(long_int, {MPI_LONG_INT});
  expect_predefined(float_int, {MPI_FLOAT_INT});
  expect_predefined(double_int, {MPI_DOUBLE_INT});
  expect_predefined(long_double_int, {MPI_LONG_DOUBLE_INT});
  expect_predefined(float_float, {MPI_2REAL});
  expect_predefined(double_double, {MPI_2DOUBLE_PRECISION});
  expect_predefined(opaque, {MPI_WCHAR, MPI_PACKED, MPI_CHARACTER});
}

TEST_F(DatatypeTest, F90TypesMapByTheirSize) {
  std::array<MPI_Datatype, 3> types{};
  MPI_Type_create_f90_integer(4, &types[0]);
  MPI_Type_create_f90_real(15, MPI_UNDEFINED, &types[1]);
  MPI_Type_create_f90_complex(6, 30, &types[2]);
  expect_predefined(Element::int16, {types[0]});
  expect_predefined(Element::float64, {types[1]});
  expect_predefined(Element::complex_float32, {types[2]});
  EXPECT_EQ(layout_of(make(MPI_Type_vector, 2, 1, 2, types[1])).element(), Element::float64);
}

TEST_F(DatatypeTest, DerivedTypeIsFlattenedOnce) {
  MPI_Datatype type = make(MPI_Type_dup, MPI_INT);
  const Layout& layout = layout_of(type);
  EXPECT_FALSE(layout.predefined());
  EXPECT_EQ(&layout_of(type), &layout);
}

TEST_F(DatatypeTest, FreeingATypeDropsItsReferenceAndItsHandleMayBeReused) {
  for (int count = 1; count <= 20; ++count) {
    MPI_Datatype inner = make_unowned(MPI_Type_vector, count, 1, 2, MPI_INT);
    MPI_Datatype outer = make_unowned(MPI_Type_contiguous, 2, inner);
    const LayoutPtr inner_layout = &layout_of(inner);
    const LayoutPtr outer_layout = &layout_of(outer);
    MPI_Type_free(&inner);
    MPI_Type_free(&outer);
    EXPECT_EQ(inner_layout->use_count(), 1);
    EXPECT_EQ(outer_layout->use_count(), 1);
    EXPECT_EQ(outer_layout->size(), 2 * count * sizeof(int));
  }
}

TEST_F(DatatypeTest, NullAndUncommittedTypesAreRefused) {
  expect_error(Fault::datatype, "null", [&] { layout_of(MPI_DATATYPE_NULL); });
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_INT, &type);
  expect_error(Fault::datatype, "not committed", [&] { layout_of(type); });
  MPI_Type_commit(&type);
  EXPECT_EQ(layout_of(type).size(), 2 * sizeof(int));
  MPI_Type_free(&type);
}

TEST_F(DatatypeTest, RacingThreadsGetTheSameLayout) {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (level != MPI_THREAD_MULTIPLE) GTEST_SKIP() << "needs MPI_THREAD_MULTIPLE";

  std::vector<MPI_Datatype> types(200);
  for (MPI_Datatype& type : types) type = make(MPI_Type_vector, 3, 1, 2, MPI_INT);
  std::barrier together{2};
  const auto look_up = [&](std::vector<const Layout*>& layouts) {
    for (MPI_Datatype type : types) {
      together.arrive_and_wait();
      layouts.push_back(&layout_of(type));
    }
  };
  std::vector<const Layout*> mine;
  std::vector<const Layout*> theirs;
  std::thread other{look_up, std::ref(theirs)};
  look_up(mine);
  other.join();
  EXPECT_EQ(mine, theirs);
}

}  // namespace
}  // namespace hnbc::test
