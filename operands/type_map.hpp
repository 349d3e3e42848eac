#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "hnbc/element.hpp"

namespace hnbc::detail {

/// An address, or a distance between two. The arithmetic wraps, so that negative distances and addresses
/// counted from MPI_BOTTOM need no care.
using Address = std::uintptr_t;

/// `count` repetitions, `stride` apart, of one run of bytes or of a list of further patterns.
struct Pattern {
  Address displacement = 0;
  Address stride = 0;
  std::size_t count = 1;
  std::size_t size = 0;                                 ///< packed bytes of one repetition
  std::size_t start = 0;                                ///< packed bytes before this one in its list
  std::shared_ptr<const std::vector<Pattern>> parts{};  ///< null for a run; shared, so nesting stays linear

  [[nodiscard]] std::size_t bytes() const noexcept { return count * size; }
  [[nodiscard]] bool is_one_run() const noexcept { return count == 1 && !parts; }
};

/// What is known of a type map's basic elements without walking it.
struct Summary {
  Element element = Element::opaque;  ///< the kind that all of them share
  std::ptrdiff_t low = 0;             ///< the first byte that any of them touches
  std::ptrdiff_t high = 0;            ///< one past the last
  std::size_t alignment = 1;          ///< the strictest among them
  Address anchor = 0;                 ///< where one with that alignment lies
};

/// MPI's type map, with adjacent runs merged and regular ones folded into strides. The default is empty.
/// One whose length would wrap has SIZE_MAX bytes, and nothing else about it holds.
struct TypeMap {
  Pattern pattern;
  Summary summary;

  /// One basic element at displacement 0.
  [[nodiscard]] static TypeMap basic(Element element, std::size_t size);

  [[nodiscard]] bool empty() const noexcept { return pattern.size == 0; }
  [[nodiscard]] TypeMap shifted(Address distance) const;
  [[nodiscard]] TypeMap repeated(std::size_t count, Address stride) const;
};

/// Joins type maps in order.
class Concatenation {
 public:
  void append(const TypeMap& next);
  [[nodiscard]] TypeMap finish() &&;

 private:
  std::vector<Pattern> parts_;
  Summary summary_;
  std::size_t bytes_ = 0;
};

}  // namespace hnbc::detail
