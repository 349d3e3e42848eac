// How long a rank waits for peers that compute after they have started, or that start late.

#include <chrono>
#include <memory>
#include <thread>
#include <vector>

#include "harness.hpp"
#include "hnbc/hnbc.hpp"

namespace hnbc::bench {
namespace {

struct Data {
  Data(std::size_t inputs, std::size_t outputs) : in(inputs), out(outputs) {}
  std::vector<double> in;
  std::vector<double> out;
  Request request;
  MPI_Request handle = MPI_REQUEST_NULL;
};

/// One rank starts and waits. The others start and then compute for 20 ms, which is not timed.
template <class Ours, class Theirs>
Job with_absent_peers(int waiter, std::size_t input_blocks, Ours ours, Theirs theirs) {
  constexpr int count = (4 << 20) / sizeof(double);
  const auto data =
      std::make_shared<Data>(input_blocks * count, static_cast<std::size_t>(world_size()) * count);
  Data& d = *data;
  const auto finish = [&d] { d.request.wait(), MPI_Wait(&d.handle, MPI_STATUS_IGNORE); };
  const bool waits = world_rank() == waiter;
  return {.contenders = {{"hnbc",
                          [=, &d] {
                            d.request = ours(d, count);
                            if (waits) finish();
                          }},
                         {"mpi",
                          [=, &d] {
                            theirs(d, count);
                            if (waits) finish();
                          }}},
          .prepare =
              [data](int call) {
                std::ranges::fill(data->in, call),
                    std::ranges::fill(data->out, world_rank() == 0 ? call : -1);
              },
          .afterwards =
              [=] {
                const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds{20};
                while (!waits && std::chrono::steady_clock::now() < end) {
                }
                finish();
              },
          .check =
              [data](int call) {
                return std::count(data->out.begin(), data->out.begin() + count, call) == count;
              },
          .calls_per_round = 3};
}

void add_absences(int waiter) {
  const auto add = [waiter](const std::string& name, std::size_t input_blocks, auto ours, auto theirs) {
    add_race("absent", name + "/rank_" + std::to_string(waiter) + "_waits",
             [=] { return with_absent_peers(waiter, input_blocks, ours, theirs); });
  };
  add(
      "bcast", 0, [](Data& d, int n) { return ibcast(std::span{d.out}.first(n), 0, MPI_COMM_WORLD); },
      [](Data& d, int n) { MPI_Ibcast(d.out.data(), n, MPI_DOUBLE, 0, MPI_COMM_WORLD, &d.handle); });
  add(
      "allgather", 1, [](Data& d, int) { return iallgather(d.in, d.out, MPI_COMM_WORLD); },
      [](Data& d, int n) {
        MPI_Iallgather(d.in.data(), n, MPI_DOUBLE, d.out.data(), n, MPI_DOUBLE, MPI_COMM_WORLD, &d.handle);
      });
  add(
      "alltoall", static_cast<std::size_t>(world_size()),
      [](Data& d, int) { return ialltoall(d.in, d.out, MPI_COMM_WORLD); },
      [](Data& d, int n) {
        MPI_Ialltoall(d.in.data(), n, MPI_DOUBLE, d.out.data(), n, MPI_DOUBLE, MPI_COMM_WORLD, &d.handle);
      });
}

/// The last rank starts a bcast 10 ms late. It and the one rank that sends to it are excused.
Job with_late_receiver(std::size_t bytes) {
  const auto data = std::make_shared<Data>(0, bytes / sizeof(double));
  Data& d = *data;
  const auto oversleep = [late = world_rank() == world_size() - 1] {
    if (late) std::this_thread::sleep_for(std::chrono::milliseconds{10});
  };
  const auto ours = [&d] { ibcast(d.out, 0, MPI_COMM_WORLD).wait(); };
  const auto theirs = [&d](MPI_Request* r) {
    MPI_Ibcast(d.out.data(), static_cast<int>(d.out.size()), MPI_DOUBLE, 0, MPI_COMM_WORLD, r);
  };
  return {.contenders = {{"hnbc", [=] { oversleep(), ours(); }},
                         {"none_late", ours},
                         {"mpi", [=] { oversleep(), start_and_wait(theirs); }}},
          .prepare = [data](int call) { std::ranges::fill(data->out, world_rank() == 0 ? call : -1); },
          .check = [data](int call) { return std::ranges::count(data->out, call) == std::ssize(data->out); },
          .calls_per_round = 3,
          .excused_ranks = 2};
}

}  // namespace

void add_late_peer_races() {
  for (const std::size_t bytes : {8, 64 << 10, 1 << 20, 4 << 20, 16 << 20}) {
    if (world_size() > 2)
      add_race("late", std::to_string(bytes), [bytes] { return with_late_receiver(bytes); });
  }
  add_absences(0);
  add_absences(world_size() - 1);
}

}  // namespace hnbc::bench
