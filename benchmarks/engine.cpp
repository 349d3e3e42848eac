// The engine's own costs: with nothing to do, with very many requests pending, and on a new communicator.

#include <benchmark/benchmark.h>

#include <memory>
#include <vector>

#include "harness.hpp"
#include "hnbc/hnbc.hpp"

namespace hnbc::bench {
namespace {

constexpr int idle_polls = 10'000;

Job idle_engine() {
  Engine& engine = world_engine();
  return {.contenders = {{"hnbc", repeated(idle_polls, [&] { benchmark::DoNotOptimize(engine.poll()); })}}};
}

struct ShortSums {
  explicit ShortSums(std::size_t count) : in(count), out(count) { requests.reserve(count); }
  std::vector<double> in;
  std::vector<double> out;
  std::vector<Request> requests;
};

/// Starts `count` sums of one double each, then waits for them all. The MPI libraries are left out, since
/// they take time quadratic in these.
Job pending_sums(int count) {
  const auto sums = std::make_shared<ShortSums>(count);
  const auto start_and_wait_for_all = [&s = *sums] {
    s.requests.clear();
    for (std::size_t i = 0; i < s.in.size(); ++i)
      s.requests.push_back(iallreduce(s.in[i], s.out[i], std::plus{}, MPI_COMM_WORLD));
    wait_all(s.requests);
  };
  Job job = sum_job({sums, &sums->in}, sums->out);
  job.calls_per_round = std::clamp(100'000 / count, 2, 100);
  job.contenders = {{"hnbc", start_and_wait_for_all}};
  return job;
}

Job sum_on_new_communicator() {
  const auto sums = std::make_shared<ShortSums>(1);
  ShortSums& s = *sums;
  const auto on_copy = [](auto sum) {
    return [sum] {
      MPI_Comm comm = MPI_COMM_NULL;
      MPI_Comm_dup(MPI_COMM_WORLD, &comm);
      sum(comm);
      MPI_Comm_free(&comm);
    };
  };
  const auto ours = [&s](MPI_Comm comm) { iallreduce(s.in, s.out, std::plus{}, comm).wait(); };
  const auto theirs = [&s](MPI_Comm comm) {
    start_and_wait([&](MPI_Request* request) {
      MPI_Iallreduce(s.in.data(), s.out.data(), 1, MPI_DOUBLE, MPI_SUM, comm, request);
    });
  };
  Job job = sum_job({sums, &s.in}, s.out);
  job.contenders = {{"hnbc", on_copy(ours)}, {"mpi", on_copy(theirs)}};
  return job;
}

}  // namespace

void add_engine_races() {
  add_race("idle", "poll", idle_engine, idle_polls);
  for (const int count : {100, 1'000, 10'000, 100'000}) {
    add_race(
        "pending", std::to_string(count), [count] { return pending_sums(count); }, count);
  }
  add_race("new_communicator", "8", sum_on_new_communicator);
}

}  // namespace hnbc::bench
