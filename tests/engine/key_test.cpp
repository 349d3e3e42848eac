// Collectives that ranks start in different orders.

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

using Keys = EngineTest;
INSTANTIATE_TEST_SUITE_P(, Keys, testing::ValuesIn(small_configs()), testing::PrintToStringParamName());

TEST_P(Keys, RanksMayShuffleKeyedCallsAmongEachOtherAndTheRest) {
  constexpr std::array<std::uint32_t, 6> keys{0, 1, 2, 1U << 30, 1U << 31, UINT32_MAX};
  constexpr std::size_t unkeyed = keys.size();
  constexpr std::size_t uses = 4;
  const Comm comm = Comm::dup();
  std::mt19937 random(rank);
  for (Word round = 0; round < 3; ++round) {
    std::vector<std::size_t> order((keys.size() + 1) * uses);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    std::array<Word, keys.size() + 1> used{};
    std::deque<Sum> sums;
    std::vector<Request> requests;
    for (const std::size_t turn : order) {
      const std::size_t series = turn / uses;
      const Word use = used[series]++;
      // Equal lengths, so that only the data tells a wrong match.
      Sum& sum = sums.emplace_back(round == 1 ? long_count / 4 : 5, 100 * round + 10 * series + use, comm);
      requests.push_back(sum.start({.key = series == unkeyed ? Key{} : keys[series]}));
      if (random() % 3 == 0) engine.poll();
    }
    wait_all(requests);
    for (Sum& sum : sums) EXPECT_TRUE(sum.right());
  }
}

TEST_P(Keys, ARootMayRunAheadOnOneKeyAcrossTheWrapOfItsCount) {
  std::vector<int> values(150);
  std::vector<Request> requests;
  with_late_rank(last_rank, [&] {
    if (rank == 0) std::iota(values.begin(), values.end(), 1);
    for (int& value : values) requests.push_back(ibcast(value, 0, MPI_COMM_WORLD, {.key = 9}));
  });
  wait_all(requests);
  for (int use = 0; use < std::ssize(values); ++use) ASSERT_EQ(values[use], use + 1);
}

TEST_P(Keys, KeyedPersistentRequestsMayBeMadeInAnyOrderAndAgain) {
  const Comm comm = Comm::dup();
  for (Word salt = 0; salt < 4; salt += 2) {
    std::array sums{Sum{40, salt, comm}, Sum{40, salt + 1, comm}};
    std::array<PersistentRequest, 2> requests;
    for (const int which : {rank % 2, 1 - rank % 2}) {
      requests[which] =
          allreduce_init(sums[which].send(), sums[which].receive(), std::plus{}, comm, {.key = which});
      requests[which].start();
    }
    wait_all(requests);
    EXPECT_TRUE(sums[0].right() && sums[1].right());
  }
}

TEST_P(Keys, OneOutOfRangeIsRefused) {
  for (const Key key : {Key{-1}, Key{std::int64_t{1} << 32}, Key{UINT64_MAX}}) {
    EXPECT_TRUE(fails(Fault::argument, "options.key", [&] { (void)ibarrier(MPI_COMM_WORLD, {.key = key}); }));
    EXPECT_TRUE(
        fails(Fault::argument, "options.key", [&] { (void)barrier_init(MPI_COMM_WORLD, {.key = key}); }));
  }
}

TEST_P(Keys, AShortCollectiveOvertakesALongOne) {
  if (ranks == 1) GTEST_SKIP() << "needs a peer";
  Sum long_one{200 * long_count};
  Request behind = long_one.start();
  Future<int> short_one = iallreduce(1, std::plus{}, MPI_COMM_WORLD);
  // In step, so that no rank's absence gives the long one time.
  while (!on_all_ranks(detail::Waiter::ended(short_one))) engine.poll();
  EXPECT_FALSE(detail::Waiter::ended(behind));
  EXPECT_EQ(short_one.get(), ranks);
  behind.wait();
  EXPECT_TRUE(long_one.right());
}

}  // namespace
}  // namespace hnbc::test
