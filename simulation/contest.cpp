#include "simulation/contest.hpp"

#include <optional>
#include <utility>

#include "schedules/selection.hpp"
#include "simulation/libraries.hpp"

namespace hnbc::simulation {
namespace {

/// The job of the latest algorithm. Only one is kept, since it may take hundreds of MiB.
class LatestJob {
 public:
  LatestJob(Runner runner, const Cluster& cluster) : runner_{runner}, cluster_{cluster} {}

  const Job& of(const Algorithm& algorithm) {
    if (std::exchange(algorithm_, &algorithm) != &algorithm) job_.emplace(algorithm, runner_, cluster_);
    return *job_;
  }

 private:
  Runner runner_;
  const Cluster& cluster_;
  const Algorithm* algorithm_ = nullptr;
  std::optional<Job> job_;
};

}  // namespace

std::vector<Result> Contest::among_own(Collective collective, const std::vector<std::size_t>& sizes) {
  Situation situation{.collective = collective,
                      .ranks = cluster_.ranks(),
                      .bytes = 0,
                      .commutative = true,
                      .one_node = cluster_.nodes == 1,
                      .crowded = false,
                      .hierarchy = hierarchy_};
  std::vector<Result> results;
  LatestJob job{Runner::hnbc, cluster_};
  for (const std::size_t bytes : sizes) {
    situation.bytes = bytes;
    for (const Wiring wiring : wirings) {
      Result& result = results.emplace_back(Result{{wiring, bytes}, &select(situation, "")});
      result.time = result.fastest_time = play(job.of(*result.chosen), result.cell, cluster_, fabric_);
    }
  }
  for (const Algorithm* algorithm : intra_algorithms_of(collective)) challenge(*algorithm, results);
  return results;
}

void Contest::challenge(const Algorithm& algorithm, std::vector<Result>& results) {
  const Plan first = plan_for(algorithm, Runner::hnbc, hierarchy_, Rank{0});
  LatestJob job{Runner::hnbc, cluster_};
  for (Result& result : results) {
    Cell cell = result.cell;
    cell.give_up_at = patience_ * result.fastest_time;
    if (result.chosen == &algorithm || least_time(first, Rank{0}, cell.bytes, cluster_) > cell.give_up_at)
      continue;
    const Microseconds time = play(job.of(algorithm), cell, cluster_, fabric_);
    if (time <= cell.give_up_at) result.rivals.emplace_back(&algorithm, time);
    // A thousandth is within the rounding of the network's clock.
    if (time > 0.999 * result.fastest_time) continue;
    result.fastest = &algorithm;
    result.fastest_time = time;
  }
}

void Contest::add_libraries(Collective collective, std::vector<Result>& results) {
  LatestJob job{Runner::library, cluster_};
  for (const Library library : {Library::libnbc, Library::mpich}) {
    for (Result& result : results) {
      const Algorithm& algorithm = choice_of(library, collective, result.cell.bytes, cluster_);
      result.libraries.push_back(play(job.of(algorithm), result.cell, cluster_, fabric_));
    }
  }
}

}  // namespace hnbc::simulation
