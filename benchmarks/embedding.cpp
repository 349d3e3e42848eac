// What each way of ending a collective costs, and whether a short one waits for a long one.

#include <benchmark/benchmark.h>

#include <hnbc/hnbc.hpp>

#include "harness.hpp"
#include "support/eager.hpp"

namespace hnbc::bench {
namespace {

constexpr int batch = 1000;

/// Batches of 8-byte allreduces, each after the one before.
Job endings_job(MPI_Comm comm) {
  const auto sums = std::make_shared<std::array<double, 2>>();
  const auto start = [sums, comm](Key key = {}) {
    return iallreduce((*sums)[0], (*sums)[1], std::plus{}, comm, {.key = key});
  };
  const auto persistent =
      std::make_shared<PersistentRequest>(allreduce_init((*sums)[0], (*sums)[1], std::plus{}, comm));
  const auto test_loop = [start] {
    for (Request request = start(); !request.test();) {
    }
  };
  const auto as_mpi_request = [start] {
    start_and_wait([&](MPI_Request* request) { *request = start().to_mpi(); });
  };
  const auto call_back = [start] {
    bool ended = false;
    start().on_complete([&](const std::optional<Error>& /*error*/) { ended = true; });
    for (Engine& engine = world_engine(); !ended;) engine.poll();
  };
  const auto await = [start] {
    const auto body = [&]() -> test::Eager {
      for (int turn = 0; turn < batch; ++turn) co_await start();
    };
    body();
    for (Engine& engine = world_engine(); engine.poll().pending;) {
    }
  };
  return {.contenders = {{"wait", repeated(batch, [start] { start().wait(); })},
                         {"persistent",
                          repeated(batch, [persistent] { persistent->start(), persistent->wait(); })},
                         {"test_loop", repeated(batch, test_loop)},
                         {"to_mpi", repeated(batch, as_mpi_request)},
                         {"callback", repeated(batch, call_back)},
                         {"co_await", await},
                         {"key", repeated(batch, [start] { start(7).wait(); })}},
          .calls_per_round = 20};
}

/// The clock runs until the short one has ended, or the long one.
Job short_behind_long_job() {
  const auto in = std::make_shared<std::vector<double>>((64 << 20) / sizeof(double));
  const auto out = std::make_shared<std::vector<double>>(in->size());
  const auto long_one = std::make_shared<Request>();
  const auto start_long = [=] { *long_one = iallreduce(*in, *out, std::plus{}, MPI_COMM_WORLD); };
  Job job = sum_job(in, *out);
  job.contenders = {{"short",
                     [=] {
                       start_long();
                       // Until the long one has filled its windows.
                       for (int polls = 0; polls < 4; ++polls) world_engine().poll();
                       benchmark::DoNotOptimize(iallreduce(1.0, std::plus{}, MPI_COMM_WORLD).get());
                     }},
                    {"long", [=] { start_long(), long_one->wait(); }}};
  job.afterwards = [long_one] { long_one->wait(); };
  return job;
}

}  // namespace

void add_embedding_races() {
  add_race(
      "endings", "one_rank", [] { return endings_job(MPI_COMM_SELF); }, batch);
  add_race(
      "endings", "all_ranks", [] { return endings_job(MPI_COMM_WORLD); }, batch);
  add_race("short_behind_long", "64MiB", short_behind_long_job);
}

}  // namespace hnbc::bench
