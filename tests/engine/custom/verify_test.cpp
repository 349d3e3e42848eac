// What the builder refuses and the verifier finds, with all ranks in one process.

#include <gtest/gtest.h>

#include <functional>

#include "calls.hpp"
#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

using Write = std::function<void(Builder&)>;

const Scenario eight_items{.input = {8}, .output = {8}};

testing::AssertionResult refused(Fault fault, std::string_view words, const Write& write,
                                 const Scenario& scenario = eight_items) {
  return fails(fault, words, [&] { verify({"s", write}, scenario); });
}

void leave_alone(std::span<Word> /*items*/, std::size_t /*first*/) {}

TEST(Verify, ARefusalNamesTheScheduleTheRankAndTheStep) {
  EXPECT_TRUE(refused(Fault::argument,
                      "schedule \"s\": rank 1, step 1 (send): there is no rank 2; they go from 0 to 1",
                      [](Builder& b) {
                        b.copy(b.input(), b.output());
                        b.send(b.input(), b.rank() + 1);
                      }));
  EXPECT_TRUE(refused(Fault::buffer, "rank 0, before step 0: slice(4, 5) reaches outside a region of 8 items",
                      [](Builder& b) { b.send(b.input().slice(4, 5), 1); }));
}

TEST(Verify, WrongRanksAreRefused) {
  EXPECT_TRUE(refused(Fault::argument, "no rank -1", [](Builder& b) { b.recv(b.output(), -1); }));
  EXPECT_TRUE(refused(Fault::argument, "rank 1 twice", [](Builder& b) { b.send(b.input(), Group{1, 1}); }));
  EXPECT_TRUE(refused(Fault::root, "no rank 2", [](Builder& b) { b.bcast(b.output(), 2); }));
  EXPECT_TRUE(refused(Fault::root, "rank 1, is not in the group",
                      [](Builder& b) { b.bcast(b.output(), 1, {Group{0}}); }));
  EXPECT_TRUE(refused(Fault::argument, "this rank is not in the group",
                      [](Builder& b) { b.bcast(b.output(), 0, {Group{}}); }));
  EXPECT_TRUE(refused(Fault::mismatch, "no earlier send", [](Builder& b) { b.recv(b.output(), b.rank()); }));
  EXPECT_TRUE(refused(Fault::mismatch, "step 0 (send): no recv takes",
                      [](Builder& b) { b.send(b.input(), b.rank()); }));
}

TEST(Verify, WrongRegionsAreRefused) {
  EXPECT_TRUE(refused(Fault::count, "input[0, 8) has 8 items, but output[0, 4) has 4",
                      [](Builder& b) { b.copy(b.input(), b.output().part(0, 2)); }));
  EXPECT_TRUE(refused(Fault::buffer, "output[0, 4) overlaps output[3, 7) in part", [](Builder& b) {
    b.op({b.input().slice(0, 4), b.output().slice(0, 4)}, b.output().slice(3, 4));
  }));
  EXPECT_TRUE(
      refused(Fault::buffer, "the send buffer is read-only", [](Builder& b) { b.recv(b.input(), 1); }));
  EXPECT_TRUE(refused(Fault::buffer, "the send buffer is read-only",
                      [](Builder& b) { b.update<Word>(b.input(), leave_alone); }));
  EXPECT_TRUE(refused(Fault::buffer, "rank 1, step 0 (bcast): it writes input",
                      [](Builder& b) { b.bcast(b.input(), 0); }));
  EXPECT_TRUE(
      refused(Fault::buffer, "it reads scratch[0, 8), not all of which has been written", [](Builder& b) {
        const Region room = b.scratch(8);
        b.copy(b.input().slice(0, 3), room.slice(0, 3));
        b.copy(b.input().slice(0, 4), room.slice(4, 4));
        b.copy(room, b.output());
      }));
  EXPECT_TRUE(refused(Fault::buffer, "rank 0, step 1 (copy): it reads scratch",
                      [](Builder& b) { b.copy(b.exscan(b.input(), b.scratch(8)), b.output()); }));
  EXPECT_TRUE(refused(Fault::buffer, "is Region{}", [](Builder& b) { b.allreduce(b.input(), {}); }));
  EXPECT_TRUE(refused(Fault::buffer, "rank 1, step 0 (copy): a region comes from another builder",
                      [kept = Region{}](Builder& b) mutable {
                        if (b.rank() == 0) kept = b.input();
                        b.copy(kept, b.output());
                      }));
  EXPECT_TRUE(
      refused(Fault::buffer, "reaches outside", [](Builder& b) { b.send(b.input().slice(1, SIZE_MAX), 1); }));
  EXPECT_TRUE(
      refused(Fault::argument, "no part 0 of 0", [](Builder& b) { b.send(b.input().part(0, 0), 1); }));
  EXPECT_TRUE(
      refused(Fault::count, "exceeds 2^48 bytes", [](Builder& b) { b.recv(b.scratch(SIZE_MAX / 4), 1); }));
}

TEST(Verify, WrongCallsAreRefused) {
  EXPECT_TRUE(refused(Fault::argument, "no operands", [](Builder& b) { b.op({}, b.output()); }));
  EXPECT_TRUE(refused(Fault::argument, "needs 1 or more", [](Builder& b) { b.await_round(0); }));
  EXPECT_TRUE(refused(Fault::count, "this rank's part must have 4",
                      [](Builder& b) { b.reduce_scatter(b.input(), b.output()); }));
  EXPECT_TRUE(refused(Fault::buffer, "in place it must be output[0, 4)",
                      [](Builder& b) { b.allgather(b.output().part(1, 2), b.output()); }));
  EXPECT_TRUE(refused(Fault::count, "does not make 2 equal parts",
                      [](Builder& b) { b.alltoall(b.input().slice(0, 7), b.output().slice(0, 7)); }));
  EXPECT_TRUE(refused(Fault::argument, "no allreduce algorithm \"ring\" for this op; there are direct, ",
                      [](Builder& b) { b.allreduce(b.input(), b.output(), {.algorithm = "ring"}); },
                      {.commutative = false}));
  EXPECT_TRUE(refused(Fault::argument, "step 0 (send): it was refused, but the function went on",
                      [](Builder& b) { EXPECT_THROW(b.send(b.input(), 9), Error); }));
  EXPECT_TRUE(refused(Fault::count, "step 65536 (send): it makes more than 65536 messages", [](Builder& b) {
    for (;;) b.send(b.input(), 1);
  }));
  EXPECT_TRUE(fails(Fault::argument, "1 to 64 printable", [] { Schedule{"two\nlines", [](Builder&) {}}; }));
  EXPECT_TRUE(fails(Fault::argument, "empty function", [] { Schedule{"s", nullptr}; }));
  EXPECT_TRUE(refused(Fault::argument, "at least one rank", [](Builder&) {}, {.ranks = 0}));
  EXPECT_TRUE(refused(Fault::count, "too short", [](Builder&) {},
                      {.input = {8}, .output = {7}, .computes = Computes::allreduce}));
}

TEST(Verify, AMessageNeedsTwoEndsOfOneLength) {
  EXPECT_TRUE(refused(Fault::mismatch, "rank 1, step 0 (recv) on output[0, 8): rank 0 has no step to match",
                      [](Builder& b) {
                        if (b.rank() == 1) b.recv(b.output(), 0);
                      }));
  EXPECT_TRUE(refused(Fault::mismatch,
                      "rank 0, step 0 (send) on input[0, 8): its message has another length at rank 1, step "
                      "0 (recv) on output[0, 4)",
                      [](Builder& b) {
                        if (b.rank() == 0) return b.send(b.input(), 1);
                        b.recv(b.output().part(0, 2), 0);
                      }));
  EXPECT_TRUE(
      refused(Fault::mismatch, "rank 0, step 0 (bcast)", [](Builder& b) { b.bcast(b.output(), b.rank()); }));
}

TEST(Verify, ADeadlockIsBlamedOnTwoSteps) {
  EXPECT_TRUE(refused(Fault::mismatch,
                      "rank 0, step 0 (recv) on output[0, 8): deadlock: it waits for rank 1, step 1 (send)",
                      [](Builder& b) { b.send(b.recv(b.output(), 1 - b.rank()), 1 - b.rank()); }));

  const auto swap = [](Builder& b) {
    b.send(b.output(), 1 - b.rank());
    const Region theirs = b.recv(b.scratch(8), 1 - b.rank());
    b.copy(theirs, b.output());
  };
  EXPECT_NO_THROW(verify({"s", swap}, eight_items));
  // Neither has room for the other's first items until its own later ones have left.
  EXPECT_TRUE(refused(Fault::mismatch, "deadlock", [](Builder& b) {
    b.send(b.output().slice(0, 6), 1 - b.rank());
    b.recv(b.output().slice(2, 6), 1 - b.rank());
  }));
  EXPECT_TRUE(refused(Fault::mismatch, "deadlock", [](Builder& b) {
    b.recv(b.output(), 1 - b.rank());
    b.next_round();
    b.await_round();
    b.send(b.input(), 1 - b.rank());
  }));
}

TEST(Verify, AResultIsHeldAgainstItsCollective) {
  Scenario scenario{.input = {8}, .output = {8}, .computes = Computes::allreduce};
  const auto theirs_first = [](Builder& b) {
    b.send(b.input(), 1 - b.rank());
    b.op({b.recv(b.scratch(8), 1 - b.rank()), b.input()}, b.output());
  };
  EXPECT_TRUE(refused(Fault::mismatch,
                      "rank 1, step 2 (op) on output[0, 8): its result is folded in another order",
                      theirs_first, scenario));
  EXPECT_TRUE(refused(
      Fault::mismatch, "rank 0: no step writes",
      [](Builder& b) { b.allreduce(b.input().slice(0, 7), b.output().slice(0, 7)); }, scenario));
  EXPECT_TRUE(refused(
      Fault::mismatch, "not made of the right ranks' items",
      [](Builder& b) { b.scan(b.input(), b.output()); }, scenario));
  EXPECT_TRUE(refused(
      Fault::mismatch, "not made of the right ranks' items",
      [](Builder& b) {
        for (const int half : {0, 1}) b.allreduce(b.input().part(half, 2), b.output().part(1 - half, 2));
      },
      scenario));
  EXPECT_TRUE(refused(
      Fault::mismatch, "step 1 (update)",
      [](Builder& b) { b.update<Word>(b.allreduce(b.input(), b.output()), leave_alone); }, scenario));
  scenario.commutative = false;
  EXPECT_TRUE(refused(Fault::mismatch, "rank 0, step 2 (op) on output[0, 8): its result is out of rank order",
                      theirs_first, scenario));
}

TEST(Verify, ItsCostDoesNotGrowWithTheItems) {
  constexpr std::size_t items = (std::size_t{1} << 40) + 5;
  const auto write = [](Builder& b) {
    b.allgather(b.reduce_scatter(b.input(), b.scratch(b.input().part(b.rank(), b.ranks()).size())),
                b.output());
  };
  EXPECT_NO_THROW(verify({"s", write}, {.ranks = 24,
                                        .input = {items},
                                        .output = {items},
                                        .nodes = {0, 1, 2},
                                        .computes = Computes::allreduce}));
  EXPECT_TRUE(
      refused(Fault::count, "verify it on fewer items",
              [](Builder& b) { b.copy(b.input().slice(0, items - 1), b.output().slice(1, items - 1)); },
              {.ranks = 16, .input = {items}, .output = {items}}));
}

/// Calls `visit` with scenarios of even, uneven and empty parts, apart and in place, on several layouts.
void for_each_scenario(Computes kind, const std::function<void(const Scenario&, Parts)>& visit) {
  for (const auto& [ranks, nodes] :
       {std::pair{1, std::vector{0}}, {2, {0}}, {5, {0, 0, 1, 1, 2}}, {6, {0, 1}}}) {
    for (const std::size_t items : {3 * ranks, 3 * ranks + 1, ranks - 1}) {
      const Parts parts = items % ranks == 0 ? Parts::equal : Parts::unequal;
      if (parts == Parts::unequal && needs_equal_parts(kind)) continue;
      for (const bool in_place : {false, true}) {
        SCOPED_TRACE(testing::Message{} << ranks << " ranks, " << items << " items, in place " << in_place);
        visit({.ranks = ranks,
               .input = {items},
               .output = {items},
               .in_place = in_place,
               .nodes = nodes,
               .computes = kind,
               .root = ranks / 2},
              parts);
      }
    }
  }
}

TEST(Verify, EveryAlgorithmComputesItsCollectiveWithinASchedule) {
  for (const Computes kind : all_collectives) {
    for_each_scenario(kind, [kind](Scenario scenario, Parts parts) {
      // Apart, a part belongs at the start of its buffer.
      const auto own_part = [](Builder& b, Region whole) { return whole.part(b.rank(), b.ranks()); };
      const bool moves_in = takes_a_part(kind) && !scenario.in_place;
      for (const std::string& name : algorithms_of(kind, parts, Order::any)) {
        const auto write = [&](Builder& b) {
          const Region from = moves_in ? b.scratch(b.input().size()) : b.input();
          const std::size_t share = own_part(b, from).size();
          if (moves_in) b.copy(b.input().slice(0, share), own_part(b, from));
          const bool moves_out =
              gives_a_part(kind) &&
              (!scenario.in_place || (kind == Computes::scatter && b.rank() != scenario.root));
          const Region into = moves_out ? b.scratch(from.size()) : b.output();
          call_on_vectors(b, kind, from, into, scenario.root, {.algorithm = name});
          if (moves_out) b.copy(own_part(b, into), b.output().slice(0, share));
        };
        EXPECT_NO_THROW(verify({name, write}, scenario)) << "collective " << static_cast<int>(kind);
      }
    });
  }
}

TEST(Verify, AnyReduceScatterAndAnyAllgatherMakeAnAllreduce) {
  for_each_scenario(Computes::allreduce, [](const Scenario& scenario, Parts parts) {
    const std::vector<std::string> seconds = algorithms_of(Computes::allgather, parts, Order::any);
    for (const std::string& first : algorithms_of(Computes::reduce_scatter, parts, Order::any)) {
      for (const std::string& second : seconds) {
        const auto write = [&](Builder& b) {
          const Region mine = b.output().part(b.rank(), b.ranks());
          b.allgather(b.reduce_scatter(b.input(), mine, {.algorithm = first}), b.output(),
                      {.algorithm = second});
        };
        EXPECT_NO_THROW(verify({first, write}, scenario)) << second;
      }
    }
  });
}

TEST(Verify, GroupsOfNodesMakeAHierarchy) {
  const auto write = [](Builder& b) {
    Group leaders;
    Group mates;
    for (const Group& node : b.nodes()) {
      leaders.push_back(node.front());
      if (std::ranges::count(node, b.rank()) != 0) mates = node;
    }
    b.reduce(b.input(), b.output(), mates.front(), {mates});
    if (b.rank() == mates.front()) b.allreduce(b.output(), b.output(), {leaders});
    b.bcast(b.output(), mates.front(), {mates});
  };
  Scenario scenario{
      .ranks = 11, .input = {99}, .output = {99}, .nodes = {7, 3, 3, 5}, .computes = Computes::allreduce};
  EXPECT_NO_THROW(verify({"s", write}, scenario));
  scenario.commutative = false;
  EXPECT_TRUE(refused(Fault::mismatch, "out of rank order", write, scenario));
}

}  // namespace
}  // namespace hnbc::test
