// The tuning file: what it may look like, what is refused, and what its rules choose.

#include "schedules/tuning.hpp"

#include <gtest/gtest.h>

#include <random>

#include "engine/settings/tuning_file.hpp"
#include "hnbc/error.hpp"

namespace hnbc::detail {
namespace {

const Algorithm* allreduce(std::string_view name) {
  return find_named(algorithms_of(Collective::allreduce), name);
}

std::string with_rules(const std::string& rules) { return R"({"hnbc_tuning": 1, "rules": [)" + rules + "]}"; }

template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), Fault::setting);
    return error.what();
  }
  return "";
}

// It names every algorithm that a file of that version may. Never edit or remove a line of it.
TEST(TuningFile, AStoredOneOfVersion1OpensWhole) {
  const std::string text = read_tuning_text(TESTS "/tuning_v1.json");
  const Tuning tuning = parse_tuning(text, "");
  EXPECT_EQ(tuning.front(), (TuningRule{allreduce("ring"), 8, 2, 1025, 65536}));
  EXPECT_EQ(tuning_text(tuning), text);
  for (const Algorithm& algorithm : algorithms()) {
    EXPECT_TRUE(algorithm.scope == Scope::inter || std::ranges::count(tuning, TuningRule{&algorithm}) == 1)
        << "add a line for " << name_of(algorithm.collective) << ' ' << algorithm.name;
  }
}

TEST(TuningFile, MayBeAsPeopleTypeIt) {
  const std::string text =
      "\xEF\xBB\xBF// tuned by hand\r\n" +
      with_rules("\r\n\t{\"algorithm\": \" Direct-Shares\", \"collective\": \"MPI_Iallreduce \"}\r\n") +
      "\r\n";
  EXPECT_EQ(parse_tuning(text, ""), Tuning{{allreduce("direct_shares")}});
  EXPECT_EQ(parse_tuning(tuning_text({}), ""), Tuning{});
}

TEST(TuningFile, IsRefusedWithThePlaceAndTheCause) {
  const std::string ring = R"({"collective": "allreduce", "algorithm": "ring")";
  for (const auto& [text, words] : std::initializer_list<std::pair<std::string, const char*>>{
           {"", "t.json is not JSON: parse error at line 1, column 1"},
           {"{\n  \"hnbc_tuning\": 1,\n}", "line 3, column 1"},
           {"[\"\xe9\x1b", R"(last read: '\"\xe9)"},
           {with_rules("") + '\0' + "more", "has a zero byte"},
           {"[1]", "t.json is [1], but must be an object"},
           {R"({"rules": []})", R"(lacks "hnbc_tuning")"},
           {R"({"hnbc_tuning": 2, "new": 0})", "has version 2, but this hnbc reads none newer than 1"},
           {R"({"hnbc_tuning": 1})", R"(lacks "rules")"},
           {R"({"hnbc_tuning": 1, "Rules": []})", R"(unknown key "Rules")"},
           {with_rules(ring + "}, 7"), "t.json: rule 2 is 7"},
           {with_rules(R"({"collective": "sum\n", "algorithm": "ring"})"),
            R"(rule 1 has "collective": "sum\n")"},
           {with_rules(R"({"collective": "scan", "algorithm": "ring"})"), "must be one of direct, "},
           {with_rules(ring + R"(, "ranks": 0})"), R"("ranks": 0, but that must be a whole number from 1)"},
           {with_rules(ring + R"(, "ranks": 4294967298})"), "to 4294967295"},
           {with_rules(ring + R"(, "min_bytes": -1})"), R"("min_bytes": -1)"},
           {with_rules(ring + R"(, "max_bytes": "4 KiB"})"), R"("max_bytes": "4 KiB")"},
           {with_rules(ring + R"(, "min_bytes": 9, "max_bytes": 8})"), "a whole number from 9"},
           {with_rules(ring + R"(, "max_bytes": 1e999})"), "number overflow"},
           {with_rules(ring + R"(, "ranks": 2, "ranks": 4})"), R"("ranks" twice)"},
           {std::string(1 << 19, '[') + std::string(1 << 19, ']'), "nested too deeply"}}) {
    const std::string message = refusal_of([&text = text] { (void)parse_tuning(text, "t.json"); });
    EXPECT_NE(message.find(words), std::string::npos) << message;
  }
}

TEST(TuningFile, WhatIsNoShortFileIsRefusedUnread) {
  for (const auto& [file, words] :
       {std::pair{TESTS "/missing.json", "missing.json cannot be read: No such file"},
        {TESTS, "Is a directory"},
        {"/dev/zero", "cannot be read"},
        {"/proc/self/exe", "may have at most 1048576"}}) {
    const std::string message = refusal_of([file = file] { (void)read_tuning_text(file); });
    EXPECT_NE(message.find(words), std::string::npos) << message;
  }
}

TEST(TuningFile, ADamagedOneIsRefusedOrMeansWhatItWouldBeWrittenAs) {
  const std::string whole = tuning_text({{allreduce("ring"), 8, 2, 1025, 65536}, {allreduce("direct")}});
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    std::mt19937_64 random{seed};
    std::string text = whole;
    const std::size_t place = random() % text.size();
    text.replace(place, random() % 3, random() % 3,
                 seed % 2 == 0 ? whole[random() % whole.size()] : static_cast<char>(random()));
    Tuning read;
    if (!refusal_of([&] { read = parse_tuning(text, ""); }).empty()) continue;
    EXPECT_EQ(parse_tuning(tuning_text(read), ""), read) << "seed " << seed;
  }
}

TEST(Tuning, TheFirstRuleThatMatchesAndAppliesChooses) {
  const Tuning tuning{{allreduce("ring"), 4, 2, 100, 200},
                      {allreduce("circulant"), 4, 1},
                      {allreduce("direct_shares"), {}, {}, 150}};
  Situation situation{.collective = Collective::allreduce,
                      .ranks = 4,
                      .bytes = 0,
                      .commutative = true,
                      .one_node = false,
                      .crowded = false,
                      .hierarchy = std::make_shared<const Hierarchy>(std::vector<Homes>{{0, 0, 1, 1}})};
  const auto choice_at = [&](std::size_t bytes) {
    return situation.bytes = bytes, tuned_choice(tuning, situation);
  };
  EXPECT_EQ(choice_at(99), "");
  EXPECT_EQ(choice_at(100), "ring");
  EXPECT_EQ(choice_at(200), "ring");
  EXPECT_EQ(choice_at(201), "direct_shares");
  situation.commutative = false;
  EXPECT_EQ(choice_at(200), "direct_shares");
  EXPECT_EQ(select(situation, "direct", "direct_shares").name, "direct");
  EXPECT_EQ(select(situation, "ring", "direct_shares").name, "direct_shares");
  situation.collective = Collective::reduce;
  EXPECT_EQ(choice_at(200), "");
}

}  // namespace
}  // namespace hnbc::detail
