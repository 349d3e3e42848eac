// How much of a collective hides behind other work. These need BENCH_THREADS=1.

#include <benchmark/benchmark.h>
#include <sched.h>
#include <sys/prctl.h>

#include <hnbc/hnbc.hpp>
#include <thread>

#include "harness.hpp"

namespace hnbc::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Takes that long and leaves the core free, like a wait for a GPU. A sleep alone ends 10 to 15 us late.
void wait_off_core(Seconds time) {
  const auto end = Clock::now() + time;
  std::this_thread::sleep_until(end - std::chrono::microseconds{15});
  while (Clock::now() < end) sched_yield();
}

/// One collective on `in` and `out`, with some work between its start and its wait.
struct Overlapped {
  const char* name;
  Request (*start)(std::vector<double>& in, std::vector<double>& out, const Options& options);
  int (*start_on_mpi)(double* in, double* out, int count, MPI_Request* request);
  double (*expected)(int call, std::size_t block);
};

constexpr std::array overlapped{
    Overlapped{
        "allreduce",
        [](auto& in, auto& out, const Options& options) {
          return iallreduce(in, out, std::plus{}, MPI_COMM_WORLD, options);
        },
        [](double* in, double* out, int count, MPI_Request* request) {
          return MPI_Iallreduce(in, out, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, request);
        },
        [](int call, std::size_t /*block*/) { return world_size() * (call + (world_size() - 1) / 2.0); }},
    Overlapped{"bcast",
               [](auto& in, auto& out, const Options& options) {
                 return ibcast(world_rank() == 0 ? in : out, 0, MPI_COMM_WORLD, options);
               },
               [](double* in, double* out, int count, MPI_Request* request) {
                 return MPI_Ibcast(world_rank() == 0 ? in : out, count, MPI_DOUBLE, 0, MPI_COMM_WORLD,
                                   request);
               },
               [](int call, std::size_t /*block*/) { return world_rank() == 0 ? 0.0 : call; }},
    Overlapped{"alltoall",
               [](auto& in, auto& out, const Options& options) {
                 return ialltoall(in, out, MPI_COMM_WORLD, options);
               },
               [](double* in, double* out, int count, MPI_Request* request) {
                 const int block = count / world_size();
                 return MPI_Ialltoall(in, block, MPI_DOUBLE, out, block, MPI_DOUBLE, MPI_COMM_WORLD, request);
               },
               [](int call, std::size_t block) { return call + static_cast<double>(block); }}};

/// Each contender works for as long as its collective takes alone. What the two take beyond that is not
/// hidden.
void measure_overlap(benchmark::State& state, const Overlapped& collective, std::size_t bytes) {
  prctl(PR_SET_TIMERSLACK, 1);
  const Engine threaded = engine_with_thread();
  const std::size_t block = bytes / sizeof(double) / world_size();
  const auto in = std::make_shared<std::vector<double>>(block * world_size());
  std::vector<double> out(in->size());
  Job job = sum_job(in, out);
  job.calls_per_round = 8;
  job.check = [&](int call) {
    bool right = true;
    for (std::size_t at = 0; at < out.size(); at += block) {
      const std::span part{&out[at], block};
      right &= std::ranges::count(part, collective.expected(call, at / block)) == std::ssize(part);
    }
    return right;
  };
  const auto on_hnbc = [&](const Engine& chosen, const double& work) {
    return [&] {
      Request request = collective.start(*in, out, {.engine = &chosen});
      if (work > 0) wait_off_core(Seconds{work});
      request.wait();
    };
  };
  const auto on_mpi = [&](const double& work) {
    return [&] {
      start_and_wait([&](MPI_Request* request) {
        collective.start_on_mpi(in->data(), out.data(), static_cast<int>(out.size()), request);
        if (work > 0) wait_off_core(Seconds{work});
      });
    };
  };

  // The work follows the collectives' own times from round to round, since those drift.
  const double no_work = 0;
  double hnbc_alone = 0;
  double mpi_alone = 0;
  std::array<std::vector<double>, 3> hidden;
  const std::vector<Contender> alone{{"hnbc", on_hnbc(world_engine(), no_work)}, {"MPI", on_mpi(no_work)}};
  const std::vector<Contender> working{{"thread", on_hnbc(threaded, hnbc_alone)},
                                       {"no_thread", on_hnbc(world_engine(), hnbc_alone)},
                                       {"MPI", on_mpi(mpi_alone)}};
  for ([[maybe_unused]] const auto once : state) {
    for (int round = 0; round < rounds; ++round) {
      job.contenders = alone;
      Race first{job};
      first.run_round();
      hnbc_alone = first.median(0);
      mpi_alone = first.median(1);
      job.contenders = working;
      Race second{job};
      second.run_round();
      for (std::size_t which = 0; which < hidden.size(); ++which)
        hidden[which].push_back(2 - second.median(which) / (which == 2 ? mpi_alone : hnbc_alone));
    }
    state.SetIterationTime(hnbc_alone);
  }
  for (std::size_t which = 0; which < hidden.size(); ++which)
    state.counters[working[which].name + "%"] = 100 * median_of(hidden[which]);
  state.counters["MPI_alone"] = mpi_alone / hnbc_alone;
}

/// Pure compute, with and without a progress thread that has nothing to do.
Job idle_thread_job() {
  const auto compute = [] {
    double value = 1;
    for (int step = 0; step < 500'000; ++step) benchmark::DoNotOptimize(value = value * 0.999 + 1);
  };
  const auto threaded = std::make_shared<std::optional<Engine>>();
  // Which of the two comes next follows from the number of calls in a round.
  constexpr int timed = 8;
  constexpr int with_warm_up = timed + timed / 4 + 1;
  return {.contenders = {{"no_thread", compute}, {"thread", compute}},
          .prepare =
              [threaded](int call) {
                if (call / with_warm_up % 2 == 0) return threaded->reset();
                if (!*threaded) threaded->emplace(engine_with_thread());
                ibarrier(MPI_COMM_WORLD, {.engine = &**threaded}).wait();
              },
          .calls_per_round = timed};
}

}  // namespace

void add_overlap_races() {
  for (const Overlapped& collective : overlapped) {
    for (const std::size_t mebibytes : {1, 4, 16, 64}) {
      add_once(std::string{"overlap/"} + collective.name + "/" + std::to_string(mebibytes) + "MiB",
               [&collective, mebibytes](benchmark::State& state) {
                 measure_overlap(state, collective, mebibytes << 20);
               });
    }
  }
  add_race("idle_thread", "compute", idle_thread_job);
}

}  // namespace hnbc::bench
