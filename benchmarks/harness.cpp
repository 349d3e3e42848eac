// Google Benchmark under mpiexec. Every rank runs the same fixed number of rounds, and rank 0 reports.

#include "harness.hpp"

#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <optional>

#include "library.hpp"

namespace hnbc::bench {
namespace {

std::optional<Engine> engine;

/// For each family and rival, its time over hnbc's in each cell.
std::map<std::pair<std::string, std::string>, std::vector<double>> ratios;

void print_summary() {
  std::printf("\nTime as a multiple of hnbc's\n%-32s %-12s %6s %8s %8s\n", "family", "contender", "cells",
              "geomean", "least");
  for (const auto& [key, cells] : ratios) {
    double logs = 0;
    for (const double ratio : cells) logs += std::log(ratio);
    std::printf("%-32s %-12s %6zu %8.2f %8.2f\n", key.first.c_str(), key.second.c_str(), cells.size(),
                std::exp(logs / static_cast<double>(cells.size())), *std::ranges::min_element(cells));
  }
}

/// A line of /proc/self/status, in MiB.
double memory_status(const std::string& field) {
  std::ifstream status{"/proc/self/status"};
  for (std::string word; status >> word && word != field;) {
  }
  double kib = 0;
  status >> kib;
  return kib / 1024;
}

class Silent final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

}  // namespace

/// Google Benchmark must not choose the number of iterations, since each rank would choose its own.
void add_once(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  benchmark::RegisterBenchmark(name.c_str(), body)
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kNanosecond);
}

void add_race(const std::string& family, const std::string& cell, std::function<Job()> make_job,
              int operations) {
  const auto body = [family, operations, make = std::move(make_job)](benchmark::State& state) {
    Job job = make();
    job.barrier = LIBRARY(MPI_Barrier);
    Race race{std::move(job)};
    for ([[maybe_unused]] const auto once : state) {
      for (int round = 0; round < rounds; ++round) race.run_round();
      state.SetIterationTime(race.median(0) / operations);
    }
    for (std::size_t rival = 1; rival < race.contenders().size(); ++rival) {
      const std::string& name = race.contenders()[rival].name;
      const double ratio = race.median(rival) / race.median(0);
      state.counters[name] = ratio;
      ratios[{family, name}].push_back(ratio);
    }
  };
  add_once(family + "/" + cell, body);
}

void add_peak_memory(const std::string& cell, std::function<Job()> make_job) {
  const auto body = [make = std::move(make_job)](benchmark::State& state) {
    engine.reset();
    engine.emplace(MPI_COMM_WORLD);
    Job job = make();
    job.calls_per_round = 1;
    Race race{std::move(job)};
    std::ofstream{"/proc/self/clear_refs"} << 5;  // resets the peak
    const double before = memory_status("VmRSS:");
    for ([[maybe_unused]] const auto once : state) {
      race.run_round();
      state.SetIterationTime(race.median(0));
    }
    double growth = memory_status("VmHWM:") - before;
    MPI_Allreduce(MPI_IN_PLACE, &growth, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    state.counters["MiB"] = growth;
  };
  add_once("memory/" + cell, body);
}

Job sum_job(const std::shared_ptr<std::vector<double>>& in, const std::vector<double>& out) {
  Job job;
  job.prepare = [in, rank = world_rank()](int call) { std::ranges::fill(*in, call + rank); };
  job.check = [&out, p = world_size()](int call) {
    return std::ranges::count(out, p * call + p * (p - 1) / 2) == std::ssize(out);
  };
  job.calls_per_round = calls_for(in->size() * sizeof(double));
  return job;
}

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

bool spans_hosts() {
  static const bool spans = [] {
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    int size = 0;
    MPI_Comm_size(host, &size);
    MPI_Comm_free(&host);
    return size != world_size();
  }();
  return spans;
}

Engine& world_engine() { return *engine; }

Engine engine_with_thread() { return Engine{MPI_COMM_WORLD, {.progress = ProgressBy::thread}}; }

}  // namespace hnbc::bench

int main(int argc, char** argv) {
  namespace bench = hnbc::bench;
  int granted = 0;
  MPI_Init_thread(&argc, &argv,
                  std::getenv("BENCH_THREADS") != nullptr ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &granted);
  bench::engine.emplace(MPI_COMM_WORLD);
  if (bench::under_drop_in()) {
    bench::add_drop_in_races();
#if defined(BENCH_CUDA)
  } else if (std::getenv("BENCH_GPU") != nullptr) {
    bench::add_gpu_races();
#endif
  } else {
    bench::add_allocator_races();
    bench::add_arithmetic_races();
    bench::add_collective_races();
    bench::add_schedule_races();
    bench::add_late_peer_races();
    bench::add_diagnosis_races();
    bench::add_engine_races();
    bench::add_embedding_races();
    if (granted == MPI_THREAD_MULTIPLE) {
      bench::add_overlap_races();
      bench::add_example_races();
    }
  }

  benchmark::Initialize(&argc, argv);
  if (bench::world_rank() == 0) {
    benchmark::RunSpecifiedBenchmarks();
    bench::print_summary();
  } else {
    bench::Silent silent;
    benchmark::RunSpecifiedBenchmarks(&silent);
  }
  bench::engine.reset();
  return MPI_Finalize();
}
