#include "schedules/custom/pairings.hpp"

#include <utility>

namespace hnbc::detail {
namespace {

// Carrying marks may multiply them, and the verifier's time and memory follow.
constexpr std::size_t most_visits = 1 << 24;
constexpr std::size_t growth_of_marks = 8;
constexpr std::size_t spare_marks = 1 << 20;  ///< beyond that, for all ranks together

}  // namespace

void Pairings::add(std::size_t first, std::size_t other, std::size_t count) {
  if (first != other) all_.insert({{first, other, count}, {other, first, count}});
}

bool Pairings::carry(Marks& marks, std::uint32_t ranks) const {
  const std::size_t most_marks = growth_of_marks * marks.size() + spare_marks / ranks;
  std::size_t visits = 0;
  for (std::size_t before = 0; std::exchange(before, marks.size()) != marks.size();) {
    for (const auto& [first, other, count] : all_) {
      for (auto mark = marks.upper_bound(first); mark != marks.end() && *mark < first + count; ++mark) {
        marks.insert(*mark - first + other);
        if (++visits > most_visits || marks.size() > most_marks) return false;
      }
    }
  }
  return true;
}

}  // namespace hnbc::detail
