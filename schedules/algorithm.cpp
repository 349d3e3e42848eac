#include "schedules/algorithm.hpp"

#include <algorithm>
#include <iterator>

#include "schedules/algorithm_table.hpp"

namespace hnbc::detail {

std::span<const Algorithm> algorithms() {
  static_assert(std::size(table::rows) < 256);
  return table::rows;
}

Algorithms algorithms_of(Collective collective) {
  Algorithms some;
  for (const Algorithm& row : table::rows) {
    if (row.collective == collective) some.push_back(&row);
  }
  return some;
}

Algorithms intra_algorithms_of(Collective collective) {
  Algorithms some = algorithms_of(collective);
  std::erase_if(some, [](const Algorithm* row) { return row->scope == Scope::inter; });
  return some;
}

const Algorithm* find_named(const Algorithms& among, std::string_view name) {
  const auto found = std::ranges::find(among, name, &Algorithm::name);
  return found == among.end() ? nullptr : *found;
}

std::string names_of(const Algorithms& some) {
  std::string names;
  for (const Algorithm* row : some) names.append(names.empty() ? "" : ", ").append(row->name);
  return names;
}

const Algorithm& algorithm_numbered(std::uint8_t number) {
  static constexpr Algorithm custom{custom_collective, "custom", nullptr};
  return number < custom_algorithm() ? table::rows[number] : custom;
}

}  // namespace hnbc::detail
