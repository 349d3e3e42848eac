// Random calls of all collectives against the model.
//
// A batch is one engine, and its seed decides all that happens on it. TEST_SEED sets the first seed and
// TEST_BATCHES their number, to repeat a failure or to search for longer.

#include <sched.h>

#include <algorithm>
#include <bitset>
#include <list>
#include <numeric>
#include <set>
#include <sstream>

#include "dice.hpp"
#include "pause.hpp"
#include "schedules/algorithm.hpp"
#include "support/engine_fixture.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

using detail::Algorithm;
using detail::algorithms;

class Batch {
 public:
  /// `lap` counts the earlier seeds with the same algorithm.
  Batch(std::uint64_t seed, const std::string& algorithm, std::uint64_t lap) : seed_{seed} {
    std::vector<std::string> nodes = layouts();
    if (size_of(MPI_COMM_WORLD) > 2) nodes.emplace_back("0,1");
    // The default and the hierarchical algorithms take the layouts in turn, so that they meet them all.
    const bool in_turn =
        algorithm.empty() || algorithm.starts_with("nodes_") || algorithm.starts_with("rails_");
    config_ = {in_turn             ? nodes[nodes.size() - 1 - lap % nodes.size()]
               : shared_.one_in(3) ? shared_memory
                                   : nodes[shared_.below(nodes.size())],
               shared_.among<std::size_t>({64, 64, 256, 4096, Config::default_chunk}), algorithm};
  }

  /// Gives the engine's report, on rank 0.
  std::string run() {
    SCOPED_TRACE(testing::Message() << "TEST_SEED=" << seed_ << ", " << config_);
    const Variable report{"HNBC_REPORT", "1"};
    const Variable skip_empty{"HNBC_SKIP_EMPTY", std::bitset<64>{seed_}.count() % 2 == 0 ? "0" : "1"};
    std::optional<Engine> engine = make_engine(config_);
    for (const Algorithm& algorithm : algorithms()) {
      if (algorithm.name == config_.algorithm) run_round(&algorithm);
    }
    for (int round = 0; round < (config_.algorithm.empty() ? 12 : 2); ++round) run_round(nullptr);
    return stderr_of([&] { engine.reset(); });
  }

 private:
  /// Rank 0 is always among them, since it alone reports.
  std::vector<int> draw_ranks(int at_least) {
    std::vector<int> ranks(size_of(MPI_COMM_WORLD));
    std::iota(ranks.begin(), ranks.end(), 0);
    std::shuffle(ranks.begin() + 1, ranks.end(), shared_.random);
    if (std::ssize(ranks) > at_least && shared_.one_in(2))
      ranks.resize(at_least + shared_.below(ranks.size() - at_least));
    std::shuffle(ranks.begin(), ranks.end(), shared_.random);
    return ranks;
  }

  Scenario draw_scenario(Dice& dice, Collective collective, const Venue& venue) const {
    Scenario scenario = draw_form(dice, collective, venue);
    const std::size_t chunk = config_.chunk_bytes / sizeof(Word);
    const std::size_t longest = std::min<std::size_t>(100 * chunk, scenario.datatypes ? 10'000 : 30'000);
    const auto words = dice.among<std::size_t>({0, 8, 40, 3 * chunk, longest});
    scenario.items = words == 0 ? 0 : 1 + dice.below(words) / scenario.item_words;
    return scenario;
  }

  /// A few collectives in flight on a new communicator. One of them suits `wanted`, if that is not null.
  void run_round(const Algorithm* wanted) {
    bool inter = shared_.one_in(3);
    if (wanted != nullptr && wanted->scope != detail::Scope::both)
      inter = wanted->scope == detail::Scope::inter;
    inter &= size_of(MPI_COMM_WORLD) > 1;
    const Venue plain = Venue::of(draw_ranks(inter ? 2 : 1));
    // Ranks that are left out must not fall behind in the shared sequence.
    Dice dice{shared_.random()};
    if (plain.comm() == MPI_COMM_NULL) return;
    const Venue venue = inter ? plain.in_two_groups(1 + dice.below(plain.size - 1))
                              : with_random_topology(plain, dice.random);

    for (int flight = 0; flight < 3; ++flight) {
      std::list<Trial> trials;
      std::vector<Trial*> persistent;
      for (int count = 1 + dice.below(4); count > 0;) {
        const bool aimed = wanted != nullptr && trials.empty();
        const Rule& rule = aimed ? rule_of(wanted->collective) : rules()[dice.below(rules().size())];
        if (!rule.is_defined_on(venue)) continue;
        Scenario scenario = draw_scenario(dice, rule.collective, venue);
        if (aimed && wanted->needs == detail::Needs::commutative_op) scenario.op = OpForm::predefined;
        trials.emplace_back(scenario, venue);
        if (scenario.persistent) persistent.push_back(&trials.back());
        --count;
      }
      fly(trials, persistent);
    }
  }

  void fly(std::list<Trial>& trials, std::vector<Trial*> persistent) {
    std::vector<Trial*> all;
    for (Trial& trial : trials) {
      dawdle();
      trial.start();
      all.push_back(&trial);
    }
    finish(all);
    for (const auto start : {&Trial::start, &Trial::start_elsewhere}) {
      std::shuffle(persistent.begin(), persistent.end(), own_.random);
      for (Trial* trial : persistent) (trial->*start)();
      finish(persistent);
    }
    for (const Trial& trial : trials) EXPECT_TRUE(trial.untouched());
  }

  void finish(std::vector<Trial*> trials) {
    std::shuffle(trials.begin(), trials.end(), own_.random);
    for (Trial* trial : trials) {
      dawdle();
      EXPECT_TRUE(trial->finish());
    }
  }

  void dawdle() {
    if (own_.one_in(4)) stay_away(std::chrono::microseconds{own_.below(300)});
  }

  std::uint64_t seed_;
  Dice shared_{seed_};
  Dice own_{~seed_ - rank_in(MPI_COMM_WORLD)};
  Config config_;
};

/// Ranks take turns at the system's first two processors, two at a time. Where that is refused, they stay.
void bind_in_pairs(int rank) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(rank / 2 % 2, &one);
  sched_setaffinity(0, sizeof one, &one);
}

using Property = JobTest;

TEST_F(Property, RandomCollectivesMatchPlainCodeAndUseEveryAlgorithm) {
  if (setting("TEST_BIND", 0) != 0) bind_in_pairs(rank);
  const std::vector<std::string> names = algorithm_names();
  const std::uint64_t first = setting("TEST_SEED", 0);
  const std::uint64_t batches = setting("TEST_BATCHES", (ranks == 4 ? 6 : 3) * names.size());

  std::set<std::pair<std::string, std::string>> used;
  for (std::uint64_t seed = first; seed < first + batches; ++seed) {
    std::istringstream report{Batch{seed, names[seed % names.size()], seed / names.size()}.run()};
    for (std::string collective, algorithm, rest; report >> collective >> algorithm && getline(report, rest);)
      used.emplace(collective, algorithm);
  }

  if (rank != 0 || batches < names.size()) return;
  for (const Algorithm& algorithm : algorithms()) {
    if (ranks == 1 && algorithm.scope == detail::Scope::inter) continue;
    const std::string collective{rule_of(algorithm.collective).name};
    EXPECT_TRUE(used.contains({collective, std::string{algorithm.name}}))
        << collective << ' ' << algorithm.name;
  }
}

}  // namespace
}  // namespace hnbc::test
