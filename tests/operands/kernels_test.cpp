#include "operands/kernels.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include "operands/copy.hpp"
#include "operands/scalar_ops.hpp"

namespace hnbc::detail {
namespace {

using enum Predefined;
using Bytes = std::vector<std::byte>;
using ops::Float128;
using ops::Int128;
using ops::Uint128;

constexpr std::byte guard{0xa5};
constexpr std::size_t longest = 130;

/// Packed operands, and the result that plain C++ gives.
struct Case {
  Bytes left;
  Bytes right;
  Bytes expected;
};

using Cases = std::map<std::pair<Predefined, Element>, Case>;

template <class T>
void put(Bytes& bytes, T value) {
  const bool padded = std::is_same_v<T, long double> && std::numeric_limits<long double>::digits == 64;
  bytes.resize(bytes.size() + sizeof(T));
  std::memcpy(&bytes[bytes.size() - sizeof(T)], &value, padded ? 10 : sizeof(T));
}

template <class First, class Second>
void put(Bytes& bytes, std::pair<First, Second> pair) {
  put(bytes, pair.first);
  put(bytes, pair.second);
}

/// Every ordered pair of the values.
template <class T, class Reference>
Case case_of(const std::vector<T>& values, Reference reference) {
  Case result;
  for (const T& a : values) {
    for (const T& b : values) {
      put(result.left, a);
      put(result.right, b);
      put(result.expected, reference(a, b));
    }
  }
  return result;
}

template <class T>
bool is_nan(T x) {
  return std::isnan(static_cast<double>(x));
}

template <class T>
T one_nan(T x) {
  return is_nan(x) ? static_cast<T>(std::numeric_limits<double>::quiet_NaN()) : x;
}

/// Values whose sums and products overflow, and whose order depends on the sign.
template <class T>
std::vector<T> integers() {
  const Uint128 top = Uint128{1} << (8 * sizeof(T) - 1);
  const Uint128 mixed = Uint128{0x9e3779b97f4a7c15} * 0xd1342543de82ef95;
  const std::array values{Uint128{0}, Uint128{1}, Uint128{2}, Uint128{100}, ~Uint128{0}, top,       top - 1,
                          top + 1,    top >> 1,   mixed,      mixed >> 13,  ~mixed,      mixed << 8};
  return {values.begin(), values.end()};
}

/// Zeros of both signs, two different NaNs, infinities, and values whose products round.
template <class T>
std::vector<T> reals() {
  const double infinity = std::numeric_limits<double>::infinity();
  const std::array values{0.0,
                          -0.0,
                          1.0,
                          -1.0,
                          0.1,
                          1.0 / 3,
                          infinity,
                          -infinity,
                          3e38,
                          1e-40,
                          -7e15,
                          std::nan("0x7000000000000"),
                          -std::nan("0x1000000000000")};
  return {values.begin(), values.end()};
}

template <class T>
T integer_result(Predefined op, T a, T b) {
  switch (op) {
    case sum:
      return static_cast<T>(static_cast<Uint128>(a) + static_cast<Uint128>(b));
    case product:
      return static_cast<T>(static_cast<Uint128>(a) * static_cast<Uint128>(b));
    case min:
      return std::min(a, b);
    case max:
      return std::max(a, b);
    case logical_and:
      return a != 0 && b != 0;
    case logical_or:
      return a != 0 || b != 0;
    case logical_xor:
      return (a != 0) != (b != 0);
    case bit_and:
      return a & b;
    case bit_or:
      return a | b;
    default:
      return a ^ b;
  }
}

template <class T>
T real_result(Predefined op, T a, T b) {
  if (op == sum || is_nan(a) || is_nan(b)) return one_nan(a + b);
  if (op == product) return one_nan(a * b);
  const bool a_is_less = a < b || (a == b && std::signbit(static_cast<double>(a)));
  return a_is_less == (op == min) ? a : b;
}

constexpr std::array integer_ops{sum,        product,     min,     max,    logical_and,
                                 logical_or, logical_xor, bit_and, bit_or, bit_xor};
constexpr std::span real_ops = std::span{integer_ops}.first(4);
constexpr std::span logical_ops = std::span{integer_ops}.subspan(4, 3);
constexpr std::span bit_ops = std::span{integer_ops}.last(3);

template <class T>
void add_integer(Cases& cases, Element element, std::span<const Predefined> ops = integer_ops) {
  for (const Predefined op : ops) {
    cases[{op, element}] = case_of(integers<T>(), [op](T a, T b) { return integer_result(op, a, b); });
  }
}

template <class T>
void add_real_and_complex(Cases& cases, Element real, Element complex) {
  const std::vector<T> values = reals<T>();
  for (const Predefined op : real_ops) {
    cases[{op, real}] = case_of(values, [op](T a, T b) { return real_result(op, a, b); });
  }
  using Z = std::pair<T, T>;
  std::vector<Z> points;
  for (std::size_t i = 0; i < values.size(); ++i) {
    points.emplace_back(values[i], values[(i + 1) % values.size()]);
    points.emplace_back(T{1} / static_cast<T>(i + 3), T{7} / static_cast<T>(2 * i + 9));
  }
  cases[{sum, complex}] = case_of(points, [](Z a, Z b) {
    return Z{one_nan(a.first + b.first), one_nan(a.second + b.second)};
  });
  cases[{product, complex}] = case_of(points, [](Z a, Z b) {
    return Z{one_nan(a.first * b.first - a.second * b.second),
             one_nan(a.first * b.second + a.second * b.first)};
  });
}

template <class Value, class Index>
void add_pair(Cases& cases, Element element, const std::vector<Value>& values) {
  using Pair = std::pair<Value, Index>;
  std::vector<Pair> pairs;
  for (const Value value : values) pairs.insert(pairs.end(), {{value, -2}, {value, 5}});
  for (const Predefined op : {minloc, maxloc}) {
    cases[{op, element}] = case_of(pairs, [op](Pair a, Pair b) {
      if (is_nan(a.first) != is_nan(b.first)) return is_nan(a.first) ? a : b;
      if (is_nan(a.first) || a.first == b.first) return a.second <= b.second ? a : b;
      return (a.first < b.first) == (op == minloc) ? a : b;
    });
  }
}

/// Exactly the combinations that MPI defines.
Cases make_cases() {
  using enum Element;
  Cases cases;
  add_integer<std::int8_t>(cases, int8);
  add_integer<std::int16_t>(cases, int16);
  add_integer<std::int32_t>(cases, int32);
  add_integer<std::int64_t>(cases, int64);
  add_integer<Int128>(cases, int128);
  add_integer<std::uint8_t>(cases, uint8);
  add_integer<std::uint16_t>(cases, uint16);
  add_integer<std::uint32_t>(cases, uint32);
  add_integer<std::uint64_t>(cases, uint64);
  add_integer<std::uint8_t>(cases, byte, bit_ops);
  add_integer<std::uint8_t>(cases, boolean, logical_ops);
  add_integer<std::uint16_t>(cases, logical16, logical_ops);
  add_integer<std::uint32_t>(cases, logical32, logical_ops);
  add_integer<std::uint64_t>(cases, logical64, logical_ops);
  add_real_and_complex<float>(cases, float32, complex_float32);
  add_real_and_complex<double>(cases, float64, complex_float64);
  add_real_and_complex<long double>(cases, long_double, complex_long_double);
  add_real_and_complex<Float128>(cases, float128, complex_float128);
  add_pair<short, int>(cases, short_int, integers<short>());
  add_pair<int, int>(cases, int_int, integers<int>());
  add_pair<long, int>(cases, long_int, integers<long>());
  add_pair<float, int>(cases, float_int, reals<float>());
  add_pair<double, int>(cases, double_int, reals<double>());
  add_pair<long double, int>(cases, long_double_int, reals<long double>());
  add_pair<float, float>(cases, float_float, reals<float>());
  add_pair<double, double>(cases, double_double, reals<double>());
  return cases;
}

const Cases& all_cases() {
  static const Cases cases = make_cases();
  return cases;
}

/// A copy of some bytes, `lead` bytes into its allocation and with `trail` guards after it. With no trail, a
/// sanitizer sees any read beyond the end.
Bytes surrounded(std::span<const std::byte> bytes, std::size_t lead, std::size_t trail) {
  Bytes result(lead + bytes.size() + trail, guard);
  std::ranges::copy(bytes, result.data() + lead);
  return result;
}

enum class Alias { none, left, right };

/// Whether the kernel gets one range of the case right, misaligned, and writes nothing else.
bool reduces(Kernel kernel, const Case& c, std::size_t offset, std::size_t bytes, Alias alias) {
  const auto range = [&](const Bytes& all) { return std::span{all}.subspan(offset, bytes); };
  const std::size_t lead = 64 + offset % 61;
  const Bytes left = surrounded(range(c.left), 1, 0);
  const Bytes right = surrounded(range(c.right), 3, 0);
  Bytes out = surrounded(alias == Alias::right ? range(c.right) : range(c.left), lead, 64);
  kernel(&out[lead], alias == Alias::left ? &out[lead] : left.data() + 1,
         alias == Alias::right ? &out[lead] : right.data() + 3, bytes, nullptr);
  return out == surrounded(range(c.expected), lead, 64);
}

class OnEveryTarget : public testing::TestWithParam<std::int64_t> {
 protected:
  OnEveryTarget() {
    hwy::SetSupportedTargetsForTest(GetParam());
    table_ = make_kernel_table();
  }
  ~OnEveryTarget() override { hwy::SetSupportedTargetsForTest(0); }

  template <class Check>
  void for_each_case(Check check) const {
    for (const auto& [key, c] : all_cases()) {
      SCOPED_TRACE(testing::Message{} << name_of(key.first) << " on " << name_of(key.second));
      const Kernel kernel = table_.find(key.first, key.second);
      ASSERT_NE(kernel, nullptr);
      check(kernel, c, packed_size(key.second));
    }
  }

  /// The distinct results of `a op b` in a vector long enough to have a body and a tail.
  template <class T>
  [[nodiscard]] std::vector<T> results(Predefined op, T a, T b) const {
    const std::vector<T> left(longest + 1, a);
    std::vector<T> out(longest + 1, b);
    table_.find(op, element_of<T>())(out.data(), left.data(), out.data(), out.size() * sizeof(T), nullptr);
    const auto same_bits = [](T x, T y) {
      using Bits = std::array<std::byte, sizeof(T)>;
      return std::bit_cast<Bits>(x) == std::bit_cast<Bits>(y);
    };
    out.erase(std::unique(out.begin(), out.end(), same_bits), out.end());
    return out;
  }

 private:
  KernelTable table_;
};

TEST_P(OnEveryTarget, EveryCountMatchesPlainCppMisalignedAndAliased) {
  for_each_case([](Kernel kernel, const Case& c, std::size_t size) {
    for (std::size_t count = 0; count <= longest; ++count) {
      const std::size_t first = count * 7 % (c.left.size() / size - longest);
      for (const Alias alias : {Alias::none, Alias::left, Alias::right}) {
        ASSERT_TRUE(reduces(kernel, c, first * size, count * size, alias)) << count << " elements";
      }
    }
  });
}

TEST_P(OnEveryTarget, BitsDoNotDependOnWhereTheVectorIsCut) {
  for_each_case([](Kernel kernel, const Case& c, std::size_t size) {
    ASSERT_TRUE(reduces(kernel, c, 0, c.left.size(), Alias::none));
    ASSERT_TRUE(reduces(kernel, c, 41 * size, c.left.size() - 41 * size, Alias::none));
    for (std::size_t offset = 0; offset < c.left.size(); offset += size) {
      ASSERT_TRUE(reduces(kernel, c, offset, size, Alias::none)) << "element " << offset / size << " alone";
    }
  });
}

TEST_P(OnEveryTarget, NarrowSumsAndProductsWrap) {
  EXPECT_EQ(results<std::int8_t>(sum, 127, 1), std::vector<std::int8_t>{-128});
  EXPECT_EQ(results<std::uint8_t>(product, 200, 3), std::vector<std::uint8_t>{88});
  EXPECT_EQ(results<std::int16_t>(sum, -32768, -1), std::vector<std::int16_t>{32767});
  EXPECT_EQ(results<std::uint16_t>(product, 65535, 65535), std::vector<std::uint16_t>{1});
}

TEST_P(OnEveryTarget, UnsignedComparesAsUnsigned) {
  EXPECT_EQ(results<std::uint32_t>(min, 0, UINT32_MAX), std::vector<std::uint32_t>{0});
  EXPECT_EQ(results<std::uint64_t>(min, UINT64_MAX, 0), std::vector<std::uint64_t>{0});
}

TEST_P(OnEveryTarget, NanWinsMinAndMaxFromEitherSide) {
  for (const Predefined op : {min, max}) {
    for (const auto& distinct : {results(op, std::nan(""), 1.0), results(op, 1.0, std::nan(""))}) {
      ASSERT_EQ(distinct.size(), 1);
      EXPECT_TRUE(std::isnan(distinct.front()));
    }
  }
}

/// Tries each length from `shortest` on, with the destination at several distances from the start of a line.
void expect_to_move_exactly_its_bytes(decltype(&long_copy) copy, std::size_t shortest) {
  constexpr std::size_t lengths = 700;
  alignas(64) std::array<std::byte, long_copy_bytes + lengths + 256> to{};
  const std::span used = std::span{to}.first(shortest + lengths + 256);
  for (std::size_t bytes = shortest; bytes <= shortest + lengths; ++bytes) {
    Bytes from(1 + bytes);
    for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<std::byte>(i % 163);
    for (const std::size_t lead : {std::size_t{64}, 65 + bytes * 5 % 63}) {
      std::ranges::fill(used, guard);
      copy(&to[lead], from.data() + 1, bytes);
      const Bytes expected = surrounded(std::span{from}.subspan(1), lead, used.size() - lead - bytes);
      ASSERT_EQ(std::memcmp(to.data(), expected.data(), used.size()), 0) << bytes << " bytes at " << lead;
    }
  }
}

TEST_P(OnEveryTarget, StreamCopyMovesExactlyItsBytes) { expect_to_move_exactly_its_bytes(stream_copy, 0); }

TEST_P(OnEveryTarget, VectorCopyMovesExactlyItsBytes) {
  expect_to_move_exactly_its_bytes(vector_copy, long_copy_bytes);
}

TEST(LongCopy, MovesExactlyItsBytes) { expect_to_move_exactly_its_bytes(long_copy, long_copy_bytes); }

TEST(CopyToShare, MovesExactlyItsBytes) { expect_to_move_exactly_its_bytes(copy_to_share, 0); }

INSTANTIATE_TEST_SUITE_P(Kernels, OnEveryTarget, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST(Kernels, ExistOnlyWhereMpiDefinesTheOp) {
  for (std::size_t i = 0; i < element_count * predefined_count; ++i) {
    const auto op = static_cast<Predefined>(i % predefined_count);
    const auto element = static_cast<Element>(i / predefined_count);
    // The 16-bit floats have the ops of a float, and an average is for what has sums but is no integer.
    const Element like =
        element == Element::float16 || element == Element::bfloat16 ? Element::float32 : element;
    const auto has = [&](Predefined some) { return all_cases().contains({some, like}); };
    EXPECT_EQ(find_kernel(op, element) != nullptr,
              op == Predefined::average ? has(sum) && !has(bit_or) : has(op))
        << name_of(op) << " on " << name_of(element);
  }
}

}  // namespace
}  // namespace hnbc::detail
