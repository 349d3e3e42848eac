#include "schedules/verifier/hierarchies.hpp"

#include <random>

namespace hnbc::detail {
inline namespace verifier {
namespace {

void print(std::ostream& out, const Hierarchy& hierarchy, Domain domain) {
  const Blocks parts = hierarchy.parts(domain);
  out << '[';
  for (std::uint32_t part = parts.first; part < parts.end(); ++part) {
    if (domain.level + 1 == hierarchy.last_level()) {
      out << (part == parts.first ? "" : " ") << index(hierarchy.rank_at(part));
    } else {
      print(out, hierarchy, {domain.level + 1, part});
    }
  }
  out << ']';
}

}  // namespace

HierarchyPtr hierarchy_of(const std::vector<Homes>& levels) {
  return std::make_shared<const Hierarchy>(levels);
}

HierarchyPtr even_hierarchy(std::uint32_t ranks, const std::vector<std::uint32_t>& sizes) {
  std::vector<Homes> levels;
  for (const std::uint32_t size : sizes) {
    Homes& homes = levels.emplace_back(ranks);
    for (std::uint32_t rank = 0; rank < ranks; ++rank) homes[rank] = rank / size;
  }
  return hierarchy_of(levels);
}

HierarchyPtr random_hierarchy(std::uint32_t ranks, std::uint32_t seed) {
  std::mt19937 random{seed};
  std::vector<Homes> levels(1 + random() % 4, Homes(ranks));
  std::uint32_t size = ranks;
  for (Homes& homes : levels) {
    const std::uint32_t parts = 1 + random() % (&homes == &levels.front() ? 9 : 3);
    size = (size + parts - 1) / parts;
    const std::uint32_t numbering = random() % 4;
    for (std::uint32_t rank = 1; rank < ranks; ++rank) {
      const std::uint32_t choices[] = {rank / size, homes[rank - 1] + (random() % size == 0 ? 1 : 0),
                                       rank % parts, static_cast<std::uint32_t>(random() % parts)};
      homes[rank] = choices[numbering];
    }
  }
  return hierarchy_of(levels);
}

std::ostream& operator<<(std::ostream& out, const Hierarchy& hierarchy) {
  for (std::uint32_t node = 0; node < hierarchy.nodes(); ++node) print(out, hierarchy, {0, node});
  return out;
}

}  // namespace verifier
}  // namespace hnbc::detail
