// Buffers that the ranks of a node read from each other.

#include <sys/wait.h>
#include <unistd.h>

#include <map>
#include <random>
#include <stdexcept>

#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

using MappedWords = std::vector<Word, allocator<Word>>;

/// Enough to come from the shared heap, whatever part of it a test uses.
constexpr std::size_t roomy = 16 << 10;

MappedWords mapped_copy(const Words& words) {
  MappedWords copy;
  copy.reserve(roomy + words.size());
  copy.assign(words.begin(), words.end());
  return copy;
}

class Allocator : public EngineTest {
 protected:
  /// The first long message from a rank makes the others map its heap.
  Allocator() {
    const MappedWords out = mapped_copy(Words(ranks * GetParam().chunk_bytes));
    Words in(out.size());
    ialltoall(out, in, MPI_COMM_WORLD).wait();
    meet();
  }
};
INSTANTIATE_TEST_SUITE_P(, Allocator, testing::ValuesIn(configs()), testing::PrintToStringParamName());

TEST_P(Allocator, ResultsAreRightInAnyMixtureOfMemoryAndBuffersAreFreeOnceARequestHasEnded) {
  std::mt19937 shared(7);
  std::mt19937 own(rank);
  for (Word salt = 0; salt < (GetParam().chunk_bytes == Config::least_chunk ? 60U : 6U); ++salt) {
    const std::size_t block = 1 + shared() % (long_count / ranks);
    const std::size_t count = block * ranks;
    Words ordinary = input_of(rank, count, salt);
    MappedWords mapped = mapped_copy(ordinary);
    MappedWords output = mapped_copy(Words(count));
    const std::span<Word> input = own() % 4 == 0 ? std::span{ordinary} : std::span{mapped};
    const int root = static_cast<int>(shared() % ranks);
    Words expected = folded(ranks, count, salt, compose);
    std::span<Word> result = output;
    Request request;
    switch (salt % 6) {
      case 0:
        request = iallreduce(input, output, compose, MPI_COMM_WORLD);
        break;
      case 1:
        request = iallreduce(in_place, result = input, compose, MPI_COMM_WORLD);
        break;
      case 2:
        expected = input_of(root, count, salt);
        request = ibcast(result = input, root, MPI_COMM_WORLD);
        break;
      case 3:
        expected = folded(rank + 1, count, salt, compose);
        request = iscan(input, output, compose, MPI_COMM_WORLD);
        break;
      default:
        for (int from = 0; from < ranks; ++from)
          std::copy_n(&input_of(from, count, salt)[rank * block], block, &expected[from * block]);
        request = salt % 2 == 0 ? ialltoall(input, output, MPI_COMM_WORLD)
                                : ialltoall(in_place, result = input, MPI_COMM_WORLD);
    }
    if (own() % 3 == 0) usleep(own() % 300);
    request.wait();
    const Words got{result.begin(), result.end()};
    std::ranges::fill(mapped, 0);
    std::ranges::fill(output, 0);
    ASSERT_TRUE(same_words(got, expected)) << "salt " << salt;
  }
}

TEST_P(Allocator, APeerReadsTheBufferItselfAndNotACopy) {
  if (ranks != 2 || GetParam().nodes != shared_memory) GTEST_SKIP() << "needs one pair that shares memory";
  const std::size_t block = GetParam().chunk_bytes / 2;
  MappedWords words = mapped_copy(Words(2 * block));
  Words mine(block);
  Request request;
  if (rank == 0) request = iscatter(words, mine, 0, MPI_COMM_WORLD);
  settle();
  EXPECT_TRUE(rank != 0 || !request.test());
  // No program may do this. It shows that nothing had been copied.
  words[block] = rank == 0 ? 7 : 0;
  meet();
  if (rank != 0) request = iscatter(words, mine, 0, MPI_COMM_WORLD);
  request.wait();
  EXPECT_EQ(mine.front(), 7 * rank);
}

TEST_P(Allocator, ASenderEndsThoughItsReceiverHasFinishedAloneAndIsGone) {
  if (ranks != 2 || GetParam().nodes != shared_memory) GTEST_SKIP() << "needs one pair that shares memory";
  for (int polls = 0; polls < 4; ++polls) {
    const MappedWords words = mapped_copy(input_of(0, 2 * long_count));
    Words mine(long_count);
    Request request = iscatter(words, mine, 0, MPI_COMM_WORLD);
    meet();
    // Where single copy is refused, the receiver cannot finish alone.
    if (rank == 1) (void)request.wait_for(std::chrono::milliseconds{20 * polls});
    meet();
    request.wait();
    meet();
    EXPECT_TRUE(std::equal(mine.begin(), mine.end(), &words[rank * long_count]));
  }
}

TEST_P(Allocator, ARequestThatFailsTakesItsBufferBackFromRanksThatAreGoneOrHaveNotStarted) {
  if (ranks == 1) GTEST_SKIP() << "needs a peer";
  for (const int late : {-1, 0, last_rank}) {
    const Comm comm = Comm::dup();
    ibarrier(comm).wait();
    MappedWords input = mapped_copy(input_of(rank, long_count));
    MappedWords output = mapped_copy(Words(long_count));
    const auto op = [](Word /*left*/, Word /*right*/) -> Word { throw std::runtime_error{"planted"}; };
    Request request;
    if (rank != late) request = iallreduce(input, output, op, comm);
    settle();
    if (rank == late) request = iallreduce(input, output, op, comm);
    EXPECT_TRUE(fails(Fault::op, "planted", [&] { request.wait(); }));
    meet();
  }
}

using Heap = JobTest;

TEST_F(Heap, BlocksNeverOverlapAndTheirAddressesAreReused) {
  std::mt19937 random(3);
  allocator<char> heap;
  std::map<char*, std::size_t> blocks;
  char* lowest = nullptr;
  char* highest = nullptr;
  for (int step = 0; step < 2000; ++step) {
    if (blocks.size() == 20) {
      const auto block = std::next(blocks.begin(), static_cast<int>(random() % blocks.size()));
      ASSERT_EQ(block->first[block->second - 1], static_cast<char>(block->second));
      heap.deallocate(block->first, block->second);
      blocks.erase(block);
    }
    const std::size_t bytes = (64 << 10) + random() % (1 << 20);
    char* const block = heap.allocate(bytes);
    const auto at = blocks.emplace(block, bytes).first;
    ASSERT_TRUE(at == blocks.begin() || std::prev(at)->first + std::prev(at)->second <= block);
    ASSERT_TRUE(std::next(at) == blocks.end() || block + bytes <= std::next(at)->first);
    block[bytes - 1] = static_cast<char>(bytes);
    lowest = lowest == nullptr ? block : std::min(lowest, block);
    highest = std::max(highest, block);
  }
  EXPECT_LT(highest - lowest, 40 << 20);
  for (const auto& [block, bytes] : blocks) heap.deallocate(block, bytes);
  EXPECT_EQ(MappedWords(3, 1), MappedWords(3, 1));
  EXPECT_THROW((void)allocator<double>{}.allocate(SIZE_MAX / 4), std::bad_array_new_length);
}

TEST_F(Heap, AForkedChildHasACopyOfItsOwn) {
  MappedWords words(roomy, 1);
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const pid_t child = fork();
  char signal = 0;
  if (child == 0) {
    const bool unchanged = read(ends[0], &signal, 1) == 1 && words[0] == 1 && words.back() == 1;
    words[1] = 3;
    words = MappedWords(2 * roomy, 4);
    _exit(unchanged ? 0 : 1);
  }
  words[0] = 2;
  ASSERT_EQ(write(ends[1], &signal, 1), 1);
  int status = -1;
  waitpid(child, &status, 0);
  for (const int end : ends) close(end);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(words[0] == 2 && words[1] == 1 && words.back() == 1);
}

}  // namespace
}  // namespace hnbc::test
