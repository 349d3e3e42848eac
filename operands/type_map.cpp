#include "operands/type_map.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace hnbc::detail {
namespace {

std::ptrdiff_t moved(std::ptrdiff_t position, Address distance) {
  return static_cast<std::ptrdiff_t>(static_cast<Address>(position) + distance);
}

TypeMap too_long() { return {.pattern = {.size = SIZE_MAX}, .summary = {}}; }

Pattern list_of(std::vector<Pattern> parts) {
  std::size_t size = 0;
  for (Pattern& part : parts) {
    part.start = size;
    size += part.bytes();
  }
  parts.shrink_to_fit();
  return {.size = size, .parts = std::make_shared<const std::vector<Pattern>>(std::move(parts))};
}

/// Makes `last` cover `next` too, if that continues its run or its stride.
bool try_extend(Pattern& last, const Pattern& next) {
  const Address distance = next.displacement - last.displacement;
  if (last.is_one_run() && next.is_one_run() && distance == last.size) {
    last.size += next.size;
    return true;
  }
  const Address stride = last.count == 1 ? distance : last.stride;
  const bool same_repetition = last.size == next.size && last.parts == next.parts;
  const bool in_step = distance == last.count * stride && (next.count == 1 || next.stride == stride);
  if (!same_repetition || !in_step) return false;
  last.stride = stride;
  last.count += next.count;
  return true;
}

Summary joined(Summary first, const Summary& second) {
  if (first.element != second.element) first.element = Element::opaque;
  first.low = std::min(first.low, second.low);
  first.high = std::max(first.high, second.high);
  if (second.alignment > first.alignment) {
    first.alignment = second.alignment;
    first.anchor = second.anchor;
  }
  return first;
}

}  // namespace

TypeMap TypeMap::basic(Element element, std::size_t size) {
  return {.pattern = {.size = size},
          .summary = {.element = element,
                      .high = static_cast<std::ptrdiff_t>(size),
                      .alignment = std::gcd(size, alignof(std::max_align_t))}};
}

TypeMap TypeMap::shifted(Address distance) const {
  if (empty()) return {};
  TypeMap result = *this;
  result.pattern.displacement += distance;
  result.summary.low = moved(summary.low, distance);
  result.summary.high = moved(summary.high, distance);
  result.summary.anchor += distance;
  return result;
}

TypeMap TypeMap::repeated(std::size_t count, Address stride) const {
  if (empty() || count == 0) return {};
  TypeMap result = *this;
  if (count == 1) return result;
  if (pattern.bytes() > SIZE_MAX / count) return too_long();

  std::ptrdiff_t& far_end =
      static_cast<std::ptrdiff_t>(stride) < 0 ? result.summary.low : result.summary.high;
  far_end = moved(far_end, (count - 1) * stride);

  if (pattern.is_one_run() && stride == pattern.size) {
    result.pattern.size *= count;
  } else if (pattern.count > 1 && stride == pattern.count * pattern.stride) {
    result.pattern.count *= count;
  } else {
    if (pattern.count > 1) result.pattern = list_of({pattern});
    result.pattern.count = count;
    result.pattern.stride = stride;
  }
  return result;
}

void Concatenation::append(const TypeMap& next) {
  if (next.empty()) return;
  bytes_ += std::min(next.pattern.bytes(), SIZE_MAX - bytes_);
  summary_ = parts_.empty() ? next.summary : joined(summary_, next.summary);
  if (parts_.empty() || !try_extend(parts_.back(), next.pattern)) parts_.push_back(next.pattern);
}

TypeMap Concatenation::finish() && {
  if (parts_.empty()) return {};
  if (bytes_ == SIZE_MAX) return too_long();
  return {.pattern = parts_.size() == 1 ? parts_.front() : list_of(std::move(parts_)), .summary = summary_};
}

}  // namespace hnbc::detail
