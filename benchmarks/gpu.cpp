// Sums of floats in device memory, against copying them to the host for MPI_Allreduce and back.

#include <algorithm>
#include <memory>
#include <string>

#include "gpu/cuda.hpp"
#include "harness.hpp"
#include "hnbc/hnbc.hpp"

namespace hnbc::bench {
namespace {

using test::GpuMemory;
using test::MemoryKind;

struct DeviceVectors {
  explicit DeviceVectors(std::size_t bytes)
      : in{bytes}, out{bytes}, pageable{bytes, MemoryKind::pageable}, pinned{bytes, MemoryKind::pinned} {}

  /// As a program without hnbc does it.
  void sum_through(const GpuMemory& memory) const {
    const std::span<float> host = memory.as<float>();
    const auto move = [&](const GpuMemory& to, const GpuMemory& from) {
      copy(reinterpret_cast<CUdeviceptr>(to.address()), reinterpret_cast<CUdeviceptr>(from.address()),
           host.size_bytes(), stream);
      synchronize(stream);
    };
    move(memory, in);
    MPI_Allreduce(MPI_IN_PLACE, host.data(), static_cast<int>(host.size()), MPI_FLOAT, MPI_SUM,
                  MPI_COMM_WORLD);
    move(out, memory);
  }

  test::OnGpu context;
  test::GpuStream stream;
  GpuMemory in;
  GpuMemory out;
  GpuMemory pageable;
  GpuMemory pinned;
  // Looked up ahead of the timing.
  detail::CudaFunction<decltype(cuMemcpyAsync)> copy = CU(cuMemcpyAsync);
  detail::CudaFunction<decltype(cuStreamSynchronize)> synchronize = CU(cuStreamSynchronize);
};

Job device_sum(std::size_t bytes) {
  const auto data = std::make_shared<const DeviceVectors>(bytes);
  const DeviceVectors& v = *data;
  Job job;
  job.prepare = [data, rank = world_rank()](int call) {
    std::ranges::fill(data->pinned.as<float>(), static_cast<float>(call + rank));
    data->in.write(data->pinned.address());
  };
  job.check = [&v, p = world_size()](int call) {
    const int sum = p * call + p * (p - 1) / 2;
    return std::ranges::all_of(v.out.read<float>(),
                               [&](float item) { return item == static_cast<float>(sum); });
  };
  job.calls_per_round = calls_for(bytes);
  job.contenders = {
      {"hnbc",
       [&v] { iallreduce(v.in.as<const float>(), v.out.as<float>(), std::plus{}, MPI_COMM_WORLD).wait(); }},
      {"pageable", [&v] { v.sum_through(v.pageable); }},
      {"pinned", [&v] { v.sum_through(v.pinned); }},
  };
  return job;
}

}  // namespace

void add_gpu_races() {
  for (const std::size_t bytes : {8, 1 << 10, 64 << 10, 1 << 20, 4 << 20, 16 << 20, 64 << 20})
    add_race("device_sum", std::to_string(bytes), [bytes] { return device_sum(bytes); });
}

}  // namespace hnbc::bench
