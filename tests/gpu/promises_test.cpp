// Progress, memory and failure with buffers on a device.

#include <list>

#include "fixture.hpp"

namespace hnbc::test {
namespace {

using GpuLoading = JobTest;

/// It needs a process of its own.
TEST_F(GpuLoading, CudaMayComeAfterTheEngineAndGetsNoContextFromIt) {
  if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr) GTEST_SKIP() << "CUDA is loaded already";
  const Engine engine = GpuConfig{"ipc"}.engine();
  EXPECT_TRUE(Sum{100}.run());
  // Other libraries may come and go first.
  void* const other = dlopen("libBrokenLocale.so.1", RTLD_NOW);
  EXPECT_TRUE(Sum{100}.run());
  dlclose(other);
#if !defined(__SANITIZE_ADDRESS__)  // there, sanitize/mpi_leaks.cpp keeps all libraries loaded
  EXPECT_EQ(dlopen("libBrokenLocale.so.1", RTLD_NOW | RTLD_NOLOAD), nullptr);
#endif
  EXPECT_EQ(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), nullptr);

  std::ignore = cuda_library();
  EXPECT_TRUE(Sum{100}.run());
  int count = 0;
  EXPECT_EQ(CU(cuDeviceGetCount).attempt(&count), CUDA_ERROR_NOT_INITIALIZED);
  count = gpu_count();
  EXPECT_TRUE(Sum{100'000}.run());
  for (CUdevice device = 0; device < count; ++device) {
    unsigned flags = 0;
    int active = 1;
    CU(cuDevicePrimaryCtxGetState)(device, &flags, &active);
    EXPECT_EQ(active, 0);
  }
  EXPECT_TRUE(GpuSum{100'000}.run());
}

TEST_F(GpuLoading, TheProgramMayResetItsDeviceWhileAnEngineIsOpen) {
  const Engine engine = GpuConfig{"kernels"}.engine();
  for (int again = 0; again < 2; ++again) {
    EXPECT_TRUE(GpuSum{1000}.run());
    const CUdevice device = OnGpu{}.device;
    CU(cuDevicePrimaryCtxReset)(device);
  }
}

TEST_P(Gpu, StartingAndTestingNeverWaitForTheDevice) {
  NEEDS_STAND_IN();
  const Engine engine = GetParam().engine();
  const GpuSum sum{long_count};
  for (int warm_up = 0; warm_up < 2; ++warm_up) EXPECT_TRUE(sum.run());
  const long waits = STAND_IN(count)("waits") + STAND_IN(count)("pageable copies");
  STAND_IN(stall)(true);
  Request request = sum.start();
  for (int polls = 0; polls < 200; ++polls) EXPECT_FALSE(request.test());
  STAND_IN(stall)(false);
  request.wait();
  EXPECT_EQ(STAND_IN(count)("waits") + STAND_IN(count)("pageable copies"), waits);
  EXPECT_TRUE(sum.right());
}

TEST_P(Gpu, CollectivesThatARankHasYetToStartKeepNoOtherFromItsPinnedMemory) {
  const long allocations = STAND_IN(count) != nullptr ? STAND_IN(count)("cuMemHostAlloc") : 0;
  const Engine engine = GetParam().engine();
  const Comm other = Comm::dup();
  ibarrier(other).wait();
  std::list<GpuSum> sums;
  for (Word salt = 0; salt < 50; ++salt) sums.emplace_back(long_count / 4, salt);
  std::vector<Request> requests;
  const auto start_all = [&] {
    for (const GpuSum& sum : sums) requests.push_back(sum.start({}, other));
  };
  if (rank != last_rank) start_all();
  EXPECT_TRUE(GpuSum(long_count).run());
  if (rank == last_rank) start_all();
  while (!requests.empty()) requests.back().wait(), requests.pop_back();
  for (const GpuSum& sum : sums) EXPECT_TRUE(sum.right());
  if (STAND_IN(count) != nullptr) {
    EXPECT_EQ(STAND_IN(count)("cuMemHostAlloc"), allocations + 1);
  }
}

TEST_P(Gpu, AReceiverThatLagsIsServedFromDeviceMemoryLater) {
  if (ranks < 3 || GetParam().use == "ipc") GTEST_SKIP() << "no receiver can be left behind";
  const Engine engine = GpuConfig{GetParam().use, GetParam().nodes, "direct"}.engine();
  ibarrier(MPI_COMM_WORLD).wait();
  const Words words = input_of(0, long_count);
  const GpuMemory memory{rank == 0 ? words : Words(long_count)};
  Request request;
  if (rank != last_rank) request = ibcast(memory.as<Word>(), 0, MPI_COMM_WORLD);
  if (rank == 1) request.wait();
  meet([&] { std::ignore = request.test(); });
  if (rank == last_rank) request = ibcast(memory.as<Word>(), 0, MPI_COMM_WORLD);
  request.wait();
  EXPECT_TRUE(same_words(memory.read<Word>(), words));
}

TEST_P(Gpu, RanksThatDisagreeOnASizeFailWithNothingInFlight) {
  const Engine engine = GetParam().engine();
  for (int again = 0; again < 2; ++again) {
    const GpuSum sum{long_count + (rank == 0 ? 1 : 0)};
    EXPECT_TRUE(fails(Fault::mismatch, "disagree on the size", [&] { sum.start().wait(); }));
    EXPECT_TRUE(STAND_IN(count) == nullptr || STAND_IN(count)("in flight") == 0);
  }
  EXPECT_TRUE(GpuSum{long_count}.run());
}

using GpuCheck = JobTest;

TEST_F(GpuCheck, AChangeToASendBufferOnTheDeviceIsFound) {
  const Variable check{"HNBC_CHECK", "1"};
  const Engine engine = GpuConfig{"copies"}.engine();
  const GpuSum sum{2000};
  EXPECT_TRUE(sum.run());
  Request request = sum.start();
  sum.send.write(Words(2000).data());
  EXPECT_TRUE(fails(Fault::buffer, "changed the send buffer", [&] { request.wait(); }));
}

/// Fails one call of rank 0's. It answers whether the collective came that far.
bool survives_a_failure(const GpuSum& sum, const char* function, long successes) {
  const bool is_victim = rank_in(MPI_COMM_WORLD) == 0;
  sum.receive.write(Words(sum.expected().size()).data());
  const long failures = STAND_IN(count)("failures");
  if (is_victim) STAND_IN(fail)(function, successes, 1);
  Request request = sum.start();
  const std::optional<Error> error = error_of([&] { request.wait(); });
  STAND_IN(fail)("", 0, 0);
  EXPECT_EQ(STAND_IN(count)("in flight"), 0) << function << successes;
  if (error) {
    EXPECT_EQ(error->fault(), Fault::system);
    EXPECT_TRUE(
        mentions(error->what(), "failed: the stand-in was told to fail (CUDA_ERROR_ECC_UNCORRECTABLE)"));
    EXPECT_TRUE(mentions(error->what(), function));
  } else {
    EXPECT_TRUE(sum.right()) << function << successes;
  }
  return !on_all_ranks(STAND_IN(count)("failures") == failures);
}

TEST_P(Gpu, AnyCallThatFailsFailsItsRequestInCudasWordsWithNothingInFlight) {
  NEEDS_STAND_IN();
  const GpuSum sum{long_count / 4};
  const long objects = STAND_IN(count)("objects");
  // Those of the first collective in a context. The pool's events are all alike.
  for (const char* function : {"cuMemHostAlloc", "cuCtxGet", "cuStreamCreate", "cuModule", "cuEventCreate"}) {
    if (GetParam().use != "kernels" || GetParam().nodes != shared_memory) break;
    const Engine engine = GetParam().engine();
    EXPECT_TRUE(survives_a_failure(sum, function, 0));
    EXPECT_TRUE(sum.run());
  }
  {
    const Engine engine = GetParam().engine();
    EXPECT_TRUE(sum.run());
    int failures = 0;
    for (long successes = 0; survives_a_failure(sum, "cu", successes); successes += 1 + successes / 16)
      ++failures;
    EXPECT_GT(failures, 4);
    EXPECT_TRUE(sum.run());
  }
  EXPECT_EQ(STAND_IN(count)("objects"), objects);
}

}  // namespace
}  // namespace hnbc::test
