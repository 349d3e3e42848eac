#include "calls.hpp"

#include <limits>

#include "schedules/verifier/hierarchies.hpp"

namespace hnbc::detail {

std::vector<Situation> situations_for(const std::vector<std::uint32_t>& rank_counts) {
  std::vector<std::size_t> sizes{std::numeric_limits<std::size_t>::max(), 0};
  for (std::size_t bytes = 1; bytes != 0; bytes *= 2) sizes.push_back(bytes);

  std::vector<Situation> situations;
  const std::vector<HierarchyPtr> no_hierarchy{nullptr};
  for (const std::uint32_t ranks : rank_counts) {
    // So many would take long to line up.
    const bool too_many = ranks > 10'000;
    const auto on_one_node =
        too_many ? no_hierarchy
                 : std::vector{even_hierarchy(ranks, {ranks}), even_hierarchy(ranks, {ranks, 8})};
    const auto on_several =
        too_many ? no_hierarchy
                 : std::vector{even_hierarchy(ranks, {1}), even_hierarchy(ranks, {ranks < 64 ? 2U : 32U})};
    for (const Collective collective : all_collectives) {
      for (unsigned flags = 0; flags < 16; ++flags) {
        Situation s{collective,       ranks,           0, (flags & 1) != 0, (flags & 2) != 0,
                    (flags & 4) != 0, (flags & 8) != 0};
        if (s.inter && (ranks == 1 || !works_across_groups(collective))) continue;
        for (const std::size_t bytes :
             all_know_bytes(collective, s.inter) ? sizes : std::vector<std::size_t>{0}) {
          s.bytes = bytes;
          for (const HierarchyPtr& hierarchy : s.inter      ? no_hierarchy
                                               : s.one_node ? on_one_node
                                                            : on_several) {
            s.hierarchy = hierarchy;
            situations.push_back(s);
          }
        }
      }
    }
  }
  return situations;
}

std::ostream& operator<<(std::ostream& out, const Algorithm& algorithm) {
  return out << name_of(algorithm.collective) << '_' << algorithm.name;
}

}  // namespace hnbc::detail
