// Derived datatypes, users' ops, new communicators, changing sizes, and absent and late peers.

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
  Data(const Data&) = delete;
  Data& operator=(const Data&) = delete;
  ~Data() {
    if (type != MPI_DATATYPE_NULL) MPI_Type_free(&type);
    if (op != MPI_OP_NULL) MPI_Op_free(&op);
  }

  std::vector<double> in;
  std::vector<double> out;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_OP_NULL;
  Request request;
  MPI_Request handle = MPI_REQUEST_NULL;
};

Job strided_bcast(std::size_t bytes) {
  const std::size_t count = bytes / sizeof(double);
  const auto data = std::make_shared<Data>(0, 2 * count);
  Data& d = *data;
  MPI_Type_vector(static_cast<int>(count), 1, 2, MPI_DOUBLE, &d.type);
  MPI_Type_commit(&d.type);
  return {
      .contenders = {{"hnbc", [&d] { ibcast(buffer(d.out.data(), 1, d.type), 0, MPI_COMM_WORLD).wait(); }},
                     {"mpi",
                      [&d] {
                        start_and_wait([&d](MPI_Request* r) {
                          MPI_Ibcast(d.out.data(), 1, d.type, 0, MPI_COMM_WORLD, r);
                        });
                      }}},
      .prepare = [data](int call) { std::ranges::fill(data->out, world_rank() == 0 ? call : -1); },
      .check =
          [data](int call) {
            return std::ranges::count(data->out, call) * (world_rank() == 0 ? 1 : 2) == std::ssize(data->out);
          },
      .calls_per_round = calls_for(bytes)};
}

void add_doubles(void* in, void* in_out, int* count, MPI_Datatype* /*type*/) {  // NOLINT: MPI's signature
  const auto* left = static_cast<const double*>(in);
  auto* right = static_cast<double*>(in_out);
  std::transform(left, left + *count, right, right, std::plus{});
}

/// The same MPI_Op for both libraries, and the same sum as a callable.
Job user_sum(std::size_t bytes) {
  const auto data = std::make_shared<Data>(bytes / sizeof(double), bytes / sizeof(double));
  Data& d = *data;
  MPI_Op_create(add_doubles, 1, &d.op);
  Job job = sum_job({data, &d.in}, d.out);
  job.contenders = {{"hnbc", [&d] { iallreduce(d.in, d.out, borrowed(d.op), MPI_COMM_WORLD).wait(); }},
                    {"mpi",
                     [&d] {
                       start_and_wait([&d](MPI_Request* r) {
                         MPI_Iallreduce(d.in.data(), d.out.data(), static_cast<int>(d.in.size()), MPI_DOUBLE,
                                        d.op, MPI_COMM_WORLD, r);
                       });
                     }},
                    {"callable", [&d] {
                       iallreduce(
                           d.in, d.out, [](double a, double b) { return a + b; }, MPI_COMM_WORLD)
                           .wait();
                     }}};
  return job;
}

/// Runs `sum(comm, count)` with hnbc and with MPI.
template <class Frame>
Job framed_sum(std::size_t count, Frame frame) {
  const auto data = std::make_shared<Data>(count, count);
  Data& d = *data;
  Job job = sum_job({data, &d.in}, d.out);
  const auto ours = [&d](MPI_Comm comm, std::size_t n) {
    iallreduce(std::span{d.in}.first(n), std::span{d.out}.first(n), std::plus{}, comm).wait();
  };
  const auto theirs = [&d](MPI_Comm comm, std::size_t n) {
    start_and_wait([&](MPI_Request* r) {
      MPI_Iallreduce(d.in.data(), d.out.data(), static_cast<int>(n), MPI_DOUBLE, MPI_SUM, comm, r);
    });
  };
  job.contenders = {{"hnbc", [=] { frame(ours); }}, {"mpi", [=] { frame(theirs); }}};
  return job;
}

Job on_new_communicator() {
  return framed_sum(1, [](auto sum) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    sum(comm, 1);
    MPI_Comm_free(&comm);
  });
}

/// Each call has another shape than the one before.
constexpr int changing_sizes = 40;
Job with_changing_sizes() {
  return framed_sum(changing_sizes, [](auto sum) {
    for (std::size_t count = 1; count <= changing_sizes; ++count) sum(MPI_COMM_WORLD, count);
  });
}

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

void add_situation_races() {
  for (const std::size_t bytes : {64 << 10, 1 << 20, 16 << 20}) {
    add_race("strided_bcast", std::to_string(bytes), [bytes] { return strided_bcast(bytes); });
  }
  for (const std::size_t bytes : {8, 1 << 10, 8 << 10, 64 << 10, 1 << 20, 16 << 20}) {
    add_race("user_op", std::to_string(bytes), [bytes] { return user_sum(bytes); });
  }
  add_race("new_communicator", "8", on_new_communicator);
  add_race("changing_sizes", "8_to_320", with_changing_sizes, changing_sizes);
  for (const std::size_t bytes : {8, 64 << 10, 1 << 20, 4 << 20, 16 << 20}) {
    if (world_size() > 2)
      add_race("late", std::to_string(bytes), [bytes] { return with_late_receiver(bytes); });
  }
  add_absences(0);
  add_absences(world_size() - 1);
}

}  // namespace hnbc::bench
