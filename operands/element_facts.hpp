// The sizes of elements, and what messages call them and the predefined ops.

#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "hnbc/element.hpp"

namespace hnbc::detail {

inline constexpr std::size_t element_count = static_cast<std::size_t>(Element::double_double) + 1;
inline constexpr std::size_t predefined_count = static_cast<std::size_t>(Predefined::average) + 1;

struct ElementFacts {
  std::string_view name;
  std::size_t packed_size;
};

/// In the order of Element.
inline constexpr auto element_facts = std::to_array<ElementFacts>({
    {"opaque data", 1},
    {"int8_t", 1},
    {"int16_t", 2},
    {"int32_t", 4},
    {"int64_t", 8},
    {"uint8_t", 1},
    {"uint16_t", 2},
    {"uint32_t", 4},
    {"uint64_t", 8},
    {"float", 4},
    {"double", 8},
    {"long double", sizeof(long double)},
    {"complex<float>", 8},
    {"complex<double>", 16},
    {"complex<long double>", 2 * sizeof(long double)},
    {"bool", 1},
    {"byte", 1},
    {"f16", 2},
    {"bf16", 2},
    {"INTEGER*16", 16},
    {"REAL*16", 16},
    {"COMPLEX*32", 32},
    {"LOGICAL*2", 2},
    {"LOGICAL*4", 4},
    {"LOGICAL*8", 8},
    {"(short, int) pair", sizeof(short) + sizeof(int)},
    {"(int, int) pair", 2 * sizeof(int)},
    {"(long, int) pair", sizeof(long) + sizeof(int)},
    {"(float, int) pair", sizeof(float) + sizeof(int)},
    {"(double, int) pair", sizeof(double) + sizeof(int)},
    {"(long double, int) pair", sizeof(long double) + sizeof(int)},
    {"(float, float) pair", 2 * sizeof(float)},
    {"(double, double) pair", 2 * sizeof(double)},
});
static_assert(element_facts.size() == element_count);

/// The bytes of one packed element. `element` is not opaque.
[[nodiscard]] constexpr std::size_t packed_size(Element element) noexcept {
  return element_facts[static_cast<std::size_t>(element)].packed_size;
}

[[nodiscard]] constexpr std::string_view name_of(Element element) noexcept {
  return element_facts[static_cast<std::size_t>(element)].name;
}

[[nodiscard]] constexpr std::string_view name_of(Predefined op) noexcept {
  constexpr std::array<std::string_view, predefined_count> names{
      "MPI_SUM",  "MPI_PROD", "MPI_MIN",  "MPI_MAX",    "MPI_LAND",   "MPI_LOR",      "MPI_LXOR",
      "MPI_BAND", "MPI_BOR",  "MPI_BXOR", "MPI_MINLOC", "MPI_MAXLOC", "hnbc::average"};
  return names[static_cast<std::size_t>(op)];
}

}  // namespace hnbc::detail
