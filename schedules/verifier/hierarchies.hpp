#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "schedules/hierarchy.hpp"

namespace hnbc::detail {
inline namespace verifier {

HierarchyPtr hierarchy_of(const std::vector<Homes>& levels);

/// Consecutive ranks fill each level's domains, which hold `sizes` of them from the nodes inwards.
HierarchyPtr even_hierarchy(std::uint32_t ranks, const std::vector<std::uint32_t>& sizes);

/// Up to four levels of even or uneven domains, whose ranks are consecutive, dealt round or anywhere.
HierarchyPtr random_hierarchy(std::uint32_t ranks, std::uint32_t seed);

/// Its nodes and the domains within them as nested brackets, such as "[[0 2][4]][[1 3]]".
std::ostream& operator<<(std::ostream& out, const Hierarchy& hierarchy);

}  // namespace verifier
}  // namespace hnbc::detail
