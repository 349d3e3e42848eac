#pragma once

#include <benchmark/benchmark.h>
#include <mpi.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "../tools/race.hpp"
#include "hnbc/engine.hpp"

namespace hnbc::bench {

using namespace tools;

inline constexpr int rounds = 7;

/// Registers a body that sets its own time and counters, and loops over its state once.
void add_once(const std::string& name, const std::function<void(benchmark::State&)>& body);

/// Registers a race with Google Benchmark as `family/cell`. Its first contender is hnbc's, and gives the
/// benchmark its time; the others appear as multiples of that. `operations` is how many one run makes.
void add_race(const std::string& family, const std::string& cell, std::function<Job()> make_job,
              int operations = 1);

/// Registers two calls of the job's one contender on a new engine. Beside its time it shows by how many MiB
/// the resident memory of the hungriest rank peaks above its buffers, shared memory included.
void add_peak_memory(const std::string& cell, std::function<Job()> make_job);

[[nodiscard]] int world_rank();
[[nodiscard]] int world_size();
/// Collective the first time.
[[nodiscard]] bool spans_hosts();
[[nodiscard]] Engine& world_engine();
[[nodiscard]] Engine engine_with_thread();

/// Makes an MPI call that starts a request, and waits for that.
template <class Start>
void start_and_wait(Start start) {
  MPI_Request request = MPI_REQUEST_NULL;
  start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/// What runs `step` so many times in a row, so that a difference of nanoseconds shows.
template <class Step>
auto repeated(int times, Step step) {
  return [times, step] {
    for (int done = 0; done < times; ++done) step();
  };
}

/// A job, still without contenders, that sums `in` into `out` over all ranks. `in` keeps both alive.
[[nodiscard]] Job sum_job(const std::shared_ptr<std::vector<double>>& in, const std::vector<double>& out);

// Each file of benchmarks registers its own.
void add_allocator_races();
void add_arithmetic_races();
void add_collective_races();
void add_diagnosis_races();
void add_drop_in_races();
void add_embedding_races();
void add_engine_races();
void add_example_races();
void add_gpu_races();
void add_late_peer_races();
void add_overlap_races();
void add_schedule_races();

}  // namespace hnbc::bench
