#include "schedules/plan_cache.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <new>
#include <optional>
#include <set>

#include "fixtures.hpp"

namespace {

/// If set, how many more allocations succeed.
std::optional<std::size_t> allocations_left;

}  // namespace

// Every form that one of the deletes below can free is replaced, or ASan would see a mismatch.
// Inlined, they would make GCC warn of one.
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  if (allocations_left == 0U) return nullptr;
  if (allocations_left) --*allocations_left;
  return std::malloc(size == 0 ? 1 : size);
}
[[gnu::noinline]] void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc{};
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace hnbc::detail {
namespace {

Problem ring_of(std::uint32_t ranks) {
  return {&named(Collective::allreduce, "ring"), Rank{0}, ranks, Rank{0}, false, Fusion::on};
}

/// Null if the lookup needs more than `allocations`.
PlanPtr get_within(std::size_t allocations, PlanCache& cache, const Problem& problem) {
  PlanPtr plan;
  allocations_left = allocations;
  try {
    plan = cache.get(problem);
  } catch (const std::bad_alloc&) {
    plan = nullptr;
  }
  allocations_left.reset();
  return plan;
}

TEST(PlanCache, AHitReturnsTheSamePlanAndAllocatesNothing) {
  PlanCache cache;
  const PlanPtr three = cache.get(ring_of(3));
  const PlanPtr four = cache.get(ring_of(4));
  EXPECT_EQ(get_within(0, cache, ring_of(4)), four);
  EXPECT_EQ(get_within(0, cache, ring_of(3)), three);
  EXPECT_EQ(three->split, (Pieces{3, 3}));
}

TEST(PlanCache, EveryFieldOfAProblemTellsPlansApart) {
  std::vector<Problem> problems(10, ring_of(3));
  problems[1].algorithm = &named(Collective::allreduce, "direct");
  problems[2].self = Rank{1};
  problems[3].ranks = 4;
  problems[4].root = Rank{1};
  problems[5].in_place = true;
  problems[6].fusion = Fusion::off;
  problems[7] = problems[1];
  problems[7].first_group = 1;
  problems[8].neighbourhood = std::make_shared<Neighbourhood>();
  problems[9].neighbourhood = std::make_shared<Neighbourhood>();

  PlanCache cache;
  std::set<PlanPtr> plans;
  for (const Problem& problem : problems) plans.insert(cache.get(problem));
  EXPECT_EQ(plans.size(), problems.size());
}

TEST(PlanCache, DropsTheLeastRecentlyUsed) {
  PlanCache cache{2};
  const PlanPtr two = cache.get(ring_of(2));
  const PlanPtr three = cache.get(ring_of(3));
  cache.get(ring_of(2));
  cache.get(ring_of(4));

  EXPECT_EQ(cache.size(), 2);
  EXPECT_EQ(three->use_count(), 1);
  EXPECT_EQ(cache.get(ring_of(2)), two);
  EXPECT_NE(cache.get(ring_of(3)), three);
}

TEST(PlanCache, WithNoCapacityStillCompiles) {
  PlanCache cache{0};
  EXPECT_EQ(cache.get(ring_of(5))->split, (Pieces{5, 5}));
  EXPECT_EQ(cache.size(), 0);
}

TEST(PlanCache, IsIntactWhereverAMissRunsOutOfMemory) {
  PlanCache cache{2};
  const PlanPtr two = cache.get(ring_of(2));
  const PlanPtr three = cache.get(ring_of(3));

  std::size_t allocations = 0;
  for (; !get_within(allocations, cache, ring_of(4)); ++allocations) {
    ASSERT_EQ(cache.size(), 2);
    ASSERT_EQ(get_within(0, cache, ring_of(2)), two);
    ASSERT_EQ(get_within(0, cache, ring_of(3)), three);
  }
  EXPECT_GT(allocations, 0);
  EXPECT_EQ(two->use_count(), 1);
}

}  // namespace
}  // namespace hnbc::detail
