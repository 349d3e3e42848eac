#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

namespace hnbc {

/// Names a collective, so that ranks need not start it in the same order as the others of its communicator.
class Key {
 public:
  /// No key.
  constexpr Key() = default;
  /// A collective refuses a number outside 0 to 2^32 - 1.
  template <std::integral Number>
  constexpr Key(Number number)  // NOLINT: converts, for Options{.key = 7}
      : bits_{std::in_range<std::uint32_t>(number) ? static_cast<std::uint64_t>(number) + 1 : out_of_range} {}

  constexpr explicit operator bool() const { return bits_ != 0; }
  [[nodiscard]] constexpr bool in_range() const { return bits_ != out_of_range; }
  [[nodiscard]] constexpr std::uint32_t number() const { return static_cast<std::uint32_t>(bits_ - 1); }

 private:
  static constexpr std::uint64_t out_of_range = UINT64_MAX;

  std::uint64_t bits_ = 0;
};

}  // namespace hnbc
