// A short job from set-up to tear-down, written as a careful program would be: it makes a call again that was
// refused, and goes on after a request has failed.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "injector.hpp"
#include "model.hpp"
#include "support/engine_fixture.hpp"

namespace hnbc::test {

struct Story {
  enum class On : std::uint8_t { copy, two_groups, ring, graph, distributed_graph };
  /// What is special about it.
  enum class Twist : std::uint8_t {
    none,
    set_up,            ///< making the engine is exposed too, which is the same in the other stories
    engine_on_groups,  ///< the same, on the intercommunicator
    absent_peers,      ///< the others compute after they have started
    mpi_handles,       ///< requests go through to_mpi()
    callbacks,         ///< each request gets one
    lent_buffers,      ///< sums in memory from hnbc::allocator, under a key, come first
    copied_types,      ///< the parts of datatypes come as from MPICH
  };

  std::string name;
  int ranks;
  Config config;
  std::size_t eager_limit;
  On on;
  Twist twist;
  std::vector<Scenario> calls;  ///< all in flight at once, twice over

  friend std::ostream& operator<<(std::ostream& out, const Story& story) { return out << story.name; }
};

/// How a job with a fault in it may end. Any other way ends the process with the reason.
enum class Ending : std::uint8_t {
  right,      ///< no rank saw an error
  recovered,  ///< after errors that name the fault, the next collective was right on all ranks
  fatal,      ///< the victim has such an error, and would now abort the job
};

/// After Ending::fatal some ranks may never return. So it then calls `on_fatal`, which must not either.
[[nodiscard]] Ending tell(const Story& story, std::uint64_t seed, const Injection& injection,
                          const std::function<void()>& on_fatal);

}  // namespace hnbc::test
