// Long collectives on memory from hnbc::allocator, beside the same on ordinary memory.

#include <hnbc/hnbc.hpp>

#include "harness.hpp"

namespace hnbc::bench {
namespace {

using Doubles = std::span<double>;

struct OnBuffers {
  const char* name;
  bool sends_blocks;
  bool receives_blocks;
  Request (*start)(Doubles in, Doubles out);
};

constexpr std::array on_buffers{
    OnBuffers{"allreduce", false, false,
              [](Doubles in, Doubles out) { return iallreduce(in, out, max, MPI_COMM_WORLD); }},
    OnBuffers{"allreduce_in_place", false, false,
              [](Doubles in, Doubles /*out*/) { return iallreduce(in_place, in, max, MPI_COMM_WORLD); }},
    OnBuffers{"reduce", false, false,
              [](Doubles in, Doubles out) { return ireduce(in, out, max, 0, MPI_COMM_WORLD); }},
    OnBuffers{"reduce_scatter_block", true, false,
              [](Doubles in, Doubles out) { return ireduce_scatter_block(in, out, max, MPI_COMM_WORLD); }},
    OnBuffers{
        "bcast", false, false,
        [](Doubles in, Doubles out) { return ibcast(world_rank() == 0 ? in : out, 0, MPI_COMM_WORLD); }},
    OnBuffers{"gather", false, true,
              [](Doubles in, Doubles out) { return igather(in, out, 0, MPI_COMM_WORLD); }},
    OnBuffers{"scatter", true, false,
              [](Doubles in, Doubles out) { return iscatter(in, out, 0, MPI_COMM_WORLD); }},
    OnBuffers{"allgather", false, true,
              [](Doubles in, Doubles out) { return iallgather(in, out, MPI_COMM_WORLD); }},
    OnBuffers{"alltoall", true, true,
              [](Doubles in, Doubles out) { return ialltoall(in, out, MPI_COMM_WORLD); }}};

/// Only the buffers of the contender in turn are rewritten and read, so that both find their caches alike.
Job allocator_job(const OnBuffers& collective, std::size_t bytes) {
  const std::size_t count = bytes / sizeof(double);
  const std::size_t sent = count * (collective.sends_blocks ? world_size() : 1);
  const std::size_t received = count * (collective.receives_blocks ? world_size() : 1);
  struct Buffers {
    std::array<std::vector<double, allocator<double>>, 2> mapped;
    std::array<std::vector<double>, 2> ordinary;
    Doubles in{};
    Doubles out{};
  };
  const auto all = std::make_shared<Buffers>();
  all->mapped[0].resize(sent), all->mapped[1].resize(received);
  all->ordinary[0].resize(sent), all->ordinary[1].resize(received);
  const auto on = [all, &collective](auto& pair) {
    return [all, &collective, &pair] {
      all->in = pair[0], all->out = pair[1];
      collective.start(all->in, all->out).wait();
    };
  };
  return {.contenders = {{"allocator", on(all->mapped)}, {"ordinary", on(all->ordinary)}},
          .prepare = [all](int call) { std::ranges::fill(all->in, call); },
          .check =
              [all](int /*call*/) {
                // It stays 0 on a rank that receives nothing.
                const double expected = all->out.front() == 0 ? 0 : all->in.front();
                return std::ranges::count(all->out, expected) == std::ssize(all->out);
              },
          .calls_per_round = calls_for(bytes)};
}

}  // namespace

void add_allocator_races() {
  for (const OnBuffers& collective : on_buffers) {
    for (const std::size_t kibibytes : {100, 256, 1024, 16384}) {
      add_race(std::string{"allocator/"} + collective.name, std::to_string(kibibytes) + "KiB",
               [&collective, kibibytes] { return allocator_job(collective, kibibytes << 10); });
    }
  }
}

}  // namespace hnbc::bench
