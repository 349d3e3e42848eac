#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace hnbc {
namespace detail {

/// `value` over 2 to the power of `shift`, rounded to nearest with ties to even.
constexpr std::uint32_t shift_to_even(std::uint32_t value, std::uint32_t shift) {
  return (value + (1U << (shift - 1)) - 1 + (value >> shift & 1)) >> shift;
}

// Each format converts the bits of a magnitude to and from those of a float's. Integers do that alike in
// every rounding mode and under any compiler flags.

/// IEEE 754's binary16: 5 bits of exponent and 10 of fraction.
struct Binary16 {
  static constexpr std::uint16_t infinity = 0x7c00;
  static constexpr std::uint16_t nan = 0x7e00;
  static constexpr std::uint32_t rebias = (127 - 15) << 23;
  static constexpr std::uint32_t least_normal = rebias + (1 << 23);  ///< as a float

  static constexpr std::uint32_t widen(std::uint32_t narrow) {
    if (narrow >= infinity) return narrow << 13 | 0x7f80'0000;
    if (narrow >= 0x400) return (narrow << 13) + rebias;
    return std::bit_cast<std::uint32_t>(static_cast<float>(narrow) * 0x1p-24F);
  }

  static constexpr std::uint32_t narrow(std::uint32_t wide) {
    if (wide >= least_normal) {
      const std::uint32_t rounded = shift_to_even(wide - rebias, 13);
      return rounded < infinity ? rounded : infinity;
    }
    const std::uint32_t shift = 126 - (wide >> 23);
    return shift > 24 ? 0 : shift_to_even((wide & 0x7f'ffff) | 0x80'0000, shift);
  }
};

/// The upper half of a float: 8 bits of exponent and 7 of fraction.
struct Brain16 {
  static constexpr std::uint16_t infinity = 0x7f80;
  static constexpr std::uint16_t nan = 0x7fc0;

  static constexpr std::uint32_t widen(std::uint32_t narrow) { return narrow << 16; }
  static constexpr std::uint32_t narrow(std::uint32_t wide) { return shift_to_even(wide, 16); }
};

/// `value` as a float, cut towards zero and made odd if that loses anything. Such a float rounds to fewer
/// bits just as `value` itself does, where the nearest one might have become a tie.
template <std::floating_point T>
constexpr float to_odd_float(T value) {
  const auto nearest = static_cast<float>(value);
  const bool too_far = value < 0 ? nearest < value : value < nearest;
  if (!too_far && !(value < 0 ? value < nearest : nearest < value)) return nearest;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(nearest) - (too_far ? 1 : 0)) | 1);
}

/// A floating-point number of 16 bits. It is for storage: arithmetic and comparisons are those of float.
template <class Format>
class Half {
 public:
  Half() = default;

  /// Rounds to nearest, ties to even. Every NaN becomes the one quiet NaN.
  constexpr explicit Half(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = wide & 0x7fff'ffff;
    bits_ = static_cast<std::uint16_t>(
        magnitude > 0x7f80'0000 ? Format::nan : (wide >> 16 & 0x8000) | Format::narrow(magnitude));
  }
  /// Rounds the same way, and only once.
  template <std::floating_point T>
  constexpr explicit Half(T value) : Half{to_odd_float(value)} {}
  template <std::integral T>
  constexpr explicit Half(T value) : Half{static_cast<long double>(value)} {}

  /// Exact.
  constexpr operator float() const {
    return std::bit_cast<float>((bits_ & 0x8000U) << 16 | Format::widen(bits_ & 0x7fffU));
  }

  [[nodiscard]] static constexpr Half from_bits(std::uint16_t bits) { return std::bit_cast<Half>(bits); }
  [[nodiscard]] constexpr std::uint16_t bits() const { return bits_; }

 private:
  std::uint16_t bits_;
};

}  // namespace detail

/// IEEE 754's half precision, up to 65504. It has the bits of _Float16 and of CUDA's __half.
using f16 = detail::Half<detail::Binary16>;
/// bfloat16, which has the range of a float. It has the bits of CUDA's __nv_bfloat16.
using bf16 = detail::Half<detail::Brain16>;

}  // namespace hnbc
