#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <stdexcept>
#include <vector>

#include "requests/scheduled_request.hpp"

namespace hnbc::detail {
namespace {

bool is_aligned(const void* block) { return reinterpret_cast<std::uintptr_t>(block) % cache_line == 0; }

/// Writes its number into a log when it is destroyed.
struct Retained {
  Retained(std::vector<int>& into, int own) : log{into}, number{own} {}
  Retained(const Retained&) = delete;
  ~Retained() { log.push_back(number); }

  std::vector<int>& log;
  int number;
};

TEST(Pool, BlocksOfAnySizeAreAlignedAndApart) {
  Pool pool;
  std::vector<std::span<std::byte>> blocks;
  for (const std::size_t bytes : {1, 63, 64, 65, 128, 129, 1000, 16'385, 1 << 20, (1 << 20) + 1}) {
    for (int copy = 0; copy < (bytes < 2000 ? 300 : 2); ++copy) {
      blocks.emplace_back(pool.allocate(bytes), bytes);
      ASSERT_TRUE(is_aligned(blocks.back().data()));
      std::ranges::fill(blocks.back(), static_cast<std::byte>(blocks.size()));
    }
  }
  std::size_t number = 0;
  for (const std::span<std::byte> block : blocks) {
    ASSERT_EQ(std::ranges::count(block, static_cast<std::byte>(++number)), std::ssize(block));
    pool.free(block.data(), block.size());
  }
}

TEST(Pool, AFreedBlockServesTheNextRequestOfItsClass) {
  Pool pool;
  for (const std::size_t bytes : {128, 4 << 20}) {
    std::byte* block = pool.allocate(bytes);
    pool.free(block, bytes);
    EXPECT_EQ(pool.allocate(bytes - 10), block);
  }
}

TEST(Pool, ALargeBlockInUseSurvivesRequestsOfOtherSizes) {
  constexpr std::size_t large = 2 << 20;
  Pool pool;
  const std::span kept{pool.allocate(large), large};
  std::ranges::fill(kept, std::byte{1});
  for (const std::size_t bytes : {2 * large, large, 4 * large, large}) {
    std::byte* block = pool.allocate(bytes);
    std::memset(block, 2, bytes);
    pool.free(block, bytes);
  }
  EXPECT_EQ(std::ranges::count(kept, std::byte{1}), large);
}

TEST(Pool, AnImpossibleSizeThrowsAndLeavesItUsable) {
  Pool pool;
  EXPECT_THROW((void)pool.allocate(std::size_t{1} << 62), std::bad_alloc);
  EXPECT_TRUE(is_aligned(pool.allocate(1)));
}

TEST(Holdings, ReleaseEachObjectOnceNewestFirstHoweverTheyMove) {
  Pool pool;
  std::vector<int> released;
  {
    Holdings first{pool};
    first.make<Retained>(released, 1);
    EXPECT_TRUE(is_aligned(first.allocate(100)));
    Holdings second{std::move(first)};
    second.make<Retained>(released, 2);
    Holdings third{pool};
    third = std::move(second);
    EXPECT_TRUE(released.empty());
  }
  EXPECT_EQ(released, (std::vector{2, 1}));
}

TEST(Holdings, AnObjectWhoseConstructorThrewIsNotDestroyed) {
  struct Unmakeable : Retained {
    explicit Unmakeable(std::vector<int>& into) : Retained{into, 2} { throw std::runtime_error{"no"}; }
  };
  Pool pool;
  std::vector<int> released;
  {
    Holdings holdings{pool};
    holdings.make<Retained>(released, 1);
    EXPECT_THROW(holdings.make<Unmakeable>(released), std::runtime_error);
  }
  EXPECT_EQ(released, (std::vector{2, 1}));
}

TEST(NameTable, FindsExactlyWhatItHoldsWhileItGrows) {
  std::deque<Named> items;
  NameTable<Named> table;
  for (std::uint64_t number = 0; number < 1000; ++number) {
    for (const std::uint64_t serial : {number, std::uint64_t{1} << 63 | number << 32}) {
      for (const std::uint32_t context : {0U, -1U})
        table.insert(items.emplace_back(Name{ContextId{context}, Serial{serial}}));
    }
  }
  EXPECT_EQ(table.find({ContextId{1}, Serial{5}}), nullptr);
  for (std::size_t at = 0; at < items.size(); at += 3) table.erase(items[at]);
  for (std::size_t at = 0; at < items.size(); ++at)
    ASSERT_EQ(table.find(items[at].name), at % 3 == 0 ? nullptr : &items[at]);

  for (std::size_t at = 0; at < items.size(); ++at) {
    if (at % 3 != 0) table.erase(items[at]);
  }
  EXPECT_TRUE(table.empty());
}

class RequestSlot : public testing::Test {
 protected:
  /// A program of `tasks` tasks that each have an inlet and an outlet.
  ProgramPtr program_of(std::size_t tasks, std::size_t scratch_bytes) {
    ProgramPtr program = make_program(pool);
    program->tasks = std::span{bound}.first(tasks);
    for (BoundTask& task : program->tasks) task.inlets = std::span<const InletId>{one_inlet};
    program->inlet_count = program->outlet_count = tasks;
    program->scratch_bytes = scratch_bytes;
    return program;
  }

  /// Fills the next free block of each size with bytes that no fresh member has. It gives their addresses.
  std::vector<void*> poison() {
    std::vector<void*> blocks;
    for (std::size_t bytes = cache_line; bytes <= 4096; bytes *= 2) {
      blocks.push_back(std::memset(pool.allocate(bytes), 0xdb, bytes));
      pool.free(blocks.back(), bytes);
    }
    return blocks;
  }

  static void expect_fresh(ScheduledRequest& request) {
    EXPECT_FALSE(request.complete() || request.error || request.is_linked() || request.lingering);
    EXPECT_TRUE(request.completion.call == nullptr && request.completion.argument == nullptr);
    EXPECT_EQ(request.unfinished, request.tasks().size());
    EXPECT_TRUE(request.ranks_told == 0 && !request.was_told_by(Rank{1}));
    for (std::uint32_t at = 0; at < request.tasks().size(); ++at) {
      const TaskState& task = request.state(TaskId{at});
      EXPECT_TRUE(task.request == &request && task.cursor == 0 && task.empty_inlets == 1);
      EXPECT_FALSE(task.done || task.must_grant || task.is_linked());
      const InletState& inlet = request.state(InletId{at});
      EXPECT_TRUE(inlet.current == nullptr && inlet.backlog.empty() && inlet.asker == nullptr);
      EXPECT_TRUE(inlet.arrived == 0 && inlet.granted == 0);
      EXPECT_TRUE(request.state(OutletId{at}).granted == 0 && !request.state(OutletId{at}).asked);
    }
  }

  Pool pool;
  const CommunicatorPtr communicator{new CommunicatorState{ContextId{7}, Rank{0}}};
  std::array<BoundTask, 5> bound{};
  const std::array<InletId, 1> one_inlet{};
};

TEST_F(RequestSlot, StartsFreshAfterPoisonAndReleasesWhatItRetainsOnce) {
  Queue<ScheduledRequest> queue;
  for (int use = 0; use < 24; ++use) {
    SCOPED_TRACE(use);
    std::vector<int> released;
    ProgramPtr program = program_of(use % 6, use % 4 == 0 ? 5000 : 0);
    program->holdings.make<Retained>(released, 1);
    // A persistent request's starts hold nothing of their own.
    const bool holds_op = use % 3 != 0;
    Holdings holdings{pool};
    Retained* op = holds_op ? &holdings.make<Retained>(released, 2) : nullptr;

    const std::vector<void*> poisoned = poison();
    const auto serial = static_cast<Serial>(use);
    ScheduledRequest& request =
        ScheduledRequest::create(*communicator, serial, *program, {10, 20, op}, std::move(holdings));
    EXPECT_EQ(std::ranges::count(poisoned, &request), 1);
    expect_fresh(request);
    EXPECT_TRUE(request.name == (Name{ContextId{7}, serial}) && request.op_state == op);
    EXPECT_TRUE(request.base(Base::input) == 10 && request.base(Base::output) == 20);
    EXPECT_EQ(request.base(Base::scratch) != 0, program->scratch_bytes != 0);
    EXPECT_EQ(communicator->use_count(), 2);

    program.reset();
    request.error.emplace(Fault::op, "left in the slot");
    request.note_told_by(Rank{1});
    request.mark_complete();
    queue.push_back(request);
    EXPECT_TRUE(released.empty());
    ScheduledRequest::destroy(request);
    EXPECT_EQ(released, (holds_op ? std::vector{2, 1} : std::vector{1}));
    EXPECT_TRUE(queue.empty());
    EXPECT_EQ(communicator->use_count(), 1);
  }
}

TEST_F(RequestSlot, RetainsNothingIfThereIsNoMemoryForIt) {
  std::vector<int> released;
  const ProgramPtr program = program_of(1, std::size_t{1} << 62);
  {
    Holdings holdings{pool};
    holdings.make<Retained>(released, 1);
    EXPECT_THROW((void)ScheduledRequest::create(*communicator, {}, *program, {}, std::move(holdings)),
                 std::bad_alloc);
  }
  EXPECT_EQ(released, std::vector{1});
  EXPECT_TRUE(communicator->use_count() == 1 && program->references == 1);
}

}  // namespace
}  // namespace hnbc::detail
