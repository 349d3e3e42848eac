// The timing loop of `hnbc tune`. The benchmarks and the demo use it too, so it needs nothing but MPI.

#pragma once

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace hnbc::tools {

struct Contender {
  std::string name;
  std::function<void()> run;
};

/// Several ways to do one job, on all ranks of MPI_COMM_WORLD.
struct Job {
  std::vector<Contender> contenders;
  /// Rewrites the input. Unchanged buffers would stay in the readers' caches and flatter everyone.
  std::function<void(int call)> prepare = [](int /*call*/) {};
  /// Runs right after each call, untimed.
  std::function<void()> afterwards = [] {};
  /// Reads all the output, and answers whether it is right.
  std::function<bool(int call)> check = [](int /*call*/) { return true; };
  int calls_per_round = 100;
  /// How many of each call's slowest ranks do not count.
  int excused_ranks = 0;
  int (*barrier)(MPI_Comm) = MPI_Barrier;
};

/// How many calls make a round of some milliseconds.
inline int calls_for(std::size_t bytes) { return bytes > (4 << 20) ? 3 : bytes > (128 << 10) ? 15 : 100; }

/// It reorders them.
inline double median_of(std::vector<double>& values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// Times a job's contenders in turn, round after round, so that a drifting machine treats all alike.
class Race {
 public:
  explicit Race(Job job) : job_{std::move(job)}, times_(job_.contenders.size()) {}

  /// Collective. A wrong result aborts the job.
  void run_round() {
    for (std::size_t which = 0; which < times_.size(); ++which) {
      const Contender& contender = job_.contenders[which];
      for (int warm_up = 0; warm_up <= job_.calls_per_round / 4; ++warm_up) time(contender);
      std::vector<double> round(static_cast<std::size_t>(job_.calls_per_round));
      for (double& seconds : round) seconds = time(contender);
      for (int excused = 0;; ++excused) {
        std::vector<double> slowest(round.size());
        MPI_Allreduce(round.data(), slowest.data(), job_.calls_per_round, MPI_DOUBLE, MPI_MAX,
                      MPI_COMM_WORLD);
        if (excused == job_.excused_ranks) {
          times_[which].insert(times_[which].end(), slowest.begin(), slowest.end());
          break;
        }
        for (std::size_t call = 0; call < round.size(); ++call) {
          if (round[call] == slowest[call]) round[call] = 0;
        }
      }
    }
  }

  [[nodiscard]] const std::vector<Contender>& contenders() const { return job_.contenders; }

  /// The median over all calls so far of the slowest rank's time, in seconds. All ranks get the same.
  [[nodiscard]] double median(std::size_t contender) { return median_of(times_[contender]); }

 private:
  double time(const Contender& contender) {
    const int call = calls_++ % 1000;
    job_.prepare(call);
    // The second barrier evens out the ranks, which leave the first one far apart.
    job_.barrier(MPI_COMM_WORLD);
    job_.barrier(MPI_COMM_WORLD);
    const auto start = std::chrono::steady_clock::now();
    contender.run();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    job_.afterwards();
    // Where ranks share cores, one that checks its output early would slow those that are still being timed.
    job_.barrier(MPI_COMM_WORLD);
    if (!job_.check(call)) {
      std::fprintf(stderr, "%s gave a wrong result\n", contender.name.c_str());
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return elapsed.count();
  }

  Job job_;
  std::vector<std::vector<double>> times_;
  int calls_ = 0;
};

}  // namespace hnbc::tools
