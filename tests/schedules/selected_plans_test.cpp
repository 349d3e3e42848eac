#include <gtest/gtest.h>

#include <limits>
#include <map>
#include <set>
#include <tuple>

#include "calls.hpp"
#include "fixtures.hpp"

namespace hnbc::detail {
namespace {

using enum Collective;

constexpr std::size_t mib = std::size_t{1} << 20;
constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// Calls `check(algorithm, call, bytes)` for all that selection picks, with the most bytes for which it does.
void for_each_choice(const std::vector<std::uint32_t>& rank_counts, auto check) {
  std::map<std::tuple<const Algorithm*, std::uint32_t, bool, HierarchyPtr>, std::size_t> most_bytes;
  for (const Situation& s : situations_for(rank_counts)) {
    const bool is_known = s.bytes != 0 || s.collective == barrier;
    if (!is_known && all_know_bytes(s.collective, s.inter)) continue;
    const Algorithm& algorithm = select(s, "");
    std::size_t& most =
        most_bytes[{&algorithm, s.ranks, s.inter, hierarchy_for(algorithm, s.hierarchy, true)}];
    most = std::max(most, is_known ? s.bytes : unlimited);
  }
  for (const auto& [choice, bytes] : most_bytes) {
    const auto [algorithm, ranks, inter, hierarchy] = choice;
    for (Call& call : calls_for(*algorithm, ranks)) {
      call.hierarchy = hierarchy;
      if (call.is_inter() == inter) check(*algorithm, call, bytes);
    }
  }
}

/// The plans of a call, each with the buffers of its rank.
std::vector<std::pair<Plan, Buffers>> plans_and_buffers(const Algorithm& algorithm, const Call& call) {
  std::vector<Plan> plans = plans_of(algorithm, call, Fusion::on);
  Contract contract = contract_of(algorithm, call);
  std::vector<std::pair<Plan, Buffers>> both;
  for (std::uint32_t rank = 0; rank < call.ranks; ++rank) {
    both.emplace_back(std::move(plans[rank]), std::move(contract.buffers[rank]));
  }
  return both;
}

/// Where data must rest in memory although the rank has no buffer for it.
bool cannot_do_without_scratch(Collective collective, const Call& call) {
  if (call.in_place) return collective == exscan || collective == reduce_scatter;
  return call.is_inter() && is_reduce_scatter(collective);
}

TEST(Scratch, IsNoneForLongDataAndElseWithinTheRanksOwnBuffersAndAFewMiB) {
  for_each_choice({1, 2, 3, 5, 12, 17, 70},
                  [](const Algorithm& algorithm, const Call& call, std::size_t bytes) {
                    for (const auto& [plan, buffers] : plans_and_buffers(algorithm, call)) {
                      std::size_t scratch = 0;
                      for (const Region& extent : plan.scratch) scratch += buffers.pieces(extent);
                      const std::size_t own = buffers.pieces(buffers.data) + buffers.pieces(buffers.result);
                      if (bytes > 16 * mib) {
                        ASSERT_LE(scratch, cannot_do_without_scratch(algorithm.collective, call) ? own : 0)
                            << algorithm << ", " << call;
                      } else {
                        const std::size_t piece = bytes / plan.split[index(Side::output)] + 1;
                        ASSERT_LE(scratch * piece, own * piece + 4 * mib)
                            << algorithm << ", " << call << ", " << bytes << " bytes";
                      }
                    }
                  });
}

TEST(Scratch, StaysWithinTheRanksOwnBuffersWhenElementsAreTooLongToFuse) {
  for (Situation s : situations_for({2, 3, 12})) {
    if (!is_reduction(s.collective) || s.inter || s.bytes != 64 * mib) continue;
    s.long_elements = true;
    const Algorithm& algorithm = select(s, "");
    for (const Call& call : calls_for(algorithm, s.ranks)) {
      if (call.is_inter()) continue;
      const std::vector<Plan> plans = plans_of(algorithm, call, Fusion::off);
      const Contract contract = contract_of(algorithm, call);
      for (std::uint32_t rank = 0; rank < call.ranks; ++rank) {
        const Buffers& buffers = contract.buffers[rank];
        std::size_t scratch = 0;
        for (const Region& extent : plans[rank].scratch) scratch += buffers.pieces(extent);
        ASSERT_LE(scratch, buffers.pieces(buffers.data) + buffers.pieces(buffers.result))
            << algorithm << ", " << call;
      }
    }
  }
}

/// A rank needs a task for what it sends, one for what it is sent, and one for its own block unless that is
/// also what it sends.
std::multiset<std::size_t> fewest_tasks(Collective collective, const Call& call) {
  const std::size_t own_block = call.in_place || call.is_inter() ? 0 : 1;
  switch (collective) {
    case bcast:
    case reduce:
    case scan:
    case exscan:
      return {1, 1};
    case gather:
    case gatherv:
    case scatter:
    case scatterv:
      return {1, 1 + own_block};
    case alltoall:
    case alltoallv:
    case alltoallw:
      return {2 + own_block, 2 + own_block};
    case reduce_scatter:
      return {2, call.in_place ? 3U : 2U};
    default:
      return {2, 2};
  }
}

TEST(TwoRanks, GetTheFewestTasksPossible) {
  for_each_choice({2}, [](const Algorithm& algorithm, const Call& call, std::size_t /*bytes*/) {
    if (!call.neighbourhoods.empty()) return;
    std::multiset<std::size_t> tasks;
    for (const Plan& plan : plans_of(algorithm, call, Fusion::on)) tasks.insert(plan.tasks.size());
    EXPECT_EQ(tasks, fewest_tasks(algorithm.collective, call)) << algorithm << ", " << call;
  });
}

/// Whether the side that waits could finish the task's messages alone, by copying between user buffers.
bool is_single_copy(const Task& task, bool in_place) {
  const Source& source = task.sources.front();
  const bool in_user_buffers =
      !is_scratch(source.region.buffer) && !(task.store && is_scratch(task.store->buffer));
  const bool relays = source.inlet && !task.outlets.empty();
  return task.sources.size() == 1 && in_user_buffers && !relays && task.after.empty() &&
         (in_place || task.edges.empty());
}

TEST(LongMovesOnOneNode, GoStraightFromOneUserBufferToAnother) {
  for (const Situation& situation : situations_for({2, 5, 70})) {
    if (situation.collective == barrier || is_reduction(situation.collective) || !situation.one_node)
      continue;
    if (situation.hierarchy && situation.hierarchy->depth() != 0) continue;
    if (situation.bytes >= mib || !all_know_bytes(situation.collective, situation.inter)) {
      ASSERT_EQ(select(situation, "").name, "direct") << name_of(situation.collective);
    }
  }
  for (const Collective collective : all_collectives) {
    if (collective == barrier || is_reduction(collective)) continue;
    const Algorithm& direct = named(collective, "direct");
    for (const Call& call : calls_for(direct, 5)) {
      for (const Plan& plan : plans_of(direct, call, Fusion::on)) {
        for (const Task& task : plan.tasks)
          ASSERT_TRUE(is_single_copy(task, call.in_place)) << direct << ", " << call;
      }
    }
  }
}

}  // namespace
}  // namespace hnbc::detail
