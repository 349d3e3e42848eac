#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "simulation/player.hpp"

namespace hnbc::simulation {

struct Result {
  Cell cell;
  const Algorithm* chosen;  ///< by hnbc's selection
  Microseconds time = never;
  const Algorithm* fastest = chosen;  ///< of all that hnbc has
  Microseconds fastest_time = never;
  std::vector<Microseconds> libraries{};                            ///< by Library
  std::vector<std::pair<const Algorithm*, Microseconds>> rivals{};  ///< hnbc's others that were not given up
};

/// Times algorithms against each other. Each is compiled at most once, for all its cells.
class Contest {
 public:
  /// An algorithm is given up once it is sure to take `patience` times as long as the fastest so far.
  Contest(const Cluster& cluster, double patience)
      : cluster_{cluster}, patience_{patience}, fabric_{cluster} {}

  /// A result for each size and wiring.
  std::vector<Result> among_own(Collective collective, const std::vector<std::size_t>& sizes);
  void add_libraries(Collective collective, std::vector<Result>& results);

 private:
  void challenge(const Algorithm& algorithm, std::vector<Result>& results);

  Cluster cluster_;
  double patience_;
  HierarchyPtr hierarchy_ = cluster_.hierarchy();
  Fabric fabric_;
};

}  // namespace hnbc::simulation
