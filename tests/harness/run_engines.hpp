#pragma once

#include <functional>

#include "scheduler.hpp"
#include "support/engine_fixture.hpp"

namespace hnbc::test {

/// Runs `program` on each rank, beside an engine of all.
inline void run_engines(const Job& job, const Config& config,
                        const std::function<void(int, Engine&)>& program) {
  SCOPED_TRACE(testing::Message() << job.ranks << " ranks, eager limit " << job.eager_limit << ", "
                                  << config);
  const Configured configured{config};
  run(job, [&](int rank) {
    Engine engine{MPI_COMM_WORLD};
    program(rank, engine);
  });
}

}  // namespace hnbc::test
