// What the selected plans send between nodes, and what they keep.

#include "schedules/traffic.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "calls.hpp"
#include "fixtures.hpp"
#include "schedules/verifier/hierarchies.hpp"

namespace hnbc::detail {
namespace {

using enum Collective;

/// The plans that all ranks get by default, with the last as the root.
struct Job {
  Job(Collective collective, std::size_t bytes, const HierarchyPtr& on) : hierarchy{on} {
    const Algorithm& algorithm = select({.collective = collective,
                                         .ranks = on->size(),
                                         .bytes = bytes,
                                         .commutative = true,
                                         .one_node = on->nodes() == 1,
                                         .crowded = false,
                                         .hierarchy = on},
                                        "");
    plans = plans_of(algorithm, {.ranks = on->size(), .root = root(), .hierarchy = on}, Fusion::on);
  }

  [[nodiscard]] Rank root() const { return Rank{hierarchy->size() - 1}; }
  [[nodiscard]] std::uint32_t blocks_per_vector() const { return plans[0].split[index(Side::output)]; }

  /// By domain of the level, what crosses its border, in blocks of the call.
  [[nodiscard]] std::vector<Traffic> traffic(std::uint32_t level = 0) const {
    Homes domains;
    for (std::uint32_t rank = 0; rank < plans.size(); ++rank)
      domains.push_back(hierarchy->domain_of(Rank{rank}, level).number);
    return traffic_between(
        domains, {hierarchy->size(), [&](Rank rank) { return plans[index(rank)]; }},
        [](const JoinedPlans::Work& task) { return task.blocks.count; }, [](Rank, Rank) { return true; });
  }

  HierarchyPtr hierarchy;
  std::vector<Plan> plans;
};

constexpr std::size_t gib = std::size_t{1} << 30;

/// Even, uneven, dealt round, and with inner levels.
std::vector<HierarchyPtr> clusters() {
  Homes dealt(35);
  for (std::uint32_t rank = 0; rank < dealt.size(); ++rank) dealt[rank] = rank % 6;
  return {hierarchy_of({{0, 0, 1, 1}}), hierarchy_of({{0, 0, 0, 1}}),  hierarchy_of({{0, 1, 1, 0}}),
          hierarchy_of({dealt}),        even_hierarchy(41, {8, 4, 2}), even_hierarchy(120, {40})};
}

TEST(Traffic, OfALongAllreduceIsTheLeastPossibleForEachNode) {
  for (const HierarchyPtr& cluster : clusters()) {
    for (const std::size_t bytes : {gib / 1024, gib}) {
      const Job job{allreduce, bytes, cluster};
      const std::uint32_t nodes = cluster->nodes();
      for (const Traffic& node : job.traffic())
        EXPECT_EQ(node.amount_out * nodes, 2 * (nodes - 1) * job.blocks_per_vector()) << *cluster;
    }
  }
}

TEST(Traffic, OfAShortAllreduceIsOneMessageANodeInEachRound) {
  for (const std::uint32_t node_ranks : {2, 7, 32}) {
    for (const Traffic& node : Job{allreduce, 8, even_hierarchy(8 * node_ranks, {node_ranks})}.traffic())
      EXPECT_EQ(node.messages_out, 3);
  }
}

TEST(Traffic, OfABcastEntersEachDomainOnce) {
  for (const HierarchyPtr& cluster : clusters()) {
    for (std::size_t bytes = 8; bytes <= gib; bytes *= 32) {
      const Job job{bcast, bytes, cluster};
      for (std::uint32_t level = 0; level < cluster->last_level(); ++level) {
        const std::vector<Traffic> domains = job.traffic(level);
        for (std::uint32_t domain = 0; domain < domains.size(); ++domain) {
          const bool has_root = domain == cluster->domain_of(job.root(), level).number;
          EXPECT_EQ(domains[domain].amount_in, has_root ? 0 : job.blocks_per_vector()) << *cluster << bytes;
        }
      }
    }
  }
}

TEST(Traffic, OfAReduceLeavesEachNodeOnce) {
  for (const HierarchyPtr& cluster : clusters()) {
    for (const std::size_t bytes : {std::size_t{8}, gib}) {
      const Job job{reduce, bytes, cluster};
      const std::vector<Traffic> nodes = job.traffic();
      for (std::uint32_t node = 0; node < nodes.size(); ++node)
        EXPECT_EQ(nodes[node].amount_out, node == cluster->node_of(job.root()) ? 0 : job.blocks_per_vector());
    }
  }
}

TEST(Traffic, OfAnAllgatherOrAReduceScatterCarriesEachBlockOnceForEachNode) {
  for (const HierarchyPtr& cluster : clusters()) {
    for (const std::size_t bytes : {std::size_t{8}, gib}) {
      const std::vector<Traffic> gathering = Job{allgather, bytes, cluster}.traffic();
      const std::vector<Traffic> folding = Job{reduce_scatter_block, bytes, cluster}.traffic();
      for (std::uint32_t node = 0; node < cluster->nodes(); ++node) {
        const std::uint32_t strangers = cluster->size() - cluster->positions({0, node}).count;
        EXPECT_EQ(gathering[node].amount_in, strangers) << *cluster << bytes;
        EXPECT_EQ(folding[node].amount_out, strangers) << *cluster << bytes;
      }
    }
  }
}

TEST(Traffic, OfShortBlocksIsMergedForEachNode) {
  for (const HierarchyPtr& cluster : clusters()) {
    for (const Traffic& node : Job{alltoall, 8, cluster}.traffic()) {
      if (cluster->largest_node() > 8) break;
      EXPECT_EQ(node.messages_out, cluster->nodes() - 1) << *cluster;
    }
    for (const Traffic& node : Job{gather, 8, cluster}.traffic()) EXPECT_LE(node.messages_out, 1) << *cluster;
    for (const Traffic& node : Job{scatter, 8, cluster}.traffic()) EXPECT_LE(node.messages_in, 1) << *cluster;
  }
}

TEST(LongReduce, KeepsNoScratchAndHasEveryRankFoldAShare) {
  for (const HierarchyPtr& cluster : clusters()) {
    const Job job{reduce, gib, cluster};
    for (std::uint32_t rank = 0; rank < cluster->size(); ++rank) {
      const Plan& plan = job.plans[rank];
      EXPECT_TRUE(plan.scratch.empty()) << *cluster << rank;
      const auto folds = [](const Task& task) { return task.sources.size() > 1; };
      if (cluster->positions(cluster->domain_of(Rank{rank}, 0)).count == 1) continue;
      EXPECT_TRUE(std::any_of(plan.tasks.begin(), plan.tasks.end(), folds)) << *cluster << rank;
    }
  }
}

}  // namespace
}  // namespace hnbc::detail
