#include "schedules/hierarchy.hpp"

#include <numeric>
#include <unordered_map>
#include <utility>

namespace hnbc::detail {
namespace {

/// Names each domain by its lowest rank. `outer` has such names for the level above.
Homes named_by_lowest_rank(const Homes& homes, const Homes& outer) {
  std::unordered_map<std::uint64_t, std::uint32_t> lowest;
  Homes names(homes.size());
  for (std::uint32_t rank = 0; rank < homes.size(); ++rank)
    names[rank] = lowest.try_emplace(std::uint64_t{outer[rank]} << 32 | homes[rank], rank).first->second;
  return names;
}

/// Gives each run of consecutive ranks a name of its own.
Homes named_by_run(const Homes& homes) {
  Homes names(homes.size());
  for (std::uint32_t rank = 1; rank < homes.size(); ++rank)
    names[rank] = homes[rank] == homes[rank - 1] ? names[rank - 1] : rank;
  return names;
}

}  // namespace

Hierarchy::Hierarchy(std::span<const Homes> levels)
    : ranks_(levels.front().size()), positions_(ranks_.size()) {
  line_up(levels);
  depth_ = last_level() + (nodes() > 1 && nodes() < size() ? 1 : 0);
  cut_wide_groups();
  link_levels();
  for (std::uint32_t node = 0; node < nodes(); ++node)
    largest_node_ = std::max(largest_node_, positions({0, node}).count);

  if (std::is_sorted(ranks_.begin(), ranks_.end())) return;
  std::vector<Homes> runs(levels.size());
  std::transform(levels.begin(), levels.end(), runs.begin(), named_by_run);
  in_runs_ = std::make_shared<const Hierarchy>(runs);
}

void Hierarchy::line_up(std::span<const Homes> levels) {
  std::vector<Homes> names;
  for (const Homes& homes : levels)
    names.push_back(named_by_lowest_rank(homes, names.empty() ? Homes(size()) : names.back()));

  for (std::uint32_t rank = 0; rank < size(); ++rank) ranks_[rank] = Rank{rank};
  std::sort(ranks_.begin(), ranks_.end(), [&](Rank a, Rank b) {
    for (const Homes& name : names) {
      if (name[index(a)] != name[index(b)]) return name[index(a)] < name[index(b)];
    }
    return a < b;
  });
  for (std::uint32_t position = 0; position < size(); ++position)
    positions_[index(ranks_[position])] = position;

  for (const Homes& name : names) {
    std::vector<std::uint32_t> starts;
    for (std::uint32_t position = 0; position < size(); ++position) {
      if (Rank{name[index(ranks_[position])]} == ranks_[position]) starts.push_back(position);
    }
    const bool groups_some = starts.size() < size();
    starts.push_back(size());
    if (levels_.empty() || (groups_some && starts != levels_.back().starts)) levels_.push_back({starts});
  }
}

void Hierarchy::cut_wide_groups() {
  const std::vector<std::uint32_t>& innermost = levels_.back().starts;
  std::vector<std::uint32_t> starts;
  for (std::size_t group = 0; group + 1 < innermost.size(); ++group) {
    const std::uint64_t members = innermost[group + 1] - innermost[group];
    const std::uint64_t cuts = (members + widest_group - 1) / widest_group;
    for (std::uint64_t cut = 0; cut < cuts; ++cut) starts.push_back(innermost[group] + cut * members / cuts);
  }
  starts.push_back(size());
  if (starts != innermost) levels_.push_back({starts});
}

void Hierarchy::link_levels() {
  std::vector<std::uint32_t>& singles = levels_.emplace_back().starts;
  singles.resize(size() + 1);
  std::iota(singles.begin(), singles.end(), 0);

  for (std::uint32_t level = 0; level < last_level(); ++level) {
    Level& outer = levels_[level];
    const std::vector<std::uint32_t>& inner = levels_[level + 1].starts;
    for (const std::uint32_t start : outer.starts) {
      const std::uint32_t part = std::lower_bound(inner.begin(), inner.end(), start) - inner.begin();
      if (start != 0) outer.most_parts = std::max(outer.most_parts, part - outer.first_parts.back());
      outer.first_parts.push_back(part);
    }
  }
}

Domain Hierarchy::domain_of(Rank rank, std::uint32_t level) const {
  const std::vector<std::uint32_t>& starts = levels_[level].starts;
  const auto next = std::upper_bound(starts.begin(), starts.end(), position_of(rank));
  return {level, static_cast<std::uint32_t>(next - starts.begin() - 1)};
}

Blocks Hierarchy::parts(Domain domain) const {
  const std::vector<std::uint32_t>& firsts = levels_[domain.level].first_parts;
  return {firsts[domain.number], firsts[domain.number + 1] - firsts[domain.number]};
}

/// Writes the rail with a digit for each level, the innermost last, and adds those from `level` inwards.
/// On an even node each member then leads one rail in turn, and a few rails already reach all its parts.
std::uint32_t Hierarchy::turn(std::uint32_t level, std::uint32_t rail) const {
  std::uint32_t sum = 0;
  for (std::uint32_t inner = last_level(); inner-- > level && rail != 0; rail /= levels_[inner].most_parts)
    sum += rail % levels_[inner].most_parts;
  return sum;
}

Rank Hierarchy::leader(Domain domain, const Lead& lead) const {
  if (lead.root && positions(domain).contains(position_of(*lead.root))) return *lead.root;
  while (domain.level != last_level()) {
    const Blocks candidates = parts(domain);
    domain = {domain.level + 1, candidates.first + turn(domain.level, lead.rail) % candidates.count};
  }
  return rank_at(domain.number);
}

}  // namespace hnbc::detail
