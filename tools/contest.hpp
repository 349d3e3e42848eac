#pragma once

#include <cstddef>
#include <vector>

#include "engine/core.hpp"
#include "hnbc/engine.hpp"
#include "schedules/algorithm.hpp"

namespace hnbc::tools {

/// How one collective of one size came out.
struct Verdict {
  const detail::Algorithm* usual;  ///< what an untuned engine chooses
  const detail::Algorithm* best;   ///< another only if that has clearly won twice
  double seconds;                  ///< of the usual one
  double gain;                     ///< that over the best one's
};

/// Races the algorithms of one collective on MPI_COMM_WORLD, at growing sizes. All of it is collective, and
/// all ranks get the same verdicts.
class Contest {
 public:
  Contest(Engine& engine, detail::Collective collective);

  [[nodiscard]] Verdict run(std::size_t bytes);

 private:
  /// Its communicator keeps the program that its first call of each size was compiled to.
  struct Entrant {
    const detail::Algorithm* algorithm;  ///< null for the untuned choice
    detail::OwnedComm comm;
    double behind = 0;  ///< its time over the best, at the latest size
  };

  Engine& engine_;
  detail::Collective collective_;
  std::vector<Entrant> entrants_;
};

/// Whether all ranks know the size of its calls, and it has several algorithms.
[[nodiscard]] bool can_be_tuned(detail::Collective collective);

/// How many blocks the larger of its buffers has.
[[nodiscard]] std::size_t most_blocks(detail::Collective collective);

}  // namespace hnbc::tools
