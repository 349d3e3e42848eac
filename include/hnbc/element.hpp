#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "hnbc/half.hpp"

namespace hnbc::detail {

/// The kinds of value that predefined ops work on.
enum class Element : std::uint8_t {
  opaque,  ///< anything else: it can be moved, and reduced by a user's op
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  long_double,
  complex_float32,
  complex_float64,
  complex_long_double,
  boolean,
  byte,
  float16,
  bfloat16,
  // Fortran's INTEGER*16, REAL*16, COMPLEX*32 and wide LOGICALs.
  int128,
  float128,
  complex_float128,
  logical16,
  logical32,
  logical64,
  // Value and index, for MINLOC and MAXLOC. Packed, they have no padding.
  short_int,
  int_int,
  long_int,
  float_int,
  double_int,
  long_double_int,
  float_float,
  double_double,
};

/// MPI's predefined reductions, and one of hnbc's own.
enum class Predefined : std::uint8_t {
  sum,
  product,
  min,
  max,
  logical_and,
  logical_or,
  logical_xor,
  bit_and,
  bit_or,
  bit_xor,
  minloc,
  maxloc,
  average,
};

/// out[i] = left[i] op right[i] over `bytes` of packed elements. The pointers need no alignment, and
/// `out` is either apart from both operands or equal to one. `state` belongs to a user's op.
using Kernel = void (*)(void* out, const void* left, const void* right, std::size_t bytes, void* state);

template <class T>
consteval Element element_of() {
  using enum Element;
  if constexpr (std::is_same_v<T, bool>) {
    return boolean;
  } else if constexpr (std::is_same_v<T, std::byte>) {
    return byte;
  } else if constexpr (std::is_same_v<T, f16>) {
    return float16;
  } else if constexpr (std::is_same_v<T, bf16>) {
    return bfloat16;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    if (std::is_signed_v<T>)
      return sizeof(T) == 1 ? int8 : sizeof(T) == 2 ? int16 : sizeof(T) == 4 ? int32 : int64;
    return sizeof(T) == 1 ? uint8 : sizeof(T) == 2 ? uint16 : sizeof(T) == 4 ? uint32 : uint64;
  } else {
    return std::is_same_v<T, float>                       ? float32
           : std::is_same_v<T, double>                    ? float64
           : std::is_same_v<T, long double>               ? long_double
           : std::is_same_v<T, std::complex<float>>       ? complex_float32
           : std::is_same_v<T, std::complex<double>>      ? complex_float64
           : std::is_same_v<T, std::complex<long double>> ? complex_long_double
                                                          : opaque;
  }
}

}  // namespace hnbc::detail
