#include "schedules/custom/grid.hpp"

#include <algorithm>
#include <utility>

#include "schedules/builder.hpp"

namespace hnbc::detail {

void add_marks(const Script& script, Marks& marks) {
  for (const Line& line : script.lines) {
    for (const Stretch& read : line.reads) marks.insert({read.first, read.end()});
    if (line.write) marks.insert({line.write->first, line.write->end()});
  }
}

Grid::Grid(const Marks& marks) { starts_.insert(starts_.end(), marks.upper_bound(0), marks.end()); }

std::uint32_t Grid::block_at(std::size_t mark) const {
  return std::lower_bound(starts_.begin() + 1, starts_.end(), mark) - starts_.begin();
}

Region Grid::region_of(const Stretch& items) const {
  const std::uint32_t first = block_at(items.first);
  return {items.buffer, items.buffer == BufferId::input ? Side::input : Side::output, first,
          block_at(items.end()) - first};
}

Schedule Grid::schedule_of(const Script& script) const {
  constexpr Region nothing = blocks_of(Side::output, 1);
  Builder builder;
  for (std::uint32_t i = 0; i < script.scratch_buffers; ++i) builder.scratch_like(nothing);
  std::uint32_t round = 0;
  for (const Line& line : script.lines) {
    for (; round < line.step.round; ++round) builder.next_round();
    for (const std::uint32_t awaited : line.step.after) builder.await_steps(awaited, awaited + 1);
    // No step writes block 0 of the output, so empty messages depend on nothing.
    const bool is_empty = line.model().count == 0;
    Step step = line.step;
    for (const Stretch& read : line.reads) step.reads.push_back(is_empty ? nothing : region_of(read));
    if (line.write) step.write = is_empty ? builder.scratch_like(nothing) : region_of(*line.write);
    builder.add(std::move(step));
  }
  return std::move(builder).finish();
}

}  // namespace hnbc::detail
