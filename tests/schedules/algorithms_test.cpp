#include <gtest/gtest.h>

#include <bit>
#include <set>
#include <string>
#include <tuple>

#include "fixtures.hpp"
#include "schedules/algorithms/circulant.hpp"
#include "schedules/algorithms/direct_shares.hpp"
#include "schedules/algorithms/ring.hpp"
#include "schedules/arguments.hpp"

namespace hnbc::detail {
namespace {

/// A row of the table, whether the call is in place, and fusion.
using Variant = std::tuple<std::size_t, bool, Fusion>;

class EveryAlgorithm : public testing::TestWithParam<Variant> {
 protected:
  const Algorithm& algorithm = algorithms()[std::get<0>(GetParam())];
  const bool in_place = std::get<1>(GetParam());
  const Fusion fusion = std::get<2>(GetParam());

  void expect_verified(std::uint32_t ranks, const Model& model = {}) const {
    EXPECT_NO_THROW(verify(algorithm, {.ranks = ranks, .in_place = in_place}, fusion, model))
        << ranks << " ranks";
  }
};

TEST_P(EveryAlgorithm, IsVerifiedFor1To64Ranks) {
  for (std::uint32_t ranks = 1; ranks <= 64; ++ranks) expect_verified(ranks);
}

TEST_P(EveryAlgorithm, IsVerifiedForLargeOddCounts) {
  for (const std::uint32_t ranks : {97, 129, 255}) expect_verified(ranks);
}

// A chain of landing slots can hold a block of two cells, and so hide a wait for a whole block.
TEST_P(EveryAlgorithm, IsVerifiedWithBlocksLongerThanAllItsSlots) {
  for (std::uint32_t ranks = 2; ranks <= 9; ++ranks) expect_verified(ranks, {.cells_per_block = 4 * ranks});
}

TEST_P(EveryAlgorithm, IsVerifiedOnAGroupThatLeavesRanksOut) {
  const std::vector<Rank> members{Rank{2}, Rank{3}, Rank{4}, Rank{5}, Rank{6}};
  Contract contract = contract_of(algorithm, {.ranks = 5, .in_place = in_place});
  for (std::vector<Fold>& output : contract.outputs) {
    for (Fold& fold : output) fold.first = members.front();
  }
  contract.buffers.insert(contract.buffers.begin(), 2, Buffers{});
  contract.outputs.insert(contract.outputs.begin(), 2, {});

  const Region output = out(0, blocks_for(algorithm.split, 5));
  const auto plans = plans_by(7, fusion, [&](Builder& b, const Group& world) {
    if (world.self() < 2) return;
    algorithm.build(
        b, {Group{members, Rank{world.self()}}, Rank{2}, in_place ? output : in(0, output.count), output});
  });
  EXPECT_NO_THROW(verify(plans, contract));
}

std::string name_of_variant(const testing::TestParamInfo<Variant>& variant) {
  const auto [row, in_place, fusion] = variant.param;
  const Algorithm& algorithm = algorithms()[row];
  return std::string{name_of(algorithm.collective)} + "_" + std::string{algorithm.name} +
         (in_place ? "_in_place" : "") + (fusion == Fusion::on ? "_fused" : "_unfused");
}

INSTANTIATE_TEST_SUITE_P(Table, EveryAlgorithm,
                         testing::Combine(testing::Range(std::size_t{0}, algorithms().size()),
                                          testing::Bool(), testing::Values(Fusion::off, Fusion::on)),
                         name_of_variant);

TEST(AlgorithmTable, NamesAreUniqueWithinACollective) {
  std::set<std::pair<Collective, std::string_view>> seen;
  for (const Algorithm& algorithm : algorithms()) {
    EXPECT_TRUE(seen.emplace(algorithm.collective, algorithm.name).second) << algorithm.name;
    EXPECT_FALSE(algorithm.cost.empty()) << algorithm.name;
  }
}

struct Cost {
  std::uint32_t rounds = 0;
  std::uint32_t blocks_sent = 0;

  friend bool operator==(const Cost&, const Cost&) = default;
};

Cost cost_of(std::string_view name, std::uint32_t ranks) {
  const Schedule schedule =
      schedule_of({&allreduce_named(name), Rank{ranks - 1}, ranks, Rank{0}, false, Fusion::on});
  Cost cost{.rounds = schedule.steps.back().round + 1};
  for (const Step& step : schedule.steps) {
    if (step.kind == StepKind::send) cost.blocks_sent += step.reads.front().count * step.peers.size();
  }
  return cost;
}

TEST(AlgorithmTable, CostsAreAsStated) {
  for (std::uint32_t p = 2; p <= 40; ++p) {
    const std::uint32_t ceil_log2 = std::bit_width(p - 1);
    EXPECT_EQ(cost_of("ring", p), (Cost{2 * (p - 1), 2 * (p - 1)})) << p;
    EXPECT_EQ(cost_of("circulant", p), (Cost{2 * ceil_log2, 2 * (p - 1)})) << p;
    EXPECT_EQ(cost_of("direct", p), (Cost{1, p - 1})) << p;
    EXPECT_EQ(cost_of("direct_shares", p), (Cost{2, 2 * (p - 1)})) << p;
  }
  EXPECT_EQ(cost_of("recursive_doubling", 32), (Cost{5, 5}));
}

TEST(Phases, AnyReduceScatterComposesWithAnyAllgather) {
  const auto circulant_into_share = [](Builder& b, const Group& group, Region input, Region share) {
    const Region work = b.scratch_like(input);
    circulant_reduce_scatter(b, group, input, work);
    b.copy(work.block(group.self()), share);
  };
  for (const auto reduce_scatter : {ring_reduce_scatter, direct_reduce_scatter, +circulant_into_share}) {
    for (const auto allgather : {ring_allgather, direct_allgather, circulant_allgather}) {
      const auto plans = plans_by(7, Fusion::on, [&](Builder& b, const Group& group) {
        reduce_scatter(b, group, in(0, 7), out(group.self()));
        allgather(b, group, out(0, 7));
      });
      EXPECT_NO_THROW(verify(plans, contract_of(allreduce_named("ring"), {.ranks = 7})));
    }
  }
}

}  // namespace
}  // namespace hnbc::detail
