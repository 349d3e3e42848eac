// What HNBC_TIMEOUT, HNBC_TRACE and HNBC_CHECK cost: the same sums on an engine without them and on one with
// each.

#include <cstdlib>
#include <filesystem>
#include <list>
#include <memory>
#include <vector>

#include "harness.hpp"
#include "hnbc/hnbc.hpp"

namespace hnbc::bench {
namespace {

struct Diagnosed {
  std::vector<double> in;
  std::vector<double> out;
  std::list<Engine> engines;
};

Job diagnosed_sums(std::size_t bytes, int calls) {
  const std::vector<double> zeros(bytes / sizeof(double));
  const auto data = std::make_shared<Diagnosed>(Diagnosed{zeros, zeros, {}});
  Job job = sum_job({data, &data->in}, data->out);
  const auto add = [&](const char* name, const Engine& engine) {
    const auto sum = [&sums = *data, &engine] {
      iallreduce(sums.in, sums.out, std::plus{}, MPI_COMM_WORLD, {.engine = &engine}).wait();
    };
    job.contenders.push_back({name, repeated(calls, sum)});
  };
  const auto add_with = [&](const char* name, const char* variable, const char* value) {
    setenv(variable, value, 1);
    add(name, data->engines.emplace_back(MPI_COMM_WORLD));
    unsetenv(variable);
  };
  add("hnbc", data->engines.emplace_back(MPI_COMM_WORLD));
  add_with("timeout", "HNBC_TIMEOUT", "600");
  // The events are written after the timing, to a file that is gone by then.
  constexpr const char* file = "hnbc_bench_trace.json";
  add_with("trace", "HNBC_TRACE", file);
  std::filesystem::remove(file);
  add_with("check", "HNBC_CHECK", "1");
  return job;
}

}  // namespace

void add_diagnosis_races() {
  for (const std::size_t bytes : {8, 64 << 10, 1 << 20, 16 << 20}) {
    const int calls = bytes == 8 ? 100 : 1;
    add_race(
        "diagnosis", std::to_string(bytes), [=] { return diagnosed_sums(bytes, calls); }, calls);
  }
}

}  // namespace hnbc::bench
