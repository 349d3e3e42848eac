// What each thread of a kernel does. It is plain C++, so that it also runs, and is tested, on the host.

#pragma once

#include <cstddef>
#include <cstdint>

#include "hnbc/element.hpp"
#include "operands/runs.hpp"
#include "operands/scalar_ops.hpp"

namespace hnbc::detail {

/// The argument of the kernel hnbc_fold. The result may be one of the operands.
struct DeviceFold {
  static constexpr std::size_t most_operands = 64;

  std::uintptr_t result;
  std::size_t bytes;
  double divisor;  ///< of a sum
  Predefined op;
  Element element;
  std::uint32_t count;
  std::uintptr_t operands[most_operands];
};

/// The argument of the kernel hnbc_copy, within the 4 KiB that a launch takes. Each row of the grid has one.
struct DeviceCopy {
  static constexpr std::size_t most_runs = 80;

  Runs runs[most_runs];
};
static_assert(sizeof(DeviceCopy) <= 4096);

/// A thread takes the items from `first` on, `step` apart.
struct ThreadShare {
  std::size_t first;
  std::size_t step;
};

namespace ops {

/// 16-bit floats are folded as floats, and rounded once.
template <class T>
struct Running {
  using Type = T;
};
template <class Format>
struct Running<Half<Format>> {
  using Type = float;
};

template <class Op, class T>
struct FoldOf {
  static constexpr std::size_t alignment = alignof(T);

  static constexpr void run(const DeviceFold& fold, ThreadShare share) {
    using Wide = typename Running<T>::Type;
    for (std::size_t at = share.first; at < fold.bytes / sizeof(T); at += share.step) {
      Wide value = reinterpret_cast<const T*>(fold.operands[0])[at];
      for (std::uint32_t next = 1; next < fold.count; ++next)
        value = combine(Op{}, value, static_cast<Wide>(reinterpret_cast<const T*>(fold.operands[next])[at]));
      if constexpr (std::same_as<Op, Sum> && Real<Wide>) {
        if (fold.divisor != 1) value = canonical(value / static_cast<Wide>(fold.divisor));
      }
      reinterpret_cast<T*>(fold.result)[at] = static_cast<T>(value);
    }
  }
};

template <class T, class Visit>
constexpr void visit_real(Predefined op, Visit visit) {
  if (op == Predefined::min) return visit(FoldOf<Least, T>{});
  if (op == Predefined::max) return visit(FoldOf<Greatest, T>{});
  if (op == Predefined::product) return visit(FoldOf<Product, T>{});
  visit(FoldOf<Sum, T>{});
}

template <class T, class Visit>
constexpr void visit_complex(Predefined op, Visit visit) {
  if (op == Predefined::product) return visit(FoldOf<Product, Complex<T>>{});
  visit(FoldOf<Sum, T>{});
}

template <class Value, class Index, class Visit>
constexpr void visit_pair(Predefined op, Visit visit) {
  if (op == Predefined::minloc) return visit(FoldOf<Location<Least>, Located<Value, Index>>{});
  visit(FoldOf<Location<Greatest>, Located<Value, Index>>{});
}

template <class T, class Visit>
constexpr void visit_unsigned(Predefined op, Visit visit) {
  if (op == Predefined::logical_and) return visit(FoldOf<Logical<BitAnd>, T>{});
  if (op == Predefined::logical_or) return visit(FoldOf<Logical<BitOr>, T>{});
  if (op == Predefined::logical_xor) return visit(FoldOf<Logical<BitXor>, T>{});
  if (op == Predefined::bit_and) return visit(FoldOf<BitAnd, T>{});
  if (op == Predefined::bit_or) return visit(FoldOf<BitOr, T>{});
  if (op == Predefined::bit_xor) return visit(FoldOf<BitXor, T>{});
  visit_real<T>(op, visit);
}

/// Only comparisons see the sign.
template <class T, class Visit>
constexpr void visit_signed(Predefined op, Visit visit) {
  if (op == Predefined::min) return visit(FoldOf<Least, T>{});
  if (op == Predefined::max) return visit(FoldOf<Greatest, T>{});
  visit_unsigned<std::make_unsigned_t<T>>(op, visit);
}

/// Calls `visit` with the FoldOf an op that is defined on the element, unless a device lacks that type.
template <class Visit>
constexpr void visit_fold(Predefined op, Element element, Visit visit) {
  // clang-format off
  switch (element) {
    case Element::int8:            return visit_signed<std::int8_t>(op, visit);
    case Element::int16:           return visit_signed<std::int16_t>(op, visit);
    case Element::int32:           return visit_signed<std::int32_t>(op, visit);
    case Element::int64:           return visit_signed<std::int64_t>(op, visit);
    case Element::boolean:
    case Element::byte:
    case Element::uint8:           return visit_unsigned<std::uint8_t>(op, visit);
    case Element::logical16:
    case Element::uint16:          return visit_unsigned<std::uint16_t>(op, visit);
    case Element::logical32:
    case Element::uint32:          return visit_unsigned<std::uint32_t>(op, visit);
    case Element::logical64:
    case Element::uint64:          return visit_unsigned<std::uint64_t>(op, visit);
    case Element::float16:         return visit_real<f16>(op, visit);
    case Element::bfloat16:        return visit_real<bf16>(op, visit);
    case Element::float32:         return visit_real<float>(op, visit);
    case Element::float64:         return visit_real<double>(op, visit);
    case Element::complex_float32: return visit_complex<float>(op, visit);
    case Element::complex_float64: return visit_complex<double>(op, visit);
    case Element::short_int:       return visit_pair<short, int>(op, visit);
    case Element::int_int:         return visit_pair<int, int>(op, visit);
    case Element::long_int:        return visit_pair<long, int>(op, visit);
    case Element::float_int:       return visit_pair<float, int>(op, visit);
    case Element::double_int:      return visit_pair<double, int>(op, visit);
    case Element::float_float:     return visit_pair<float, float>(op, visit);
    case Element::double_double:   return visit_pair<double, double>(op, visit);
    default:                       return;
  }
  // clang-format on
}

template <class Word>
constexpr void copy_words(const Runs& runs, ThreadShare share) {
  const std::size_t words = runs.bytes / sizeof(Word);
  for (std::size_t at = share.first; at < words * runs.count; at += share.step) {
    const std::size_t run = at / words;
    reinterpret_cast<Word*>(runs.to + run * runs.to_step)[at % words] =
        reinterpret_cast<const Word*>(runs.from + run * runs.from_step)[at % words];
  }
}

}  // namespace ops

/// What hnbc_fold needs its addresses to be multiples of; 0 if it cannot fold such elements.
constexpr std::size_t device_alignment(Predefined op, Element element) {
  std::size_t alignment = 0;
  ops::visit_fold(op, element, [&](auto fold) { alignment = decltype(fold)::alignment; });
  return alignment;
}

constexpr void fold_share(const DeviceFold& fold, ThreadShare share) {
  ops::visit_fold(fold.op, fold.element, [&](auto of) { decltype(of)::run(fold, share); });
}

/// A device faults on a word that is not aligned.
constexpr void copy_share(const Runs& runs, ThreadShare share) {
  const std::uintptr_t all = runs.to | runs.from | runs.bytes | runs.to_step | runs.from_step;
  if (all % 8 == 0) return ops::copy_words<std::uint64_t>(runs, share);
  if (all % 4 == 0) return ops::copy_words<std::uint32_t>(runs, share);
  ops::copy_words<std::uint8_t>(runs, share);
}

}  // namespace hnbc::detail
