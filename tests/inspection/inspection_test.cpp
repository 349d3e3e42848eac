#include "inspection/inspection.hpp"

#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "../support/memory_cap.hpp"
#include "engine/collectives/description.hpp"
#include "inspection/scenario.hpp"
#include "inspection/words.hpp"
#include "schedules/arguments.hpp"
#include "schedules/builder.hpp"

namespace hnbc::inspection {
namespace {

using enum Collective;

Flow flow_of(const Question& question) {
  const Scenario scenario{question};
  return scenario.flow_of({question.cluster.ranks, [&](Rank rank) { return scenario.plan_of(rank); }},
                          std::nullopt);
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST(Inspection, KnowsOfEachCollectiveWhatTheEngineDoes) {
  for (const Collective collective : all_collectives) {
    const Description& description = description_of(collective);
    SCOPED_TRACE(name_of(collective));
    EXPECT_EQ(all_know_bytes(collective, false), description.agreed != Agreed::nothing);
    EXPECT_EQ(all_know_bytes(collective, true),
              description.agreed == Agreed::vector && description.between_groups);
    EXPECT_EQ(has_root(collective), description.rooted);
    EXPECT_EQ(is_reduction(collective), description.reduces);
    EXPECT_EQ(has_neighbours(collective), description.on_neighbours());
    EXPECT_EQ(works_across_groups(collective), description.between_groups && !description.on_neighbours());
    EXPECT_EQ(works_in_place(collective),
              description.in_place != InPlaceAs::neither && description.send.holders != Holders::nobody);
  }
}

TEST(Inspection, CountsTheRoundsAndBytesOfTheTextbooks) {
  const auto costs = [](Collective collective, const char* algorithm, std::uint32_t ranks,
                        std::size_t bytes) {
    const Flow flow = flow_of({.collective = collective,
                               .cluster = {.ranks = ranks},
                               .bytes = bytes,
                               .preferences = {.required = algorithm}});
    return std::array<std::uint64_t, 3>{flow.rounds, flow.messages, flow.bytes};
  };
  using Costs = std::array<std::uint64_t, 3>;
  EXPECT_EQ(costs(allreduce, "ring", 7, 1000), (Costs{12, 84, 12'000}));
  EXPECT_EQ(costs(allreduce, "recursive_doubling", 16, 10), (Costs{4, 64, 640}));
  EXPECT_EQ(costs(bcast, "chain", 9, 3), (Costs{8, 8, 24}));
  EXPECT_EQ(costs(allgather, "ring", 5, 6), (Costs{4, 20, 120}));
  EXPECT_EQ(costs(alltoallv, "direct", 5, 0), (Costs{1, 20, 0}));
  EXPECT_EQ(costs(alltoall, "direct", 4, most_bytes), (Costs{1, 12, 12 * most_bytes}));
}

TEST(Inspection, CutsAVectorForEachGroupOfAnIntercommunicator) {
  Question question{
      .collective = reduce_scatter_block, .cluster = {.ranks = 5}, .bytes = 24, .first_group = 2};
  // Five vectors of 48 bytes go to the other group's leader, which keeps its own block of the result.
  EXPECT_EQ(flow_of(question).bytes, 5 * 48 + 24 + 2 * 16);
  question.collective = allreduce;
  question.preferences.required = "direct_shares";
  EXPECT_EQ(flow_of(question).bytes, 5 * 24 + (1 + 2) * 24);
}

TEST(Inspection, DrawsEachMessageOfEachAlgorithmOnce) {
  for (const Algorithm& algorithm : algorithms()) {
    const Question question{.collective = algorithm.collective,
                            .cluster = {.ranks = 7, .nodes = 3, .sockets = 2},
                            .bytes = 960,
                            .first_group = algorithm.scope == Scope::inter ? 3U : 0U,
                            .preferences = {.required = std::string{algorithm.name}}};
    SCOPED_TRACE(explain(question));
    const std::string picture = draw(question, {});
    EXPECT_EQ(occurrences(picture, " -> ") - occurrences(picture, "arrowhead=none"),
              flow_of(question).messages);
    const Scenario scenario{question};
    EXPECT_EQ(occurrences(draw(question, {.rank = 4}), "\" fillcolor=\"#"),
              scenario.plan_of(Rank{4}).tasks.size());
  }
}

TEST(Inspection, ListsJustTheSizesAtWhichTheChoiceChanges) {
  std::mt19937 random{7};
  for (int trial = 0; trial < 40; ++trial) {
    const std::uint32_t nodes = 1 + random() % 9;
    const Question question{.collective = std::array{bcast, reduce, allreduce, scan, scatter, allgather,
                                                     alltoall, reduce_scatter}[trial % 8],
                            .cluster = {.ranks = static_cast<std::uint32_t>(nodes + random() % 20),
                                        .nodes = nodes,
                                        .crowded = trial % 3 == 0}};
    const Scenario scenario{question};
    // Each line names an algorithm and its greatest size.
    std::vector<std::pair<std::string, std::size_t>> listed;
    const std::string text = explain(question);
    std::istringstream words{text.substr(text.find("by size") + 7)};
    for (std::string name, up, to, unit; listed.empty() || listed.back().second != most_bytes;) {
      std::size_t bytes = most_bytes;
      if (words >> name >> up >> to && up == "up" && words >> bytes >> unit)
        bytes <<= 10 * std::string{"BKMGT"}.find(unit[0]);
      listed.emplace_back(name, bytes);
    }
    std::size_t least = 1;
    for (const auto& [name, most] : listed) {
      for (std::size_t bytes = least; bytes < most; bytes += 1 + bytes / 8)
        ASSERT_EQ(scenario.choice_at(bytes).algorithm->name, name) << text << bytes;
      ASSERT_EQ(scenario.choice_at(most).algorithm->name, name) << text << most;
      least = most + 1;
    }
  }
}

TEST(Inspection, RefusesWhatIsPastALimitInLittleMemory) {
  const test::MemoryCap cap{256 << 20};
  const auto expect_refusal = [](const std::string& words, const auto& action) {
    try {
      (void)action();
      ADD_FAILURE() << "no refusal with: " << words;
    } catch (const std::invalid_argument& error) {
      EXPECT_EQ(occurrences(error.what(), words), 1) << error.what();
    }
  };
  std::ostringstream out;
  const Question wide{.collective = alltoall, .cluster = {.ranks = 8192}};
  expect_refusal("to 65536", [] { return explain({.cluster = {.ranks = UINT32_MAX}}); });
  expect_refusal("to 1099511627776", [] { return explain({.bytes = most_bytes + 1}); });
  expect_refusal("to 16", [] {
    return explain({.collective = neighbor_alltoall, .grid = std::vector<std::uint32_t>(17, 1)});
  });
  expect_refusal("more than 10000 boxes", [&] { return draw(wide, {}); });
  expect_refusal("more than 1000 boxes", [&] { return draw(wide, {.rank = 0}); });
  expect_refusal("--title is 1001", [] { return draw({}, {.title = std::string(1001, 'x')}); });
  expect_refusal("to 256", [&] { return verify({.ranks = {"1-99999999999"}}, out); });
  expect_refusal("to 1000", [&] { return verify({.draws = UINT32_MAX}, out); });
  expect_refusal("to 64", [&] { return verify({.fragments = UINT32_MAX}, out); });
}

TEST(Inspection, NamesTheCallOnWhichAnAlgorithmIsWrongAndGoesOn) {
  const Algorithm selfish{allreduce, "selfish",
                          [](Builder& b, const Arguments& call) { b.copy(call.input, call.output); }};
  std::ostringstream out;
  EXPECT_FALSE(verify({.algorithms = {&selfish, &algorithms().front()}, .ranks = {"1-3"}}, out));
  EXPECT_EQ(occurrences(out.str(), "selfish             WRONG on 2 ranks, root 0: rank 0"), 1) << out.str();
  EXPECT_EQ(occurrences(out.str(), "1 algorithm right and 1 wrong"), 1) << out.str();
}

TEST(Inspection, WritesNumbersForPeople) {
  EXPECT_EQ(exact_bytes(1025) + rounded_bytes(1023) + rounded_bytes(1536), "1025 B1023 B1.5 KiB");
  EXPECT_EQ(rounded_bytes(UINT64_MAX), "16 EiB");
  EXPECT_EQ(ranges_of({5, 0, 3, 3, 4, 9}), "0, 3-5, 9");
}

}  // namespace
}  // namespace hnbc::inspection
