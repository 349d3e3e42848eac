#include <gtest/gtest.h>

#include <bit>
#include <fstream>
#include <set>
#include <string>

#include "calls.hpp"
#include "fixtures.hpp"
#include "schedules/algorithms/circulant.hpp"
#include "schedules/algorithms/direct_folds.hpp"
#include "schedules/algorithms/pairwise.hpp"
#include "schedules/algorithms/ring.hpp"
#include "schedules/arguments.hpp"

namespace hnbc::detail {
namespace {

using enum Collective;

class EveryAlgorithm : public testing::TestWithParam<Algorithm> {
 protected:
  const Algorithm& algorithm = GetParam();

  /// Unfused plans are the slower to verify and the less likely to be wrong, so large ones are only sampled.
  void expect_verified(std::uint32_t ranks, const Model& model = {}) const {
    for (const Call& call : calls_for(algorithm, ranks)) {
      EXPECT_NO_THROW(verify(algorithm, call, Fusion::on, model)) << call;
      if (!is_reduction(algorithm.collective) || (ranks > 17 && ranks % 8 > 1)) continue;
      EXPECT_NO_THROW(verify(algorithm, call, Fusion::off, model)) << call << ", unfused";
    }
  }
};

TEST_P(EveryAlgorithm, IsVerifiedForFewRanks) {
  const std::uint32_t most =
      algorithm.collective == allreduce && algorithm.domains == Domains::none ? 64 : 17;
  for (std::uint32_t ranks = 1; ranks <= most; ++ranks) expect_verified(ranks);
}

TEST_P(EveryAlgorithm, IsVerifiedForManyRanks) {
  for (const std::uint32_t ranks : {26, 32, 47, 65, 99}) expect_verified(ranks);
}

// A chain of slots can hold a block of two cells, and so hide a wait for a whole block.
TEST_P(EveryAlgorithm, IsVerifiedWithBlocksLongerThanAllItsSlots) {
  for (const std::uint32_t ranks : {2, 3, 4, 5, 6, 7, 8, 11, 13})
    expect_verified(ranks, {.cells_per_piece = 3 * ranks});
}

// Ranks that are in place and ranks that are not must fit together.
TEST_P(EveryAlgorithm, SendsTheSameMessagesInPlaceAndOutOfPlace) {
  const auto messages = [&](const Call& call) {
    std::vector<std::pair<Endpoint, std::uint32_t>> all;
    for (const Plan& plan : plans_of(algorithm, call, Fusion::on)) {
      for (const auto& [endpoint, task] : plan.outlets) {
        all.emplace_back(endpoint, plan.tasks[index(task)].sources.front().region.count);
      }
    }
    return all;
  };
  for (const Call& call : calls_for(algorithm, 11)) {
    Call out_of_place = call;
    out_of_place.in_place = false;
    EXPECT_EQ(messages(call), messages(out_of_place)) << call;
  }
}

TEST_P(EveryAlgorithm, IsInTheDocumentation) {
  const std::string collective = std::string{"`"}.append(name_of(algorithm.collective)) + '`';
  const std::string name = std::string{"| `"}.append(algorithm.name) + "` |";
  std::ifstream page{HNBC_ALGORITHMS_PAGE};
  std::string collectives;
  for (std::string line; std::getline(page, line);) {
    // A row whose first column is empty goes on with the collectives above it.
    if (line.starts_with("| `")) collectives = line.substr(0, line.find('|', 1));
    if (collectives.find(collective) != std::string::npos && line.find(name) != std::string::npos) return;
  }
  ADD_FAILURE() << HNBC_ALGORITHMS_PAGE << " has no row for " << algorithm;
}

INSTANTIATE_TEST_SUITE_P(Table, EveryAlgorithm, testing::ValuesIn(algorithms().begin(), algorithms().end()),
                         testing::PrintToStringParamName());

TEST(AlgorithmTable, NamesAreUniqueWithinACollective) {
  std::set<std::pair<Collective, std::string_view>> seen;
  for (const Algorithm& algorithm : algorithms()) {
    EXPECT_TRUE(seen.emplace(algorithm.collective, algorithm.name).second) << algorithm;
  }
}

TEST(Allreduce, IsVerifiedOnAGroupThatLeavesRanksOut) {
  const std::vector<Rank> members{Rank{2}, Rank{3}, Rank{4}, Rank{5}, Rank{6}};
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.collective != allreduce || algorithm.scope == Scope::inter ||
        algorithm.domains != Domains::none)
      continue;
    Contract contract = contract_of(algorithm, {.ranks = 5});
    for (std::vector<Fold>& result : contract.results) {
      for (Fold& fold : result) fold.first = members.front();
    }
    const Buffers member = contract.buffers.front();
    contract.buffers.insert(contract.buffers.begin(), 2, Buffers{.split = member.split});
    contract.results.insert(contract.results.begin(), 2, {});

    const auto plans = plans_by(7, Fusion::on, [&](Builder& b, const Group& world) {
      const Group group{members, world.own_rank()};
      if (group.has_self()) algorithm.build(b, {group, group, Rank{}, member.data, member.result});
    });
    EXPECT_NO_THROW(verify(split_into(member.data.count, plans), contract)) << algorithm;
  }
}

struct Cost {
  std::uint32_t rounds = 0;
  std::uint32_t messages = 0;
  std::uint32_t blocks_sent = 0;
};

/// What the last of `ranks` ranks does, as the root if there is one.
Cost cost_of(Collective collective, std::string_view name, std::uint32_t ranks) {
  const Rank last{ranks - 1};
  Cost cost;
  for (const Step& step :
       schedule_of({&named(collective, name), last, ranks, last, false, Fusion::on}).steps) {
    if (step.kind != StepKind::send) continue;
    cost.rounds = step.round + 1;
    cost.messages += step.peers.size();
    cost.blocks_sent += step.reads.front().count * step.peers.size();
  }
  return cost;
}

TEST(Costs, OfAnAllreduceAreAsDocumented) {
  const auto rounds_and_blocks = [](std::string_view name, std::uint32_t ranks) {
    const Cost cost = cost_of(allreduce, name, ranks);
    return std::pair{cost.rounds, cost.blocks_sent};
  };
  for (std::uint32_t p = 2; p <= 40; ++p) {
    const std::uint32_t ceil_log2 = std::bit_width(p - 1);
    EXPECT_EQ(rounds_and_blocks("ring", p), std::pair(2 * (p - 1), 2 * (p - 1)));
    EXPECT_EQ(rounds_and_blocks("circulant", p), std::pair(2 * ceil_log2, 2 * (p - 1)));
    EXPECT_EQ(rounds_and_blocks("direct", p), std::pair(1U, p - 1));
    EXPECT_EQ(rounds_and_blocks("direct_shares", p), std::pair(2U, 2 * (p - 1)));
  }
  EXPECT_EQ(rounds_and_blocks("recursive_doubling", 32), std::pair(5U, 5U));
}

TEST(Costs, HaveNoCliffBetweenPowersOfTwo) {
  for (std::uint32_t p = 2; p <= 300; ++p) {
    const std::uint32_t ceil_log4 = (std::bit_width(p - 1) + 1) / 2;
    EXPECT_EQ(cost_of(barrier, "dissemination", p).rounds, ceil_log4) << p;
    EXPECT_LE(cost_of(bcast, "knomial", p).messages, 3 * ceil_log4) << p;
    EXPECT_EQ(cost_of(scatter, "knomial", p).blocks_sent, p - 1) << p;
    EXPECT_EQ(cost_of(allgather, "circulant", p).blocks_sent, p - 1) << p;
    const Cost bruck = cost_of(alltoall, "bruck", p);
    EXPECT_LT(bruck.messages * bruck.messages, 4 * p) << p;
    EXPECT_LE(bruck.blocks_sent, 2 * (p - 1)) << p;
  }
}

TEST(Trees, AreAsShallowAsDocumented) {
  const auto depth = [](TreeShape shape, std::uint32_t ranks, Rank root) {
    std::uint32_t deepest = 0;
    for (std::uint32_t start = 0; start < ranks; ++start) {
      std::uint32_t hops = 0;
      for (Rank at{start}; at != root; ++hops) at = tree_of(shape, Group{ranks, at}, root).parent.value();
      deepest = std::max(deepest, hops);
    }
    return deepest;
  };
  for (std::uint32_t p = 1; p <= 70; ++p) {
    for (const Rank root : {Rank{0}, Rank{p / 2}, Rank{p - 1}}) {
      EXPECT_LE(depth(knomial_tree, p, root), (std::bit_width(p - 1) + 1) / 2) << p;
      EXPECT_LE(depth(binary_tree, p, root), std::bit_width(p - 1)) << p;
    }
  }
}

TEST(Pairwise, StartsOnlyAWindowOfExchangesAtOnce) {
  const PlanPtr plan = compile({&named(alltoallv, "pairwise"), Rank{3}, 30, Rank{}, false, Fusion::on});
  const auto is_free = [&](const Port& outlet) { return plan->tasks[index(outlet.task)].after.empty(); };
  EXPECT_EQ(std::count_if(plan->outlets.begin(), plan->outlets.end(), is_free), pairwise_window);
}

TEST(Phases, AnyReduceScatterComposesWithAnyAllgather) {
  for (const Rootless fold : {ring_reduce_scatter, direct_reduce_scatter, circulant_reduce_scatter}) {
    for (const Rootless spread : {ring_allgather, direct_allgather, circulant_allgather}) {
      const auto plans = plans_by(7, Fusion::on, [&](Builder& b, const Group& group) {
        fold(b, group, in(0, 7), out(group.self()));
        spread(b, group, out(group.self()), out(0, 7));
      });
      EXPECT_NO_THROW(verify(split_into(7, plans), contract_of(named(allreduce, "ring"), {.ranks = 7})));
    }
  }
}

}  // namespace
}  // namespace hnbc::detail
