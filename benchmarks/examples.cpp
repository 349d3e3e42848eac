// The communication that the examples do not hide, beside the same programs on MPI. These need
// BENCH_THREADS=1.

#include <benchmark/benchmark.h>

#include "gradient_buckets.hpp"
#include "harness.hpp"
#include "pipelined_cg.hpp"

namespace hnbc::bench {
namespace {

/// The job's first contender makes no collectives. The others' time beyond that one's is not hidden, and is
/// shown as a multiple of the second's.
void measure_exposure(benchmark::State& state, const Job& job, int steps) {
  std::vector<std::vector<double>> exposed(job.contenders.size());
  std::vector<double> alone;
  for ([[maybe_unused]] const auto once : state) {
    for (int round = 0; round < 5 * rounds; ++round) {
      Race race{job};
      race.run_round();
      alone.push_back(race.median(0));
      for (std::size_t which = 1; which < exposed.size(); ++which)
        exposed[which].push_back(race.median(which) - alone.back());
    }
    state.SetIterationTime(median_of(exposed[1]) / steps);
  }
  state.counters["compute_us"] = 1e6 * median_of(alone) / steps;
  for (std::size_t which = 2; which < exposed.size(); ++which)
    state.counters[job.contenders[which].name] = median_of(exposed[which]) / median_of(exposed[1]);
}

struct Nobody {
  Nobody() = default;
  Nobody(const cg::Vector& /*edges*/, cg::Vector& /*halos*/, MPI_Comm /*line*/) {}
  static void start_halos() {}
  static void finish_halos() {}
  static void start_sum(cg::Dots& dots) { benchmark::DoNotOptimize(dots); }
  static void finish_sum() {}
  static void start(training::Bucket& /*gradient*/) {}
  static void finish() {}
};

/// The halos travel by persistent sends and receives.
class MpiExchange {
 public:
  MpiExchange(const cg::Vector& edges, cg::Vector& halos, MPI_Comm line) : line_{line} {
    std::array<int, 2> neighbours{};
    MPI_Cart_shift(line, 0, 1, neighbours.data(), &neighbours[1]);
    const int columns = static_cast<int>(edges.size() / 2);
    for (std::size_t side = 0; side < 2; ++side) {
      MPI_Recv_init(&halos[side * columns], columns, MPI_DOUBLE, neighbours[side], 0, line, &halos_[side]);
      MPI_Send_init(&edges[side * columns], columns, MPI_DOUBLE, neighbours[side], 0, line,
                    &halos_[2 + side]);
    }
  }
  MpiExchange(const MpiExchange&) = delete;
  MpiExchange& operator=(const MpiExchange&) = delete;
  ~MpiExchange() {
    for (MPI_Request& request : halos_) MPI_Request_free(&request);
  }

  void start_halos() { MPI_Startall(4, halos_.data()); }
  void finish_halos() { MPI_Waitall(4, halos_.data(), MPI_STATUSES_IGNORE); }
  void start_sum(cg::Dots& dots) {
    MPI_Iallreduce(MPI_IN_PLACE, dots.data(), 2, MPI_DOUBLE, MPI_SUM, line_, &sum_);
  }
  void finish_sum() { MPI_Wait(&sum_, MPI_STATUS_IGNORE); }

 private:
  MPI_Comm line_;
  std::array<MPI_Request, 4> halos_{};
  MPI_Request sum_ = MPI_REQUEST_NULL;
};

/// MPI has no average, and the division is left out, in its favour.
class MpiAverager {
 public:
  void start(training::Bucket& gradient) {
    MPI_Iallreduce(MPI_IN_PLACE, gradient.data(), static_cast<int>(gradient.size()), MPI_FLOAT, MPI_SUM,
                   MPI_COMM_WORLD, &requests_.emplace_back());
  }
  void finish() {
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
  }

 private:
  std::vector<MPI_Request> requests_;
};

void measure_cg(benchmark::State& state, std::size_t side) {
  constexpr int iterations = 20;
  MPI_Comm line = cg::line_of_all_ranks();
  const cg::Vector b(side * side, 1);
  cg::Vector x;
  cg::Solver<Nobody> alone{side, side, line};
  cg::Solver<> on_hnbc{side, side, line};
  cg::Solver<MpiExchange> on_mpi{side, side, line};
  const auto run = [&](auto& solver) { return [&] { solver.solve(b, x, 0, iterations); }; };
  measure_exposure(state,
                   {.contenders = {{"alone", run(alone)}, {"hnbc", run(on_hnbc)}, {"MPI", run(on_mpi)}},
                    .calls_per_round = 12},
                   iterations);
  MPI_Comm_free(&line);
}

void measure_buckets(benchmark::State& state, std::size_t bytes) {
  const Engine threaded = engine_with_thread();
  training::Model model{8, bytes / sizeof(float)};
  Nobody nobody;
  training::Averager with_thread{threaded};
  training::Averager without{world_engine()};
  MpiAverager on_mpi;
  const auto run = [&](auto& peers) { return [&, rank = world_rank()] { model.step(rank, peers); }; };
  measure_exposure(state,
                   {.contenders = {{"alone", run(nobody)},
                                   {"hnbc", run(with_thread)},
                                   {"no_thread", run(without)},
                                   {"MPI", run(on_mpi)}},
                    .calls_per_round = 3},
                   1);
}

}  // namespace

void add_example_races() {
  for (const std::size_t side : {16, 32, 64}) {
    add_once("example/cg/" + std::to_string(side),
             [side](benchmark::State& state) { measure_cg(state, side); });
  }
  for (const std::size_t kibibytes : {64, 1024, 4096}) {
    add_once("example/buckets/" + std::to_string(kibibytes) + "KiB",
             [kibibytes](benchmark::State& state) { measure_buckets(state, kibibytes << 10); });
  }
}

}  // namespace hnbc::bench
