// Users' schedules: a sharded optimiser step as one request and as three calls, and the cost of a start.

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "harness.hpp"
#include "hnbc/hnbc.hpp"

namespace hnbc::bench {
namespace {

/// With this decay a result depends on its own call alone, but the momentum is still read and written.
volatile double no_decay = 0;

struct Optimiser {
  explicit Optimiser(std::size_t part)
      : gradients(part * world_size()), weights(gradients.size()), sums(part), momentum(part) {}

  /// Not inlined, so that all contenders run the same code.
  [[gnu::noinline]] void descend(std::span<const double> from, std::span<double> into, std::size_t first) {
    const double decay = no_decay;
    for (std::size_t i = 0; i < into.size(); ++i) {
      momentum[first + i] = decay * momentum[first + i] + from[i];
      into[i] = decay * into[i] + momentum[first + i];
    }
  }
  void descend() { descend(sums, std::span{weights}.subspan(rank * sums.size(), sums.size()), 0); }

  std::size_t rank = world_rank();
  std::vector<double> gradients;
  std::vector<double> weights;
  std::vector<double> sums;
  std::vector<double> momentum;
};

Job sharded_step(std::size_t bytes) {
  const auto data = std::make_shared<Optimiser>(bytes / sizeof(double) / world_size());
  Optimiser& o = *data;
  const Schedule schedule{
      "sharded_step", [&o](Builder& b) {
        const Region mine = b.output().part(b.rank(), b.ranks());
        b.update<double>(b.reduce_scatter(b.input(), b.scratch(mine.size())), mine,
                         [&o](auto from, auto into, std::size_t first) { o.descend(from, into, first); });
        b.allgather(mine, b.output());
      }};
  const auto part = static_cast<int>(o.sums.size());

  Job job = sum_job({data, &o.gradients}, o.weights);
  job.contenders = {
      {"hnbc",
       [&o, schedule] { irun(schedule, o.gradients, o.weights, std::plus{}, MPI_COMM_WORLD).wait(); }},
      {"three_calls",
       [&o] {
         ireduce_scatter_block(o.gradients, o.sums, std::plus{}, MPI_COMM_WORLD).wait();
         o.descend();
         iallgather(in_place, o.weights, MPI_COMM_WORLD).wait();
       }},
      {"mpi",
       [&o, part] {
         start_and_wait([&](MPI_Request* request) {
           MPI_Ireduce_scatter_block(o.gradients.data(), o.sums.data(), part, MPI_DOUBLE, MPI_SUM,
                                     MPI_COMM_WORLD, request);
         });
         o.descend();
         start_and_wait([&](MPI_Request* request) {
           MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DOUBLE, o.weights.data(), part, MPI_DOUBLE, MPI_COMM_WORLD,
                          request);
         });
       }},
      {"mpi_blocking",
       [&o, part] {
         MPI_Reduce_scatter_block(o.gradients.data(), o.sums.data(), part, MPI_DOUBLE, MPI_SUM,
                                  MPI_COMM_WORLD);
         o.descend();
         MPI_Allgather(MPI_IN_PLACE, 0, MPI_DOUBLE, o.weights.data(), part, MPI_DOUBLE, MPI_COMM_WORLD);
       }},
  };
  return job;
}

constexpr int starts_per_run = 100;

/// The same 8-byte allreduce as a schedule and as itself.
Job schedule_starts() {
  struct Buffers {
    std::vector<double> in = std::vector<double>(1);
    std::vector<double> out = in;
    Schedule schedule{"allreduce", [](Builder& b) { b.allreduce(b.input(), b.output()); }};
    PersistentRequest custom = run_init(schedule, in, out, std::plus{}, MPI_COMM_WORLD);
    PersistentRequest built_in = allreduce_init(in, out, std::plus{}, MPI_COMM_WORLD);
  };
  const auto data = std::make_shared<Buffers>();
  Buffers& v = *data;
  Job job = sum_job({data, &v.in}, v.out);
  job.contenders = {
      {"hnbc",
       repeated(starts_per_run, [&v] { irun(v.schedule, v.in, v.out, std::plus{}, MPI_COMM_WORLD).wait(); })},
      {"built_in",
       repeated(starts_per_run, [&v] { iallreduce(v.in, v.out, std::plus{}, MPI_COMM_WORLD).wait(); })},
      {"persistent", repeated(starts_per_run, [&v] { v.custom.start(), v.custom.wait(); })},
      {"built_in_persistent", repeated(starts_per_run, [&v] { v.built_in.start(), v.built_in.wait(); })},
  };
  return job;
}

}  // namespace

void add_schedule_races() {
  for (const std::size_t bytes : {1 << 10, 64 << 10, 1 << 20, 16 << 20, 64 << 20})
    add_race("sharded_step", std::to_string(bytes), [bytes] { return sharded_step(bytes); });
  add_race("schedule_start", "8", schedule_starts, starts_per_run);
}

}  // namespace hnbc::bench
