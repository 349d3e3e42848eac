#include "hnbc/half.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include "operands/fold.hpp"
#include "operands/kernels.hpp"
#include "operands/stages.hpp"

namespace hnbc::detail::half_test {
namespace {

static_assert(std::is_trivial_v<f16> && sizeof(f16) == 2 && sizeof(bf16) == 2);
static_assert(f16{1.5}.bits() == 0x3e00 && bf16{-2}.bits() == 0xc000 && f16::from_bits(1) == 0x1p-24F);
static_assert(!std::is_convertible_v<float, f16> && std::is_convertible_v<bf16, double>);

template <class H>
constexpr int fraction_bits = std::same_as<H, f16> ? 10 : 7;
template <class H>
constexpr std::uint16_t infinity_bits = 0x7fff >> fraction_bits<H> << fraction_bits<H>;
template <class H>
constexpr std::uint16_t nan_bits = infinity_bits<H> | 1 << (fraction_bits<H> - 1);

/// What a magnitude's bits mean by IEEE 754, with infinity as the power of two that would come next.
template <class H>
double value_of(int bits) {
  const int one = 1 << fraction_bits<H>;
  const int exponent = bits / one;
  const int bias = (1 << (14 - fraction_bits<H>)) - 1;
  return std::ldexp(bits % one + (exponent == 0 ? 0 : one), std::max(exponent, 1) - bias - fraction_bits<H>);
}

template <class H>
class HalfType : public testing::Test {};
using HalfTypes = testing::Types<f16, bf16>;
TYPED_TEST_SUITE(HalfType, HalfTypes, );

TYPED_TEST(HalfType, EveryValueWidensExactlyAndComesBack) {
  using H = TypeParam;
  for (int bits = 0; bits < 0x10000; ++bits) {
    const float wide = H::from_bits(bits);
    const int magnitude = bits & 0x7fff;
    ASSERT_EQ(std::signbit(wide), bits != magnitude);
    ASSERT_EQ(std::isnan(wide), magnitude > infinity_bits<H>);
    ASSERT_EQ(std::isinf(wide), magnitude == infinity_bits<H>);
    ASSERT_TRUE(magnitude >= infinity_bits<H> || std::abs(wide) == value_of<H>(magnitude)) << bits;
    ASSERT_EQ(H{wide}.bits(), std::isnan(wide) ? nan_bits<H> : bits);
    ASSERT_EQ(H{static_cast<double>(wide)}.bits(), H{wide}.bits());
  }
}

TYPED_TEST(HalfType, EveryTieGoesToEvenAndItsNeighboursToTheNearest) {
  using H = TypeParam;
  const auto check = [](auto tie, int below) {
    using T = decltype(tie);
    for (const int sign : {0, 0x8000}) {
      const T x = sign == 0 ? tie : -tie;
      ASSERT_EQ(H{x}.bits(), sign | (below + below % 2)) << x;
      ASSERT_EQ(H{std::nextafter(x, T{0})}.bits(), sign | below) << x;
      ASSERT_EQ(H{std::nextafter(x, 2 * x)}.bits(), sign | (below + 1)) << x;
    }
  };
  for (int below = 0; below < infinity_bits<H> && !this->HasFailure(); ++below) {
    const double tie = (value_of<H>(below) + value_of<H>(below + 1)) / 2;
    check(static_cast<float>(tie), below);
    check(tie, below);
  }
}

TYPED_TEST(HalfType, WhatIsOutOfRangeBecomesZeroOrInfinity) {
  using H = TypeParam;
  EXPECT_EQ(H{std::numeric_limits<float>::max()}.bits(), infinity_bits<H>);
  EXPECT_EQ(H{-1e300}.bits(), 0x8000 | infinity_bits<H>);
  EXPECT_EQ(H{std::numeric_limits<float>::denorm_min()}.bits(), 0);
  EXPECT_EQ(H{-1e-300}.bits(), 0x8000);
  EXPECT_EQ(H{std::bit_cast<float>(0xff80'0001)}.bits(), nan_bits<H>);
}

TEST(HalfType, AnIntegerIsRoundedOnce) {
  EXPECT_EQ(bf16{(std::int64_t{257} << 52) + 1}, std::ldexp(258.0F, 52));
  EXPECT_EQ(f16{2049}, 2048);
}

/// The fold in plain C++: in float from the left, and rounded once.
template <class H>
H plain_fold(Predefined op, std::span<const H> operands, float divisor = 1) {
  float result = operands.front();
  for (const float next : operands.subspan(1)) {
    if (op == Predefined::product) {
      result *= next;
    } else if (op == Predefined::sum || op == Predefined::average || std::isnan(result) || std::isnan(next)) {
      result += next;
    } else if ((next < result || (next == result && std::signbit(next))) == (op == Predefined::min)) {
      result = next;
    }
  }
  return H{result / divisor};
}

class StagesOnEveryTarget : public testing::TestWithParam<std::int64_t> {
 protected:
  StagesOnEveryTarget() {
    hwy::SetSupportedTargetsForTest(GetParam());
    table_ = make_kernel_table();
  }
  ~StagesOnEveryTarget() override { hwy::SetSupportedTargetsForTest(0); }

  /// Folds the rows in place, misaligned, in pieces of `cut` elements.
  template <class T>
  std::vector<T> fold(Predefined op, double divisor, const std::vector<std::vector<T>>& rows,
                      std::size_t cut) {
    const std::size_t bytes = rows.front().size() * sizeof(T);
    std::vector<std::vector<std::byte>> memory(rows.size(), std::vector<std::byte>(1 + bytes));
    for (std::size_t row = 0; row < rows.size(); ++row) std::memcpy(&memory[row][1], rows[row].data(), bytes);
    std::optional<Stages> stages = find_stages(op, element_of<T>(), divisor);
    const Reduction reduction{table_.find(op, element_of<T>()), nullptr, sizeof(T),
                              stages ? &*stages : nullptr};
    const std::size_t home = random_() % rows.size();
    for (std::size_t at = 0; at < bytes; at += cut * sizeof(T)) {
      const auto place = [&](std::size_t row) { return Place::at(&memory[row][1 + at]); };
      folder_.fold(reduction, rows.size(), place, place(home), std::min(cut * sizeof(T), bytes - at));
    }
    std::vector<T> result(rows.front().size());
    std::memcpy(static_cast<void*>(result.data()), &memory[home][1], bytes);
    return result;
  }

  template <class H>
  void expect_plain_fold(Predefined op, float divisor, const std::vector<std::vector<H>>& rows,
                         std::size_t cut) {
    const std::vector<H> result = fold(op, divisor, rows, cut);
    std::vector<H> column(rows.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
      for (std::size_t row = 0; row < rows.size(); ++row) column[row] = rows[row][i];
      const H expected = plain_fold<H>(op, column, divisor);
      if (result[i].bits() == expected.bits()) continue;
      FAIL() << name_of(op) << " on " << name_of(element_of<H>()) << " of " << rows.size()
             << " operands from " << column[0] << " and " << column[1] << " is " << result[i] << ", not "
             << expected;
    }
  }

  template <class H>
  void check_every_value() {
    std::vector<std::vector<H>> rows(2, std::vector<H>(0x10000));
    for (int bits = 0; bits < 0x10000; ++bits) rows[0][bits] = H::from_bits(bits);
    // The other operand is a special value, the same one, its negative, a near one or any.
    const std::vector<int> specials{
        0, 0x8000, 1, infinity_bits<H>, 0xffff, H{1.5}.bits(), infinity_bits<H> - 1};
    for (std::size_t round = 0; round < specials.size() + 4; ++round) {
      for (int bits = 0; bits < 0x10000; ++bits) {
        const int drawn = static_cast<int>(random_() % 0x10000);
        const int others[] = {bits, bits ^ 0x8000, bits ^ (drawn & 0x83ff), drawn};
        rows[1][bits] = H::from_bits(round < 4 ? others[round] : specials[round - 4]);
      }
      for (const Predefined op : ops) expect_plain_fold(op, op == Predefined::average ? 2 : 1, rows, 0x10000);
    }
  }

  template <class H>
  void check_random_folds() {
    for (int trial = 0; trial < 60; ++trial) {
      std::vector<std::vector<H>> rows(2 + trial % 8,
                                       std::vector<H>(trial < 10 ? 5003 : 1 + random_() % 130));
      for (std::vector<H>& row : rows) {
        for (H& item : row)
          item =
              random_() % 20 == 0 ? H::from_bits(random_()) : H{std::normal_distribution<float>{}(random_)};
      }
      for (const Predefined op : ops) {
        for (const std::size_t cut : {1, 7, 37, 6000})
          expect_plain_fold(op, op == Predefined::average ? rows.size() : 1, rows, cut);
      }
    }
  }

  template <class T, class Item = T>
  void check_averages() {
    for (std::size_t operands = 2; operands <= 8; ++operands) {
      std::vector<std::vector<Item>> rows(operands, std::vector<Item>(75));
      std::vector<Item> expected(75);
      for (std::vector<Item>& row : rows) {
        const std::span parts{reinterpret_cast<T*>(row.data()), row.size() * sizeof(Item) / sizeof(T)};
        for (T& part : parts) part = std::normal_distribution<T>{}(random_);
        parts[9] = std::numeric_limits<T>::denorm_min() * static_cast<T>(random_() % 50);
        for (std::size_t i = 0; i < row.size(); ++i) expected[i] += row[i];
      }
      for (Item& item : expected) item /= static_cast<T>(operands);
      for (const std::size_t cut : {1, 75})
        EXPECT_EQ(fold(Predefined::average, operands, rows, cut), expected);
    }
  }

 private:
  static constexpr Predefined ops[] = {Predefined::sum, Predefined::product, Predefined::min, Predefined::max,
                                       Predefined::average};
  KernelTable table_;
  Folder folder_;
  std::mt19937 random_{6};
};

TEST_P(StagesOnEveryTarget, EveryHalfMeetsOthersAsInPlainCpp) {
  check_every_value<f16>();
  check_every_value<bf16>();
}

TEST_P(StagesOnEveryTarget, HalvesAreRoundedOnceWhereverTheVectorIsCut) {
  check_random_folds<f16>();
  check_random_folds<bf16>();
}

TEST_P(StagesOnEveryTarget, ARunningValueNeitherStallsNorOverflows) {
  const auto column = [](auto... items) { return std::vector{std::vector(21, items)...}; };
  EXPECT_EQ(fold(Predefined::sum, 1, column(bf16{256}, bf16{1}, bf16{1}), 21), std::vector(21, bf16{258}));
  EXPECT_EQ(fold(Predefined::sum, 1, column(f16{65504}, f16{65504}, f16{-65504}), 21),
            std::vector(21, f16{65504}));
}

TEST_P(StagesOnEveryTarget, AnAverageIsTheSumDivided) {
  check_averages<float>();
  check_averages<double>();
  check_averages<long double>();
  check_averages<float, std::complex<float>>();
  check_averages<double, std::complex<double>>();
}

INSTANTIATE_TEST_SUITE_P(Kernels, StagesOnEveryTarget, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace hnbc::detail::half_test
