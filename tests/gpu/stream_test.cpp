// Collectives in the order of a stream.

#include <atomic>

#include "fixture.hpp"

namespace hnbc::test {
namespace {

/// A word that a stream can be made to wait for.
class Turnstile {
 public:
  void bar(const GpuStream& stream) {
    const OnGpu on;
    CU(cuStreamWaitValue32)
    (stream, reinterpret_cast<CUdeviceptr>(word_.address()), ++turns_, CU_STREAM_WAIT_VALUE_GEQ);
  }
  /// Pairs with the stream's wait.
  void open() { std::atomic_ref{word_.as<std::uint32_t>()[0]}.store(turns_, std::memory_order_release); }

 private:
  GpuMemory word_{Words{0}, MemoryKind::pinned};
  std::uint32_t turns_ = 0;
};

TEST_P(Gpu, AStreamsEarlierWorkIsTheInputAndItsLaterWorkSeesTheResult) {
  const Engine engine = GetParam().engine(ProgressBy::thread);
  const std::size_t bytes = long_count * sizeof(Word);
  const GpuStream stream;
  Turnstile turnstile;
  for (const MemoryKind kind : {MemoryKind::device, MemoryKind::pinned}) {
    const GpuSum sum{long_count, 0, kind};
    const GpuSum outside{long_count, 0, MemoryKind::pinned};
    // The first one in a context may wait for the device.
    sum.start({.stream = CUstream{stream}}).wait();
    PersistentRequest request = allreduce_init(sum.send.as<const Word>(), sum.receive.as<Word>(), std::plus{},
                                               MPI_COMM_WORLD, {.stream = CUstream{stream}});
    for (Word salt = 1; salt < 4; ++salt) {
      outside.send.write(input_of(rank, long_count, salt).data());
      turnstile.bar(stream);
      stream.copy(sum.send.address(), outside.send.address(), bytes);
      request.start();
      stream.copy(outside.receive.address(), sum.receive.address(), bytes);
      // The input may be overwritten at once, too.
      stream.copy(sum.send.address(), sum.receive.address(), bytes);
      for (int polls = 0; polls < 20; ++polls) EXPECT_FALSE(request.test());
      turnstile.open();
      stream.synchronize();
      EXPECT_TRUE(same_words(outside.receive.read<Word>(), folded(ranks, long_count, salt)));
      request.wait();
    }
  }
}

TEST_P(Gpu, CollectivesFollowEachOtherOnAStreamAndPassThoseOnAnother) {
  const Engine engine = GetParam().engine(ProgressBy::thread);
  const GpuStream slow;
  const GpuSum first{long_count, 1};
  const GpuSum second{long_count, 2};
  Turnstile turnstile;
  EXPECT_TRUE(second.run());
  second.receive.write(Words(long_count).data());

  turnstile.bar(slow);
  std::vector<Request> requests;
  for (int doubling = 0; doubling < 3; ++doubling) {
    requests.push_back(
        iallreduce(in_place, first.send.as<Word>(), std::plus{}, MPI_COMM_WORLD, {.stream = CUstream{slow}}));
    requests.push_back(ibarrier(MPI_COMM_WORLD, {.stream = CUstream{slow}}));
  }
  {
    const OnGpu on;
    requests.push_back(second.start({.stream = nullptr}));
    CU(cuStreamSynchronize)(nullptr);
  }
  turnstile.open();
  slow.synchronize();
  EXPECT_TRUE(second.right());
  Words expected = first.expected();
  for (Word& word : expected) word *= ranks * ranks;
  EXPECT_TRUE(same_words(first.send.read<Word>(), expected));
  wait_all(requests);
}

using GpuStreams = JobTest;

TEST_F(GpuStreams, AStreamIsRefusedWhereNothingWouldLetItGo) {
  const Engine engine = GpuConfig{"copies"}.engine();
  const GpuStream stream;
  const GpuSum sum{10};
  EXPECT_TRUE(
      fails(Fault::argument, "ProgressBy::thread", [&] { sum.start({.stream = CUstream{stream}}).wait(); }));
  stream.synchronize();
  EXPECT_TRUE(sum.run());
}

TEST_F(GpuStreams, AStreamThatIsBeingCapturedIsRefused) {
  const Engine engine = GpuConfig{"copies"}.engine(ProgressBy::thread);
  const GpuStream stream;
  const GpuSum sum{10};
  const OnGpu on;
  CU(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  EXPECT_TRUE(
      fails(Fault::argument, "being captured", [&] { sum.start({.stream = CUstream{stream}}).wait(); }));
  CUgraph graph = nullptr;
  CU(cuStreamEndCapture)(stream, &graph);
  CU(cuGraphDestroy).attempt(graph);
  EXPECT_TRUE(sum.run());
}

TEST_F(GpuStreams, AFailedCollectiveLetsItsStreamGo) {
  const Engine engine = GpuConfig{"copies"}.engine(ProgressBy::thread);
  const GpuStream stream;
  const GpuSum sum{rank == 0 ? 10U : 11U};
  Request request = sum.start({.stream = CUstream{stream}});
  stream.synchronize();
  EXPECT_TRUE(fails(Fault::mismatch, "disagree on the size", [&] { request.wait(); }));
}

}  // namespace
}  // namespace hnbc::test
