#include "operands/predefined_types.hpp"

#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <type_traits>

#include "operands/element_facts.hpp"

namespace hnbc::detail {
namespace {

using enum Element;

/// Elements that differ only in size. The sizes of Fortran's types depend on how MPI was built.
using Family = std::initializer_list<Element>;

constexpr Family signed_integers{int8, int16, int32, int64, int128};
constexpr Family unsigned_integers{uint8, uint16, uint32, uint64};
constexpr Family logicals{boolean, logical16, logical32, logical64};
constexpr Family c_reals{float32, float64, long_double};
constexpr Family fortran_reals{float32, float64, float128};
constexpr Family c_complexes{complex_float32, complex_float64, complex_long_double};
constexpr Family fortran_complexes{complex_float32, complex_float64, complex_float128};

Element member_of(Family family, std::size_t size) {
  const auto* found = std::ranges::find(family, size, packed_size);
  return found != family.end() ? *found : opaque;
}

Element named_element(MPI_Datatype type, std::size_t size) {
  const auto among = [type](std::initializer_list<MPI_Datatype> types) {
    return std::ranges::find(types, type) != types.end();
  };
  if (type == MPI_BYTE) return byte;
  if (type == MPI_CHAR) return element_of<char>();
  if (among({MPI_SIGNED_CHAR, MPI_SHORT, MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_INT8_T, MPI_INT16_T,
             MPI_INT32_T, MPI_INT64_T, MPI_AINT, MPI_OFFSET, MPI_COUNT, MPI_INTEGER})) {
    return member_of(signed_integers, size);
  }
  if (among({MPI_UNSIGNED_CHAR, MPI_UNSIGNED_SHORT, MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG,
             MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T})) {
    return member_of(unsigned_integers, size);
  }
  if (among({MPI_C_BOOL, MPI_CXX_BOOL, MPI_LOGICAL})) return member_of(logicals, size);
  if (among({MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE})) return member_of(c_reals, size);
  if (among({MPI_REAL, MPI_DOUBLE_PRECISION})) return member_of(fortran_reals, size);
  if (among({MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_FLOAT_COMPLEX,
             MPI_CXX_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX})) {
    return member_of(c_complexes, size);
  }
  if (among({MPI_COMPLEX, MPI_DOUBLE_COMPLEX})) return member_of(fortran_complexes, size);
  if (among({MPI_2INT, MPI_2INTEGER})) return member_of({int_int}, size);
  if (among({MPI_2REAL, MPI_2DOUBLE_PRECISION})) return member_of({float_float, double_double}, size);
  if (type == MPI_SHORT_INT) return short_int;
  if (type == MPI_LONG_INT) return long_int;
  if (type == MPI_FLOAT_INT) return float_int;
  if (type == MPI_DOUBLE_INT) return double_int;
  if (type == MPI_LONG_DOUBLE_INT) return long_double_int;

    // The optional types. A library that lacks one leaves it undefined, or defines it as null.
#ifdef MPI_INTEGER8
  if (among({MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8}))
    return member_of(signed_integers, size);
#endif
#ifdef MPI_INTEGER16
  if (type == MPI_INTEGER16) return int128;
#endif
#ifdef MPI_LOGICAL8
  if (among({MPI_LOGICAL1, MPI_LOGICAL2, MPI_LOGICAL4, MPI_LOGICAL8})) return member_of(logicals, size);
#endif
#ifdef MPIX_C_FLOAT16
  if (type == MPIX_C_FLOAT16) return member_of({float16}, size);
#endif
#ifdef MPI_REAL2
  if (type == MPI_REAL2) return member_of({float16}, size);
#endif
#ifdef MPI_REAL8
  if (among({MPI_REAL4, MPI_REAL8})) return member_of(fortran_reals, size);
  if (among({MPI_COMPLEX8, MPI_COMPLEX16})) return member_of(fortran_complexes, size);
#endif
#ifdef MPI_REAL16
  if (type == MPI_REAL16) return float128;
  if (type == MPI_COMPLEX32) return complex_float128;
#endif
  return opaque;
}

/// Fortran picks the first kind that meets the demands, so a 16-byte real is long double where that does.
/// MPI_UNDEFINED, which is negative, demands nothing.
bool long_double_suffices(TypeContents& contents) {
  const std::int64_t precision = contents.integer();
  const std::int64_t range = contents.integer();
  return precision <= std::numeric_limits<long double>::digits10 &&
         range <= std::numeric_limits<long double>::max_exponent10;
}

Element predefined_element(MPI_Datatype type, std::size_t size, TypeContents& contents) {
  switch (contents.combiner()) {
    case MPI_COMBINER_F90_INTEGER:
      return member_of(signed_integers, size);
    case MPI_COMBINER_F90_REAL:
      return member_of(long_double_suffices(contents) ? c_reals : fortran_reals, size);
    case MPI_COMBINER_F90_COMPLEX:
      return member_of(long_double_suffices(contents) ? c_complexes : fortran_complexes, size);
    default:
      return named_element(type, size);
  }
}

/// MPI lays out its C pairs as a compiler would.
template <class Value>
TypeMap pair_type_map(Element element) {
  struct Pair {
    Value value;
    int index;
  };
  Concatenation pair;
  pair.append(TypeMap::basic(element, sizeof(Value)));
  pair.append(TypeMap::basic(element, sizeof(int)).shifted(offsetof(Pair, index)));
  return std::move(pair).finish();
}

}  // namespace

TypeMap predefined_type_map(MPI_Datatype type, std::size_t size, TypeContents& contents) {
  switch (const Element element = predefined_element(type, size, contents)) {
    case short_int:
      return pair_type_map<short>(element);
    case long_int:
      return pair_type_map<long>(element);
    case double_int:
      return pair_type_map<double>(element);
    case long_double_int:
      return pair_type_map<long double>(element);
    default:
      return TypeMap::basic(element, size);
  }
}

}  // namespace hnbc::detail
