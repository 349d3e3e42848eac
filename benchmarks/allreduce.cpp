// Sums of doubles, through each of hnbc's interfaces and the MPI library's.

#include <memory>
#include <vector>

#include "harness.hpp"
#include "hnbc/hnbc.hpp"

namespace hnbc::bench {
namespace {

struct Vectors {
  explicit Vectors(std::size_t count) : in(count), out(count) {}
  std::vector<double> in;
  std::vector<double> out;
  std::vector<Request> requests;
  std::vector<MPI_Request> handles;
  PersistentRequest persistent;
};

Job one_sum(std::size_t bytes) {
  const auto data = std::make_shared<Vectors>(bytes / sizeof(double));
  std::vector<double>& in = data->in;
  std::vector<double>& out = data->out;
  const auto count = static_cast<int>(in.size());
  PersistentRequest& persistent = data->persistent = allreduce_init(in, out, std::plus{}, MPI_COMM_WORLD);

  Job job = sum_job({data, &data->in}, data->out);
  job.contenders = {
      {"hnbc", [&] { iallreduce(in, out, std::plus{}, MPI_COMM_WORLD).wait(); }},
      {"mpi",
       [&, count] {
         start_and_wait([&](MPI_Request* request) {
           MPI_Iallreduce(in.data(), out.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, request);
         });
       }},
      {"mpi_blocking",
       [&, count] { MPI_Allreduce(in.data(), out.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }},
      {"to_mpi",
       [&] {
         start_and_wait([&](MPI_Request* request) {
           *request = iallreduce(in, out, std::plus{}, MPI_COMM_WORLD).to_mpi();
         });
       }},
      {"test_loop",
       [&] {
         for (Request request = iallreduce(in, out, std::plus{}, MPI_COMM_WORLD); !request.test();) {
         }
       }},
      {"persistent", [&] { persistent.start(), persistent.wait(); }},
  };
  return job;
}

/// Starts `count` sums of one double each, then waits for them all.
Job many_sums(std::size_t count, bool beside_mpi) {
  const auto data = std::make_shared<Vectors>(count);
  Vectors& v = *data;
  v.requests.reserve(count);
  v.handles.resize(count);

  Job job = sum_job({data, &data->in}, data->out);
  job.calls_per_round = std::clamp(static_cast<int>(100'000 / count), 2, 100);
  job.contenders.push_back({"hnbc", [&v] {
                              v.requests.clear();
                              for (std::size_t i = 0; i < v.in.size(); ++i) {
                                v.requests.push_back(
                                    iallreduce(v.in[i], v.out[i], std::plus{}, MPI_COMM_WORLD));
                              }
                              wait_all(v.requests);
                            }});
  if (!beside_mpi) return job;
  job.contenders.push_back(
      {"mpi", [&v] {
         for (std::size_t i = 0; i < v.in.size(); ++i) {
           MPI_Iallreduce(&v.in[i], &v.out[i], 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &v.handles[i]);
         }
         MPI_Waitall(static_cast<int>(v.handles.size()), v.handles.data(), MPI_STATUSES_IGNORE);
       }});
  return job;
}

}  // namespace

void add_allreduce_races() {
  for (const std::size_t bytes :
       {8, 24, 200, 1 << 10, 3'000, 8 << 10, 24'000, 64 << 10, 300'000, 1 << 20, 5'000'000, 16 << 20}) {
    add_race("sum", std::to_string(bytes), [bytes] { return one_sum(bytes); });
  }
  add_race(
      "in_flight", "32", [] { return many_sums(32, true); }, 32);
  // The MPI libraries take time quadratic in these.
  for (const int count : {100, 1'000, 10'000, 100'000}) {
    add_race(
        "pending", std::to_string(count),
        [count] { return many_sums(static_cast<std::size_t>(count), false); }, count);
  }
}

}  // namespace hnbc::bench
