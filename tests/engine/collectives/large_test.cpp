// More than 4 GiB in one buffer, on two ranks.

#include <sys/mman.h>

#include <array>
#include <climits>
#include <cstring>
#include <system_error>

#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

/// Zeros that take no memory until they are written.
class Zeros {
 public:
  explicit Zeros(std::size_t count) : count_{count} {
    memory_ =
        mmap(nullptr, count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory_ == MAP_FAILED) throw std::system_error{errno, std::generic_category(), "mmap"};
    madvise(memory_, count, MADV_HUGEPAGE);
  }
  Zeros(const Zeros&) = delete;
  Zeros& operator=(const Zeros&) = delete;
  ~Zeros() { munmap(memory_, count_); }

  [[nodiscard]] std::span<std::uint8_t> bytes() const {
    return {static_cast<std::uint8_t*>(memory_), count_};
  }

 private:
  std::size_t count_;
  void* memory_;
};

/// Bytes whose period is a prime, so that no offset that has wrapped at a power of two goes unseen.
class Pattern {
 public:
  explicit Pattern(const std::function<std::size_t(std::size_t)>& byte_at) {
    for (std::size_t at = 0; at < period; ++at) tile_[at] = static_cast<std::uint8_t>(byte_at(at));
  }

  void fill(std::span<std::uint8_t> bytes) const {
    for (std::size_t at = 0; at < bytes.size(); at += period)
      std::memcpy(&bytes[at], tile_.data(), std::min(period, bytes.size() - at));
  }

  [[nodiscard]] testing::AssertionResult fills(std::span<const std::uint8_t> bytes) const {
    for (std::size_t at = 0; at < bytes.size(); at += period) {
      if (std::memcmp(&bytes[at], tile_.data(), std::min(period, bytes.size() - at)) != 0)
        return testing::AssertionFailure() << "wrong soon after byte " << at;
    }
    return testing::AssertionSuccess();
  }

 private:
  static constexpr std::size_t period = 16381;

  std::array<std::uint8_t, period> tile_{};
};

std::size_t byte_of(int rank, std::size_t at) { return (at * 2654435761U >> 13) + 101 * rank; }

Pattern pattern_of(int rank) {
  return Pattern{[rank](std::size_t at) { return byte_of(rank, at); }};
}

void add_bytes(void* left, void* right, int* count, MPI_Datatype* /*type*/) {
  ASSERT_GT(*count, 0);
  auto* sums = static_cast<std::uint8_t*>(right);
  const auto* terms = static_cast<const std::uint8_t*>(left);
  std::transform(terms, terms + *count, sums, sums, std::plus{});
}

using Large = JobTest;

TEST_F(Large, OffsetsAndLengthsPassTwoToThe32) {
  ASSERT_EQ(ranks, 2);
  const Engine engine = make_engine();
  // Each count fits an int, but their sum does not, and the second block ends past 4 GiB.
  const std::array<int, 2> counts{INT_MAX, INT_MAX - 2};
  const std::array<std::int64_t, 2> offsets{0, std::int64_t{INT_MAX} + 4099};
  const Zeros memory(offsets[1] + counts[1] + 1);
  const std::span<std::uint8_t> all = memory.bytes().first(memory.bytes().size() - 1);
  const auto block = [&](int owner) { return all.subspan(offsets[owner], counts[owner]); };

  pattern_of(rank).fill(block(rank));
  iallgatherv(in_place, blocks(all, counts, offsets), MPI_COMM_WORLD).wait();
  for (const int owner : {0, 1}) EXPECT_TRUE(pattern_of(owner).fills(block(owner))) << "allgatherv";
  EXPECT_EQ(std::count(all.begin() + counts[0], all.begin() + offsets[1], 0), 4099);

  pattern_of(rank).fill(all);
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(add_bytes, 1, &op);
  iscan(in_place, all, borrowed(op), MPI_COMM_WORLD).wait();
  MPI_Op_free(&op);
  const Pattern sums{[](std::size_t at) { return byte_of(0, at) + byte_of(1, at); }};
  EXPECT_TRUE((rank == 0 ? pattern_of(0) : sums).fills(all)) << "scan";

  ibcast(all, 1, MPI_COMM_WORLD).wait();
  EXPECT_TRUE(sums.fills(all)) << "bcast";
  EXPECT_EQ(memory.bytes().back(), 0);
}

}  // namespace
}  // namespace hnbc::test
