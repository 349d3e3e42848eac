#include <gtest/gtest.h>

#include "calls.hpp"
#include "fixtures.hpp"
#include "rejects.hpp"
#include "schedules/algorithms/direct_folds.hpp"
#include "schedules/algorithms/neighbours.hpp"

namespace hnbc::detail {
namespace {

using enum Collective;

/// The contract of a collective that leaves its vector whole and keeps rank order.
Contract contract_for(Collective collective, const Call& call) {
  return contract_of(named(collective, "direct"), call);
}

/// The plans of one collective, to be held against the contract of another.
std::vector<Plan> plans_for(Collective collective, std::string_view name, const Call& call) {
  return plans_of(named(collective, name), call, Fusion::on);
}

TEST(Barrier, MustHearFromEveryRank) {
  const auto plans = plans_by(3, Fusion::on, [](Builder& b, const Group& group) {
    b.send(in(), group[group.ahead(1)]);
    b.op({in(), b.recv(b.scratch_like(in()), group[group.behind(1)])}, out());
  });
  EXPECT_TRUE(rejects(plans, contract_for(barrier, {3}), Fault::wrong_inputs,
                      "rank 0, task 1: output[0,1) does not depend on rank 1"));
}

TEST(Barrier, MayHearTwiceWhereAnAllreduceMayNot) {
  const auto plans = plans_for(barrier, "dissemination", {5});
  EXPECT_NO_THROW(verify(plans, contract_for(barrier, {5})));
  EXPECT_TRUE(rejects(plans, contract_for(allreduce, {5}), Fault::wrong_inputs, "rank 0"));
}

TEST(Bcast, NeverWritesTheRootsBuffer) {
  const auto plans = plans_by(2, Fusion::on, [](Builder& b, const Group& group) {
    if (group.self() == 1) return b.send(b.recv(out(), Rank{0}), Rank{0});
    b.send(out(), Rank{1});
    b.recv(out(), Rank{1});
  });
  EXPECT_TRUE(rejects(plans, contract_for(bcast, {2}), Fault::forbidden_write,
                      "rank 0, task 1: it writes output[0,1)"));
}

TEST(Bcast, ComesFromTheRoot) {
  EXPECT_TRUE(rejects(plans_for(bcast, "direct", {3, Rank{1}}), contract_for(bcast, {3, Rank{0}}),
                      Fault::forbidden_write, "rank 0"));
}

TEST(Reduce, HasAnOutputOnlyAtTheRoot) {
  EXPECT_TRUE(rejects(plans_for(allreduce, "direct", {2}), contract_for(reduce, {2}), Fault::missing_buffer,
                      "rank 1, task 1: output[0,1) needs a buffer that this rank lacks"));
}

TEST(Reduce, KeepsRankOrderWhicheverTheRoot) {
  const Call call{3, Rank{1}};
  EXPECT_TRUE(
      rejects(plans_for(reduce, "chain", call), contract_for(reduce, call), Fault::wrong_order, "rank 1"));
}

TEST(Exscan, LeavesTheFirstOutputAlone) {
  EXPECT_TRUE(
      rejects(plans_for(scan, "chain", {2}), contract_for(exscan, {2}), Fault::missing_buffer, "rank 0"));
  EXPECT_TRUE(rejects(plans_for(allreduce, "direct", {2, Rank{}, true}),
                      contract_for(exscan, {2, Rank{}, true}), Fault::forbidden_write, "rank 0"));
}

TEST(Scan, StopsAtTheRankItself) {
  EXPECT_TRUE(rejects(plans_for(allreduce, "direct", {2}), contract_for(scan, {2}), Fault::wrong_inputs,
                      "rank 0, task 1: output[0,1) folds more"));
}

TEST(InPlace, ThereIsNoInput) {
  for (const Collective collective : {allreduce, gather, allgather, alltoall}) {
    EXPECT_TRUE(rejects(plans_for(collective, "direct", {2}), contract_for(collective, {2, Rank{}, true}),
                        Fault::missing_buffer, "rank 0"));
  }
}

TEST(InPlace, TheRootOfAScatterHasNoOutput) {
  EXPECT_TRUE(rejects(plans_for(scatter, "direct", {2}), contract_for(scatter, {2, Rank{}, true}),
                      Fault::missing_buffer, "rank 0"));
}

TEST(InPlace, TheOutputOfAReduceScatterWaitsForAllReadsOfTheInput) {
  const Call call{2, Rank{}, true};
  auto plans = plans_for(reduce_scatter, "direct", call);
  ASSERT_EQ(plans[1].tasks[2].after, (std::vector{TaskId{0}, TaskId{1}}));
  plans[1].tasks[2].after = {TaskId{1}};
  plans[1].tasks[0].successors.clear();
  EXPECT_TRUE(rejects(plans, contract_for(reduce_scatter, call), Fault::race,
                      "rank 1, task 2: its output may overlap the input of task 0"));
}

TEST(IrregularBlocks, LieApart) {
  EXPECT_TRUE(rejects(plans_for(allgather, "circulant", {4}), contract_for(allgatherv, {4}),
                      Fault::across_a_hole, "rank 0"));
}

TEST(IrregularBlocks, AreUnknownToARankInBetween) {
  const auto plans = plans_by(3, Fusion::on, [](Builder& b, const Group& all) {
    if (all.self() == 2) b.send(in(), Rank{1});
    if (all.self() == 1) b.send(b.recv(b.scratch_like(in()), Rank{2}), Rank{0});
    if (all.self() == 0) b.recv(out(2), Rank{1});
  });
  EXPECT_TRUE(rejects(plans, contract_for(gather, {3}), Fault::unwritten_output, "rank 0"));
  EXPECT_TRUE(rejects(plans, contract_for(gatherv, {3}), Fault::unequal_lengths,
                      "rank 0, task 0: message 0 from rank 1"));
}

TEST(IrregularBlocks, DoNotFitInEachOthersPlace) {
  EXPECT_TRUE(rejects(plans_for(alltoall, "bruck", {3}), contract_for(alltoallv, {3}), Fault::unequal_lengths,
                      "rank 0"));
  EXPECT_TRUE(rejects(plans_for(reduce_scatter_block, "direct", {2, Rank{}, true}),
                      contract_for(reduce_scatter, {2, Rank{}, true}), Fault::unequal_lengths, "rank 1"));
}

TEST(Intercommunicator, GivesEachGroupTheOthersData) {
  const auto plans = plans_by(4, Fusion::on, [](Builder& b, const Group& all) {
    direct_allreduce(b, all.slice({all.self() / 2 * 2, 2}), in(), out());
  });
  EXPECT_TRUE(rejects(plans, contract_for(allreduce, {.ranks = 4, .first_group = 2}), Fault::wrong_inputs,
                      "rank 0, task 1: output[0,1) has piece 0 of rank 0 in place of piece 0 of rank 2"));
}

TEST(Intercommunicator, MaySendAndReceiveBlocksOfDifferentLengths) {
  const auto plans = plans_by(2, Fusion::on, [](Builder& b, const Group& /*all*/) { b.copy(in(), out()); });
  for (const Collective collective : {allgather, alltoall}) {
    EXPECT_TRUE(rejects(plans, contract_for(collective, {.ranks = 2, .first_group = 1}),
                        Fault::unequal_lengths, "rank 0"));
  }
}

TEST(Intercommunicator, HidesHowTheOtherGroupCutsAReduceScatter) {
  const auto plans = plans_by(4, Fusion::on, [](Builder& b, const Group& all) {
    direct_reduce_scatter(b, all.slice({all.self() < 2 ? 2U : 0U, 2}), in(0, 2), out());
  });
  const Contract contract = contract_of(named(reduce_scatter, "leaders"), {.ranks = 4, .first_group = 2});
  EXPECT_TRUE(rejects(plans, contract, Fault::unequal_lengths, "rank 0, task 0: message 0 to rank 2"));
}

TEST(Neighbours, InAShortPeriodicDimensionAreNotMatchedInOrder) {
  for (const std::uint32_t extent : {1, 2}) {
    const Call call = call_on({{extent}, true});
    const auto plans = plans_by(extent, Fusion::on, [&](Builder& b, const Group& all) {
      Neighbourhood as_graph = *call.neighbourhoods[all.self()];
      as_graph.cartesian = false;
      neighbours_alltoall(b, as_graph, all.own_rank(), in(0, 2), out(0, 2));
    });
    EXPECT_TRUE(rejects(plans, contract_for(neighbor_alltoall, call), Fault::wrong_inputs, "rank 0"));
  }
}

TEST(Neighbours, ThatAreNullLeaveTheirSlotsUntouched) {
  const auto plans = plans_by(1, Fusion::on, [](Builder& b, const Group& /*all*/) { b.copy(in(), out(1)); });
  EXPECT_TRUE(rejects(plans, contract_for(neighbor_allgather, call_on({{1}})), Fault::forbidden_write,
                      "rank 0, task 0: it writes output[1,2)"));
}

}  // namespace
}  // namespace hnbc::detail
