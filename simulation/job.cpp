#include "simulation/job.hpp"

#include <utility>

#include "schedules/lowering.hpp"

namespace hnbc::simulation {
namespace {

/// Holds each step back until the round before its own has ended.
void put_barriers_between_rounds(std::vector<Step>& steps) {
  std::vector<std::uint32_t> previous;
  std::vector<std::uint32_t> current;
  for (std::uint32_t step = 0; step < steps.size(); ++step) {
    if (step != 0 && steps[step].round != steps[step - 1].round) previous = std::exchange(current, {});
    steps[step].after = previous;
    current.push_back(step);
  }
}

}  // namespace

Plan plan_for(const Algorithm& algorithm, Runner runner, const HierarchyPtr& hierarchy, Rank rank) {
  const Fusion fusion = runner == Runner::hnbc ? Fusion::on : Fusion::off;
  Schedule schedule = schedule_of({.algorithm = &algorithm,
                                   .self = rank,
                                   .ranks = hierarchy->size(),
                                   .root = Rank{0},
                                   .in_place = false,
                                   .fusion = fusion,
                                   .hierarchy = hierarchy});
  if (runner == Runner::library) put_barriers_between_rounds(schedule.steps);
  return lower(schedule, fusion);
}

Job::Job(const Algorithm& algorithm, Runner by, const Cluster& cluster)
    : JoinedPlans{cluster.ranks(), [&, hierarchy = cluster.hierarchy()](
                                       Rank rank) { return plan_for(algorithm, by, hierarchy, rank); }},
      runner{by} {
  for (const auto& [sender, receiver] : messages)
    distances.push_back(cluster.distance((*this)[sender].rank, (*this)[receiver].rank));
}

}  // namespace hnbc::simulation
