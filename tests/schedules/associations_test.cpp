// What the bits of a result depend on: how its operands are grouped, and which op sees them all.

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "calls.hpp"
#include "fixtures.hpp"
#include "schedules/tuning.hpp"
#include "schedules/verifier/hierarchies.hpp"

namespace hnbc::detail {
namespace {

/// The fixed tree as the manual describes it.
std::string documented_tree(const Fold& fold) {
  std::vector<std::string> results;
  for (std::uint32_t i = 0; i < fold.ranks; ++i) results.push_back(std::to_string(index(fold.first) + i));
  while (results.size() > 1) {
    std::vector<std::string> runs((results.size() + 7) / 8);
    for (std::size_t run = 0; run < runs.size(); ++run) {
      for (std::size_t i = run * results.size() / runs.size(); i < (run + 1) * results.size() / runs.size();
           ++i)
        runs[run] += (runs[run].empty() ? "(" : " ") + results[i];
      runs[run] += ')';
    }
    results = runs;
  }
  return results.front();
}

/// Calls `check(fold, association)` for each piece of each rank's result.
void for_each_result(const Algorithm& algorithm, const Call& call, Fusion fusion, auto check) {
  const Contract contract = contract_of(algorithm, call);
  const Outcome outcome =
      evaluate(plans_of(algorithm, call, fusion), contract.buffers, {.cells_per_piece = 1});
  std::set<Term> seen;
  for (std::uint32_t rank = 0; rank < call.ranks; ++rank) {
    for (std::size_t piece = 0; piece < outcome.results[rank].size(); ++piece) {
      const Term term = outcome.results[rank][piece].value.value();
      if (seen.insert(term).second) check(contract.results[rank][piece], outcome.terms.association_of(term));
    }
  }
}

void expect_documented_tree(const Algorithm& algorithm, const Call& call, Fusion fusion = Fusion::on) {
  std::map<Rank, std::string> trees;
  for_each_result(algorithm, call, fusion, [&](const Fold& fold, const std::string& association) {
    if (!trees.contains(fold.first)) trees[fold.first] = documented_tree(fold);
    ASSERT_EQ(association, trees[fold.first]) << algorithm << ", " << call;
  });
}

TEST(FixedTree, IsCutIntoNearEqualRuns) {
  EXPECT_EQ(documented_tree({Rank{0}, 8}), "(0 1 2 3 4 5 6 7)");
  EXPECT_EQ(documented_tree({Rank{0}, 9}), "((0 1 2 3) (4 5 6 7 8))");
}

TEST(FixedTree, IsWhatEveryFixedAlgorithmFoldsForAnyRootBlockAndGroup) {
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.association != Association::fixed || is_scan(algorithm.collective)) continue;
    for (const std::uint32_t ranks : {1, 2, 3, 7, 8, 9, 10, 15, 16, 17, 25, 41, 64, 65, 75}) {
      for (const Call& call : calls_for(algorithm, ranks))
        expect_documented_tree(algorithm, call, ranks == 10 ? Fusion::off : Fusion::on);
    }
  }
}

TEST(FixedTree, HoldsThroughFourLevels) {
  for (const char* name : {"fixed_tree", "fixed_shares"})
    expect_documented_tree(named(Collective::reduce, name), {.ranks = 521, .root = Rank{300}});
}

TEST(FixedTree, TakesFewMessagesOnAnyRankOfMany) {
  for (const std::uint32_t ranks : {4096, 4097, 100'003}) {
    for (const std::uint32_t self : {0U, 1U, ranks / 2, ranks - 1}) {
      for (const Algorithm& algorithm : algorithms()) {
        if (algorithm.association != Association::fixed || algorithm.scope == Scope::inter) continue;
        // The root of a long reduce gets a share from each rank.
        const PlanPtr plan = compile({&algorithm, Rank{self}, ranks, Rank{7}, false, Fusion::on});
        EXPECT_LE(plan->inlets.size(), 250) << algorithm << " on rank " << self << " of " << ranks;
        EXPECT_LE(plan->outlets.size(), 250) << algorithm << " on rank " << self << " of " << ranks;
      }
    }
  }
}

/// The algorithms that a reproducible call can get, whatever its length and whatever is forced or tuned.
std::set<const Algorithm*> reproducible_choices(Situation situation) {
  situation.association = Association::fixed;
  std::set<const Algorithm*> choices;
  for (const std::size_t bytes : {0, 8, 20'000, 1 << 30}) {
    situation.bytes = bytes;
    choices.insert(&select(situation, ""));
    for (const Algorithm& other : algorithms()) {
      if (other.collective != situation.collective) continue;
      choices.insert(&select(situation, other.name));
      choices.insert(&select(situation, "", tuned_choice({{&other}}, situation)));
    }
  }
  return choices;
}

TEST(Reproducible, GivesOneAssociationWhateverTheHierarchyTheLengthAndTheSettings) {
  for (const Collective collective : all_collectives) {
    if (!is_reduction(collective)) continue;
    for (const std::uint32_t ranks : {2, 3, 5, 8, 9, 13, 24, 33, 67}) {
      std::set<std::pair<const Algorithm*, HierarchyPtr>> choices;
      for (std::uint32_t seed = 0; seed < 16; ++seed) {
        const HierarchyPtr hierarchy = random_hierarchy(ranks, seed);
        const bool commutative = (seed & 1) != 0;
        for (const Algorithm* algorithm :
             reproducible_choices({collective, ranks, 0, commutative, hierarchy->nodes() == 1,
                                   (seed & 2) != 0, false, (seed & 4) != 0, hierarchy}))
          choices.emplace(algorithm, hierarchy_for(*algorithm, hierarchy, commutative));
      }
      std::map<std::uint32_t, std::string> by_operands;
      for (const auto& [algorithm, hierarchy] : choices) {
        for (const bool in_place : {false, true}) {
          const Call call{.ranks = ranks,
                          .root = Rank{in_place ? ranks - 1 : 0},
                          .in_place = in_place,
                          .hierarchy = hierarchy};
          for_each_result(
              *algorithm, call, Fusion::on, [&](const Fold& fold, const std::string& association) {
                ASSERT_EQ(by_operands.emplace(fold.ranks, association).first->second, association) << call;
              });
        }
      }
    }
  }
}

// An average divides in just those ops.
TEST(Completion, IsMarkedOnEveryOpThatHasAllOperandsAndOnNoOther) {
  for (const Algorithm& algorithm : algorithms()) {
    if (!is_reduction(algorithm.collective) || is_scan(algorithm.collective)) continue;
    for (const std::uint32_t ranks : {2, 3, 4, 5, 7, 12, 19, 34}) {
      for (const Call& call : calls_for(algorithm, ranks)) {
        const auto check = [&](Rank rank, const Task& task, const Terms& terms, Term result) {
          const std::vector<Origin> inputs = terms.inputs_of(result, ranks);
          const Blocks group = call.group_of(index(inputs.front().rank));
          const bool is_complete = inputs.size() == group.count;
          ASSERT_EQ(task.completes != Completes::nothing, is_complete) << algorithm << ", " << call;
          if (!is_complete || !call.is_inter()) return;
          ASSERT_EQ(task.completes == Completes::own_group, group.contains(index(rank)))
              << algorithm << ", " << call;
        };
        evaluate(plans_of(algorithm, call, ranks == 5 ? Fusion::off : Fusion::on),
                 contract_of(algorithm, call).buffers, {.cells_per_piece = 1, .on_fold = check});
      }
    }
  }
}

TEST(Terms, TellOneOpOfThreeOperandsFromTwoOfTwo) {
  Terms terms;
  const Term pair = terms.fold(terms.input({Rank{0}}), terms.input({Rank{1}}));
  const Term third = terms.input({Rank{2}});
  EXPECT_EQ(terms.association_of(terms.fold(pair, third)), "((0 1) 2)");
  EXPECT_EQ(terms.association_of(terms.fold(pair, third, Terms::Op::same)), "(0 1 2)");
}

}  // namespace
}  // namespace hnbc::detail
