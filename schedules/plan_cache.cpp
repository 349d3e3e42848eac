#include "schedules/plan_cache.hpp"

#include <boost/container_hash/hash.hpp>
#include <tuple>

namespace hnbc::detail {

std::size_t PlanCache::Hash::operator()(const Problem& p) const noexcept {
  return boost::hash_value(std::tuple{p.algorithm, p.self, p.ranks, p.root, p.in_place, p.fusion,
                                      p.first_group, p.neighbourhood.get(), p.hierarchy.get()});
}

PlanPtr PlanCache::get(const Problem& problem) {
  if (entries_.empty() || entries_.front().problem != problem) {
    const auto found = places_.find(problem);
    if (found == places_.end()) return add(problem);
    entries_.splice(entries_.begin(), entries_, found->second);
  }
  return entries_.front().plan;
}

PlanPtr PlanCache::add(const Problem& problem) {
  PlanPtr plan = compile(problem);
  std::list<Entry> fresh{{problem, plan}};
  places_.emplace(problem, fresh.begin());

  // Nothing can throw from here on.
  entries_.splice(entries_.begin(), fresh);
  if (entries_.size() > capacity_) {
    places_.erase(entries_.back().problem);
    entries_.pop_back();
  }
  return plan;
}

}  // namespace hnbc::detail
