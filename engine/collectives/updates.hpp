#pragma once

#include <cstddef>
#include <vector>

#include "hnbc/builder.hpp"
#include "operands/place.hpp"

namespace hnbc::detail {

/// A user's update as a task runs it.
class Update {
 public:
  /// `step` is its number in the user's schedule.
  Update(const UpdateFunction& function, std::uint32_t step) : function_{function}, step_{step} {}

  /// Puts in `result` what the function makes of `before` and `from`, which are `bytes` of whole items from
  /// the byte `position` of their regions on. Throws Error if the function throws.
  void apply(Place before, Place from, Place result, std::size_t position, std::size_t bytes);

 private:
  void apply_in_tiles(Place before, Place from, Place result, std::size_t position, std::size_t bytes);
  void call(const std::byte* from, std::byte* into, std::size_t position, std::size_t bytes) const;

  const UpdateFunction& function_;
  std::uint32_t step_;
  std::vector<std::byte> tiles_;
};

}  // namespace hnbc::detail
