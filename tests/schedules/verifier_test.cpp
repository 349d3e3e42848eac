#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "fixtures.hpp"
#include "rejects.hpp"
#include "schedules/algorithms/direct_folds.hpp"
#include "schedules/algorithms/ring.hpp"

namespace hnbc::detail {
namespace {

/// An allreduce of one block, in rank order.
Contract whole(std::uint32_t ranks) {
  return contract_of(named(Collective::allreduce, "direct"), {.ranks = ranks});
}

Contract whole_in_place(std::uint32_t ranks) {
  return contract_of(named(Collective::allreduce, "direct"), {.ranks = ranks, .in_place = true});
}

/// An allreduce of a block per rank, in rank order, for plans that say nothing of the split.
Contract shares(std::uint32_t ranks) {
  Contract contract = contract_of(named(Collective::allreduce, "direct_shares"), {.ranks = ranks});
  for (Buffers& buffers : contract.buffers) buffers.split = uncut;
  return contract;
}

std::vector<Plan> direct_plans(std::uint32_t ranks, Fusion fusion, Region input = in()) {
  return plans_by(ranks, fusion,
                  [&](Builder& b, const Group& group) { direct_allreduce(b, group, input, out()); });
}

/// Plans in which every rank receives all inputs, and then does what `finish(builder, self, inputs)` says.
std::vector<Plan> exchange_then(std::uint32_t ranks, auto finish) {
  return plans_by(ranks, Fusion::on, [&](Builder& b, const Group& group) {
    b.send(in(), group);
    std::vector<Region> inputs;
    for (std::uint32_t member = 0; member < ranks; ++member) {
      inputs.push_back(member == group.self() ? in() : b.recv(b.scratch_like(in()), group[member]));
    }
    finish(b, group.self(), inputs);
  });
}

std::vector<Plan> one_rank(auto write) { return {lower(schedule_by(write), Fusion::off)}; }

void remove_edges(Plan& plan, TaskId from, TaskId to) {
  std::erase_if(plan.tasks[index(to)].edges, [&](const Edge& edge) { return edge.before == from; });
  std::erase(plan.tasks[index(from)].successors, to);
}

TEST(Verifier, RejectsAMissingEdgeBeforeAWrite) {
  auto plans = direct_plans(2, Fusion::on, out());
  ASSERT_NO_THROW(verify(plans, whole_in_place(2)));
  remove_edges(plans[1], TaskId{0}, TaskId{1});
  EXPECT_TRUE(
      rejects(plans, whole_in_place(2), Fault::race, "rank 1, task 1: it races with task 0 for output[0,1)"));
}

TEST(Verifier, RejectsAMissingEdgeBeforeARead) {
  auto plans = direct_plans(2, Fusion::off);
  remove_edges(plans[0], TaskId{1}, TaskId{2});
  EXPECT_TRUE(rejects(plans, whole(2), Fault::race, "rank 0, task 2: it races with task 1 for scratch0"));
}

TEST(Verifier, RejectsAMissingEdgeBetweenWrites) {
  auto plans = one_rank([](Builder& b) {
    b.copy(in(), out());
    b.copy(in(), out());
  });
  remove_edges(plans[0], TaskId{0}, TaskId{1});
  EXPECT_TRUE(rejects(plans, whole(1), Fault::race, "rank 0, task 1: it races with task 0"));
}

TEST(Verifier, RejectsAnEdgeThatCoversTooFewBlocks) {
  auto plans = plans_by(2, Fusion::off, [](Builder& b, const Group& group) {
    direct_allreduce(b, group, in(0, 2), out(0, 2));
  });
  ASSERT_NO_THROW(verify(plans, shares(2)));
  plans[0].tasks[2].edges[0].shared.count = 1;
  EXPECT_TRUE(
      rejects(plans, shares(2), Fault::race, "rank 0, task 2: it races with task 1 for scratch0[1,2)"));
}

TEST(Verifier, AcceptsAnOrderThatIsOnlyTransitive) {
  auto plans = one_rank([](Builder& b) {
    const Region aside = b.copy(out(), b.scratch_like(out()));
    b.copy(b.copy(aside, b.scratch_like(out())), out());
  });
  ASSERT_EQ(plans[0].tasks[2].edges.size(), 2);
  remove_edges(plans[0], TaskId{0}, TaskId{2});
  EXPECT_NO_THROW(verify(plans, whole_in_place(1)));
}

TEST(Verifier, AcceptsAWaitForAWholeTaskInPlaceOfAnEdge) {
  auto plans = direct_plans(2, Fusion::off);
  plans[0].tasks[2].edges.clear();
  plans[0].tasks[2].after = {TaskId{1}};
  EXPECT_NO_THROW(verify(plans, whole(2)));
}

TEST(Verifier, RejectsAWaitForATaskThatNeedsTheWaiterToMove) {
  const auto plans = plans_by(2, Fusion::on, [](Builder& b, const Group& group) {
    b.send(in(), group);
    b.await_all();
    b.recv(out(), group[group.ahead(1)]);
  });
  EXPECT_TRUE(rejects(plans, whole(2), Fault::deadlock, "rank 0, task 0: deadlock: at cell 1"));
}

TEST(Verifier, RejectsAStoreThatOverlapsASourceInPart) {
  Contract contract = whole(1);
  contract.buffers[0].output.pieces.resize(3);
  EXPECT_TRUE(rejects(one_rank([](Builder& b) { b.copy(out(0, 2), out(1, 2)); }), contract, Fault::race,
                      "rank 0, task 0: its store output[1,3) overlaps its source output[0,2)"));
}

TEST(Verifier, RejectsAWrongOrderUnlessTheOpCommutes) {
  const auto plans = plans_by(
      3, Fusion::on, [](Builder& b, const Group& group) { ring_allreduce(b, group, in(0, 3), out(0, 3)); });
  Contract contract = shares(3);
  EXPECT_TRUE(
      rejects(plans, contract, Fault::wrong_order, "rank 0, task 2: output[0,1) is out of rank order"));
  contract.folding = Folding::in_any_order;
  EXPECT_NO_THROW(verify(plans, contract));
}

TEST(Verifier, RejectsAnotherAssociationOnOneRank) {
  const auto plans = exchange_then(3, [](Builder& b, std::uint32_t self, const std::vector<Region>& x) {
    self == 2 ? b.op({x[0], b.op({x[1], x[2]}, out())}, out()) : b.op(x, out());
  });
  EXPECT_TRUE(rejects(plans, whole(3), Fault::different_bits,
                      "rank 2, task 2: output[0,1) is folded as another tree"));
}

TEST(Verifier, RejectsSwappedOperandsOnOneRankEvenIfTheOpCommutes) {
  const auto plans = exchange_then(2, [](Builder& b, std::uint32_t self, const std::vector<Region>& x) {
    b.op({x[self], x[1 - self]}, out());
  });
  Contract contract = whole(2);
  contract.folding = Folding::in_any_order;
  EXPECT_TRUE(rejects(plans, contract, Fault::different_bits, "rank 1, task 1"));
}

TEST(Verifier, RejectsMissingAndRepeatedInputs) {
  const auto folding = [](const std::vector<int>& members) {
    return exchange_then(3, [&](Builder& b, std::uint32_t /*self*/, const std::vector<Region>& x) {
      std::vector<Region> operands(members.size());
      std::transform(members.begin(), members.end(), operands.begin(), [&](int member) { return x[member]; });
      b.op(operands, out());
    });
  };
  EXPECT_TRUE(
      rejects(folding({0, 1}), whole(3), Fault::wrong_inputs, "rank 0, task 2: output[0,1) folds fewer"));
  EXPECT_TRUE(rejects(folding({0, 1, 2, 2}), whole(3), Fault::wrong_inputs,
                      "rank 0, task 2: output[0,1) folds more"));
  EXPECT_TRUE(rejects(folding({0, 0, 2}), whole(3), Fault::wrong_inputs,
                      "rank 0, task 2: output[0,1) has piece 0 of rank 0 in place of piece 0 of rank 1"));
}

TEST(Verifier, RejectsTheWrongBlock) {
  Contract contract = whole(1);
  contract.buffers[0].input.pieces.resize(2);
  contract.buffers[0].data = in(0, 2);
  EXPECT_TRUE(rejects(one_rank([](Builder& b) { b.copy(in(1), out()); }), contract, Fault::wrong_inputs,
                      "rank 0, task 0: output[0,1) has piece 1 of rank 0 in place of piece 0"));
}

TEST(Verifier, RejectsRanksThatEachWaitForTheOther) {
  for (const Fusion fusion : {Fusion::off, Fusion::on}) {
    const auto plans = plans_by(2, fusion, [](Builder& b, const Group& group) {
      const Rank other = group[group.ahead(1)];
      b.send(b.op({b.recv(b.scratch_like(in()), other), in()}, out()), other);
    });
    EXPECT_TRUE(rejects(plans, whole(2), Fault::deadlock, "rank 0, task 0: deadlock"));
  }
}

TEST(Verifier, GrantsEachMessageOneFragmentOfBuffer) {
  const auto plans = plans_by(2, Fusion::on, [](Builder& b, const Group& group) {
    b.send(out(), group);
    b.recv(out(), group[group.ahead(1)]);
  });
  EXPECT_NO_THROW(evaluate(plans, whole_in_place(2).buffers, {.cells_per_piece = 5}));
}

// The first message can be folded only after the second, which begins only when the first is past a block.
TEST(Verifier, RejectsADeadlockThatOnlyStreamingShows) {
  const auto plans = plans_by(2, Fusion::on, [](Builder& b, const Group& group) {
    if (group.self() == 0) {
      b.send(b.copy(in(0, 2), out(0, 2)), Rank{1});
      b.send(b.copy(in(0, 2), out(1, 2)), Rank{1});
    } else {
      const Region first = b.recv(b.scratch_like(out(0, 2)), Rank{0});
      b.op({first, b.recv(b.scratch_like(out(0, 2)), Rank{0})}, out(0, 2));
    }
  });
  Contract contract = whole(2);
  const SideShape three{Spacing::regular, std::vector<Length>(3)};
  contract.buffers.assign(2, {three, three, in(0, 2), out()});
  EXPECT_TRUE(rejects(plans, contract, Fault::deadlock, "rank 0, task 0: deadlock: at cell 1"));
  EXPECT_NO_THROW(evaluate(plans, contract.buffers, {.slots = 3}));
}

TEST(Verifier, RejectsAWriteToTheInput) {
  EXPECT_TRUE(rejects(one_rank([](Builder& b) {
                        b.copy(b.op({in(), in()}, in()), out());
                      }),
                      whole(1), Fault::forbidden_write, "rank 0, task 0: it writes input[0,1)"));
}

TEST(Verifier, RejectsAReadOfUnwrittenMemory) {
  EXPECT_TRUE(rejects(one_rank([](Builder& b) { b.copy(b.scratch_like(in()), out()); }), whole(1),
                      Fault::unwritten_read, "rank 0, task 0: it reads scratch0[0,1)"));
  EXPECT_TRUE(rejects(one_rank([](Builder& b) {
                        b.op({in(), out()}, out());
                      }),
                      whole(1), Fault::unwritten_read, "rank 0, task 0: it reads output[0,1)"));
}

TEST(Verifier, RejectsAnOutputThatNobodyWrites) {
  EXPECT_TRUE(rejects({Plan()}, whole(1), Fault::unwritten_output, "rank 0: no task writes output[0,1)"));
}

TEST(Verifier, RejectsAMessageWithOneEnd) {
  const auto only_rank_1 = [](auto write) {
    return std::vector{Plan(), lower(schedule_by(write), Fusion::on)};
  };
  for (const Rank other : {Rank{0}, Rank{1}, Rank{2}}) {
    EXPECT_TRUE(rejects(only_rank_1([&](Builder& b) { b.send(in(), other); }), whole(2),
                        Fault::unmatched_message, "rank 1, task 0: message 0 to rank"));
    EXPECT_TRUE(rejects(only_rank_1([&](Builder& b) { b.recv(out(), other); }), whole(2),
                        Fault::unmatched_message, "rank 1, task 0: message 0 from rank"));
  }
}

TEST(Verifier, RejectsLengthsThatMayDiffer) {
  for (const Region into : {out(0, 2), out(1)}) {
    const auto plans = plans_by(2, Fusion::on, [&](Builder& b, const Group& group) {
      group.self() == 0 ? b.send(in(0), Rank{1}) : void(b.recv(into, Rank{0}));
    });
    EXPECT_TRUE(rejects(plans, shares(2), Fault::unequal_lengths, "rank 0, task 0: message 0 to rank 1"));
  }
  const auto plans =
      plans_by(2, Fusion::on, [](Builder& b, const Group& /*group*/) { b.copy(in(0), out(1)); });
  EXPECT_TRUE(rejects(plans, shares(2), Fault::unequal_lengths, "rank 0, task 0: output[1,2) may differ"));
}

TEST(Verifier, RejectsRanksThatSplitDifferently) {
  auto plans = direct_plans(2, Fusion::on);
  plans[1].split = {1, 2};
  EXPECT_TRUE(rejects(plans, whole(2), Fault::unequal_lengths, "rank 1: it cuts the vector"));
}

TEST(Verifier, RejectsARegionOutsideItsBuffer) {
  EXPECT_TRUE(rejects(one_rank([](Builder& b) { b.copy(in(0, 2), out(0, 2)); }), whole(1),
                      Fault::outside_buffer, "rank 0, task 0: input[0,2) lies outside"));
  auto plans = plans_by(2, Fusion::off, [](Builder& b, const Group& group) {
    b.recv(b.scratch_like(in(0, 2)), group[group.ahead(1)]);
  });
  plans[0].scratch[0].count = 1;
  EXPECT_TRUE(rejects(plans, shares(2), Fault::outside_buffer, "rank 0, task 0: scratch0[0,2) lies outside"));
}

TEST(Verifier, RejectsScratchThatThePlanLacks) {
  auto plans = direct_plans(2, Fusion::off);
  plans[1].scratch.clear();
  EXPECT_TRUE(rejects(plans, whole(2), Fault::missing_buffer, "rank 1, task 1: scratch0[0,1)"));
}

TEST(Verifier, RejectsAPlanWhoseBookkeepingIsWrong) {
  const std::vector<std::pair<std::string, std::function<void(Plan&)>>> damages{
      {"rank 0, task 0: it has no source", [](Plan& p) { p.tasks[0].sources.clear(); }},
      {"rank 0, task 0: it neither stores", [](Plan& p) { p.tasks[0].outlets.clear(); }},
      {"rank 0, task 3: an edge does not point", [](Plan& p) { p.tasks[3].edges[0].before = TaskId{3}; }},
      {"rank 0, task 2: an edge does not point", [](Plan& p) { p.tasks[2].after = {TaskId{3}}; }},
      {"rank 0: a task has two outlets",
       [](Plan& p) {
         p.outlets[1].endpoint = {Rank{1}, Ordinal{1}};
       }},
      {"rank 0, task 3: an edge does not match", [](Plan& p) { p.tasks[3].edges[0].their_first = 1; }},
      {"rank 0, task 1: its successors", [](Plan& p) { p.tasks[1].successors.clear(); }},
      {"rank 0: the tasks use more or fewer ports", [](Plan& p) { p.outlets.pop_back(); }},
      {"rank 0: a port does not name", [](Plan& p) { p.inlets[0].task = TaskId{0}; }},
      {"rank 0: the ports are not sorted", [](Plan& p) { std::swap(p.outlets[0], p.outlets[1]); }},
      {"rank 0: the starters are not", [](Plan& p) { p.starters.pop_back(); }},
      {"rank 0: the starters that send", [](Plan& p) { std::swap(p.starters[0], p.starters[1]); }},
  };
  for (const auto& [message, damage] : damages) {
    auto plans = direct_plans(3, Fusion::off);
    damage(plans[0]);
    EXPECT_TRUE(rejects(plans, whole(3), Fault::malformed_plan, message));
  }
}

}  // namespace
}  // namespace hnbc::detail
