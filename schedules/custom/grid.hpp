#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "schedules/custom/script.hpp"

namespace hnbc::detail {

/// Positions in a buffer, counted in items.
using Marks = std::set<std::size_t>;

/// Adds where the script's regions begin and end.
void add_marks(const Script& script, Marks& marks);

/// Cuts all buffers into blocks at the same marks, so that a script's regions are runs of blocks however many
/// items they have. Block 0 is empty, and serves empty messages.
class Grid {
 public:
  explicit Grid(const Marks& marks);

  /// Each block's first item, then the end.
  [[nodiscard]] std::span<const std::size_t> starts() const { return starts_; }
  /// Both its ends are marks.
  [[nodiscard]] Region region_of(const Stretch& items) const;

  /// Step i is line i.
  [[nodiscard]] Schedule schedule_of(const Script& script) const;

 private:
  [[nodiscard]] std::uint32_t block_at(std::size_t mark) const;

  std::vector<std::size_t> starts_{0, 0};
};

}  // namespace hnbc::detail
