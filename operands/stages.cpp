// Highway compiles this file once for each instruction set, by including it again.
#include "operands/stages.hpp"

#include <cmath>
#include <cstdint>

#include "hnbc/half.hpp"
#include "operands/kernels.hpp"
#include "operands/scalar_ops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operands/stages.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "operands/half_lanes.hpp"
#include "operands/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace hnbc::detail::ops::HWY_NAMESPACE {
namespace {

/// How a result is divided. A product is quicker, and has the same bits if the divisor is a power of two.
enum class Division { none, by_product, by_quotient };

/// Whether memory holds elements, or their running values as floats.
enum class Form { narrow, wide };

template <Division How, class T>
T factor_of(const void* state) {
  if constexpr (How == Division::none) return 1;
  const auto* stages = static_cast<const Stages*>(state);
  return static_cast<T>(How == Division::by_product ? stages->reciprocal : stages->divisor);
}

/// For scalars and vectors alike.
template <Division How, class T>
HWY_INLINE T divided(T x, T factor) {
  if constexpr (How == Division::by_product) return x * factor;
  if constexpr (How == Division::by_quotient) return x / factor;
  return x;
}

#if HWY_TARGET != HWY_SCALAR
/// Calls `step(tag, at)` for vectors of int16_t that cover as many of `bytes` as they can, and returns how
/// many.
template <class Step>
HWY_INLINE std::size_t for_each_vector(std::size_t bytes, Step step) {
  const hn::ScalableTag<std::int16_t> full;
  const std::size_t width = 2 * hn::Lanes(full);
  const std::size_t end = bytes / width * width;
  std::size_t at = 0;
#pragma GCC unroll 4
  for (; at < end; at += width) {
    // So many instructions for each line keep the processor from running ahead to the next ones by itself.
    constexpr std::size_t ahead = 512;
    __builtin_prefetch(step.left + at + ahead);
    __builtin_prefetch(step.right + at + ahead);
    step(full, at);
  }
  // Scalars would take dozens of turns for the rest.
  for (; at + 8 <= bytes; at += 8) step(hn::CappedTag<std::int16_t, 4>{}, at);
  return at;
}
#endif

template <class T>
HWY_INLINE T apply(Sum /*op*/, T a, T b) {
  return a + b;
}

template <class T>
HWY_INLINE T apply(Product /*op*/, T a, T b) {
  return a * b;
}

/// One step of a sum or product of 16-bit floats. It rounds only if `Out` is narrow.
template <class Format, class Op, Form Left, Form Out, Division How>
struct HalfStage {
  std::byte* out;
  const std::byte* left;
  const std::byte* right;
  float factor;

#if HWY_TARGET != HWY_SCALAR
  template <class D>
  HWY_INLINE void operator()(D tag, std::size_t at) const {
    const hn::Repartition<float, D> floats;
    const std::size_t width = 2 * hn::Lanes(tag);
    hn::Vec<decltype(floats)> a0, a1, b0, b1;
    if constexpr (Left == Form::wide) {
      a0 = load_lanes(floats, left + 2 * at);
      a1 = load_lanes(floats, left + 2 * at + width);
    } else {
      widen(Format{}, left + at, a0, a1);
    }
    widen(Format{}, right + at, b0, b1);
    a0 = divided<How>(apply(Op{}, a0, b0), hn::Set(floats, factor));
    a1 = divided<How>(apply(Op{}, a1, b1), hn::Set(floats, factor));
    if constexpr (Out == Form::wide) {
      store_lanes(a0, out + 2 * at);
      store_lanes(a1, out + 2 * at + width);
    } else {
      const auto result = narrow(Format{}, a0, a1);
      store_lanes(with_nans_of<Format>(magnitude_of(result), result), out + at);
    }
  }
#endif

  HWY_INLINE void operator()(std::size_t at) const {
    const float a = Left == Form::wide ? load<float>(left + 2 * at) : float{load<Half<Format>>(left + at)};
    const float result = divided<How>(apply(Op{}, a, float{load<Half<Format>>(right + at)}), factor);
    if constexpr (Out == Form::wide) return store(result, out + 2 * at);
    store(Half<Format>{result}, out + at);
  }
};

/// MIN or MAX of 16-bit floats, which round nothing and so need no floats.
template <class Format, Extreme Order>
struct HalfExtreme {
  std::byte* out;
  const std::byte* left;
  const std::byte* right;

#if HWY_TARGET != HWY_SCALAR
  /// Makes the order of floats, with -0 before +0, that of integers. It is its own inverse.
  template <class V>
  static HWY_INLINE V ordered(V x) {
    return hn::Xor(x, magnitude_of(hn::ShiftRight<15>(x)));
  }

  template <class D>
  HWY_INLINE void operator()(D tag, std::size_t at) const {
    const auto a = load_lanes(tag, left + at);
    const auto b = load_lanes(tag, right + at);
    const auto best =
        std::same_as<Order, Least> ? hn::Min(ordered(a), ordered(b)) : hn::Max(ordered(a), ordered(b));
    store_lanes(with_nans_of<Format>(hn::Max(magnitude_of(a), magnitude_of(b)), ordered(best)), out + at);
  }
#endif

  HWY_INLINE void operator()(std::size_t at) const {
    const float best =
        combine<Order, float>(Order{}, load<Half<Format>>(left + at), load<Half<Format>>(right + at));
    store(Half<Format>{best}, out + at);
  }
};

template <class Step>
HWY_INLINE void for_each_half(std::size_t bytes, Step step) {
  std::size_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  at = for_each_vector(bytes, step);
#endif
  for (; at < bytes; at += 2) step(at);
}

template <class Format, class Op, Form Left, Form Out, Division How = Division::none>
void half_stage(void* out, const void* left, const void* right, std::size_t bytes, void* state) {
  for_each_half(bytes, HalfStage<Format, Op, Left, Out, How>{
                           static_cast<std::byte*>(out), static_cast<const std::byte*>(left),
                           static_cast<const std::byte*>(right), factor_of<How, float>(state)});
}

template <class Format, class Order>
void half_extreme(void* out, const void* left, const void* right, std::size_t bytes, void* /*state*/) {
  for_each_half(bytes,
                HalfExtreme<Format, Order>{static_cast<std::byte*>(out), static_cast<const std::byte*>(left),
                                           static_cast<const std::byte*>(right)});
}

/// The last step of an average of anything wider. A complex number counts as two of T.
template <class T, Division How>
void add_and_divide(void* out_data, const void* left_data, const void* right_data, std::size_t bytes,
                    void* state) {
  auto* out = static_cast<std::byte*>(out_data);
  const auto* left = static_cast<const std::byte*>(left_data);
  const auto* right = static_cast<const std::byte*>(right_data);
  const T factor = factor_of<How, T>(state);
  std::size_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::same_as<T, float> || (std::same_as<T, double> && HWY_HAVE_FLOAT64)) {
    const hn::ScalableTag<T> tag;
    const std::size_t width = sizeof(T) * hn::Lanes(tag);
    const std::size_t end = bytes / width * width;
#pragma GCC unroll 4
    for (; at < end; at += width) {
      const auto mean = divided<How>(hn::Add(load_lanes(tag, left + at), load_lanes(tag, right + at)),
                                     hn::Set(tag, factor));
      store_lanes(canonical_lanes(mean), out + at);
    }
  }
#endif
  for (; at < bytes; at += sizeof(T))
    store(canonical(divided<How>(load<T>(left + at) + load<T>(right + at), factor)), out + at);
}

template <class Format, class Op, Division How>
Stages half_stages() {
  using enum Form;
  return {half_stage<Format, Op, narrow, narrow, How>, half_stage<Format, Op, narrow, wide>,
          half_stage<Format, Op, wide, wide>, half_stage<Format, Op, wide, narrow, How>};
}

template <class T, Division How>
Stages dividing_stages(Element element) {
  const Kernel sum = find_kernel(Predefined::sum, element);
  return {add_and_divide<T, How>, sum, sum, add_and_divide<T, How>};
}

template <Division How>
std::optional<Stages> sum_stages(Element element) {
  using enum Element;
  if (element == float16) return half_stages<Binary16, Sum, How>();
  if (element == bfloat16) return half_stages<Brain16, Sum, How>();
  if constexpr (How != Division::none) {
    if (element == float32 || element == complex_float32) return dividing_stages<float, How>(element);
    if (element == float64 || element == complex_float64) return dividing_stages<double, How>(element);
    if (element == long_double || element == complex_long_double)
      return dividing_stages<long double, How>(element);
    return dividing_stages<Float128, How>(element);
  }
  return std::nullopt;
}

std::optional<Stages> choose_stages(Predefined op, Element element, double divisor) {
  if (op == Predefined::product && element == Element::float16)
    return half_stages<Binary16, Product, Division::none>();
  if (op == Predefined::product && element == Element::bfloat16)
    return half_stages<Brain16, Product, Division::none>();
  if (op != Predefined::sum && op != Predefined::average) return std::nullopt;
  if (divisor == 1) return sum_stages<Division::none>(element);
  int exponent = 0;
  return std::frexp(divisor, &exponent) == 0.5 ? sum_stages<Division::by_product>(element)
                                               : sum_stages<Division::by_quotient>(element);
}

template <class Format>
void add_half(KernelTable& table, Element element) {
  table.add(Predefined::sum, element, half_stage<Format, Sum, Form::narrow, Form::narrow>);
  table.add(Predefined::average, element, table.find(Predefined::sum, element));
  table.add(Predefined::product, element, half_stage<Format, Product, Form::narrow, Form::narrow>);
  table.add(Predefined::min, element, half_extreme<Format, Least>);
  table.add(Predefined::max, element, half_extreme<Format, Greatest>);
}

void add_halves(KernelTable& table) {
  add_half<Binary16>(table, Element::float16);
  add_half<Brain16>(table, Element::bfloat16);
}

}  // namespace
}  // namespace hnbc::detail::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hnbc::detail {
namespace ops {
HWY_EXPORT(choose_stages);
HWY_EXPORT(add_halves);
}  // namespace ops

std::optional<Stages> find_stages(Predefined op, Element element, double divisor) noexcept {
  using namespace ops;
  std::optional<Stages> stages = HWY_DYNAMIC_DISPATCH(choose_stages)(op, element, divisor);
  if (stages) stages->divisor = divisor, stages->reciprocal = 1 / divisor;
  return stages;
}

void add_half_kernels(KernelTable& table) noexcept {
  using namespace ops;
  HWY_DYNAMIC_DISPATCH(add_halves)(table);
}

}  // namespace hnbc::detail
#endif
