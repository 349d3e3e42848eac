// Random collectives for a long time, each checked against the model on all its ranks.
//
// TEST_OPERATIONS sets how many, and TEST_SEED which. One operation is one collective, however many ranks it
// has.

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <list>
#include <numeric>
#include <sstream>

#include "dice.hpp"
#include "gauges.hpp"
#include "pause.hpp"
#include "support/engine_fixture.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

/// Flights on one set of communicators. In a long round counts of starts wrap; short ones fill the caches.
constexpr int long_round = 130;
constexpr int short_round = 5;

/// A communicator, and calls that are made on it again and again with new data.
class Lane {
 public:
  Lane(Venue venue, std::uint64_t seed, std::size_t chunk_bytes)
      : venue_{std::move(venue)}, dice_{seed}, chunk_words_{chunk_bytes / sizeof(Word)} {
    // Sometimes more than a communicator keeps programs for.
    for (int count = dice_.among({2, 6, 6, 20}); count > 0; --count)
      regulars_.emplace_back(draw(dice_.among<std::size_t>({0, 8, 8, 8, 8, 40, 40, 100})), venue_);
    if (!venue_.is_inter()) keyed_.emplace(3, 0, venue_.comm());
  }

  [[nodiscard]] MPI_Comm comm() const { return venue_.comm(); }

  /// Gives the number of operations on one of the members, and 0 on the others.
  std::size_t start(std::vector<Trial*>& flying) {
    const std::size_t before = flying.size();
    strangers_.clear();
    // The longer, the rarer, so that no one length takes all the time.
    const std::size_t words = dice_.among<std::size_t>({1, 3, 10, 60}) * chunk_words_;
    if (dice_.one_in(static_cast<int>(8 + words / 64)))
      flying.push_back(&strangers_.emplace_back(draw(words), venue_));
    for (Trial& trial : regulars_) {
      if (&trial == &regulars_.front() || dice_.one_in(2)) flying.push_back(&trial);
    }
    for (Trial* trial : std::span{flying}.subspan(before)) trial->start();
    if (keyed_) {
      keyed_->refill(static_cast<Word>(dice_.random()));
      keyed_request_ = keyed_->start({.key = 7});
    }
    return venue_.self == 0 ? flying.size() - before + (keyed_ ? 1 : 0) : 0;
  }

  [[nodiscard]] testing::AssertionResult finish() {
    keyed_request_.wait();
    return keyed_ ? keyed_->right() : testing::AssertionSuccess();
  }

 private:
  Scenario draw(std::size_t words) {
    const Rule* rule = nullptr;
    while (rule == nullptr || !rule->is_defined_on(venue_)) rule = &rules()[dice_.below(rules().size())];
    Scenario scenario = draw_form(dice_, rule->collective, venue_);
    if (scenario.item_words > words) scenario.item_words = 2;
    scenario.items = words == 0 ? 0 : 1 + dice_.below(words) / scenario.item_words;
    return scenario;
  }

  Venue venue_;
  Dice dice_;  ///< the same on all members
  std::size_t chunk_words_;
  std::list<Trial> regulars_;
  std::list<Trial> strangers_;  ///< made for one flight
  std::optional<Sum> keyed_;
  Request keyed_request_;
};

/// The life of one engine.
class Epoch {
 public:
  Epoch(Config config, std::uint64_t seed, Crossings& crossings)
      : config_{std::move(config)},
        shared_{seed},
        own_{~seed - rank_in(MPI_COMM_WORLD)},
        crossings_{crossings} {}

  /// Gives the number of operations, which is at least the one wanted.
  std::uint64_t run(std::uint64_t wanted) {
    std::uint64_t done = 0;
    std::optional<Footprint> early;
    for (int rounds = 0; done < wanted || rounds < 20; ++rounds) {
      done += run_round(rounds % 4 == 0 ? long_round : short_round);
      if (!early && done >= wanted / 10) early = Footprint::of(engine_);
    }
    crossings_.look_at(engine_);
    expect_flat(done, *early, Footprint::of(engine_));
    return done;
  }

 private:
  /// On all ranks, on some with a topology, or on two groups of some.
  Venue draw_venue(int kind) {
    std::vector<int> ranks(size_of(MPI_COMM_WORLD));
    std::iota(ranks.begin(), ranks.end(), 0);
    if (kind != 0) std::shuffle(ranks.begin(), ranks.end(), shared_.random);
    if (kind != 0) ranks.resize(2 + shared_.below(ranks.size() - 1));
    Dice members{shared_.random()};
    Venue plain = Venue::of(ranks);
    if (kind == 0 || plain.comm() == MPI_COMM_NULL) return plain;
    return kind == 1 ? plain.in_two_groups(1 + members.below(plain.size - 1))
                     : with_random_topology(plain, members.random);
  }

  std::uint64_t run_round(int flights) {
    std::list<Lane> lanes;
    for (int kind = 0; kind < 4; ++kind) {
      const std::uint64_t seed = shared_.random();
      Venue venue = draw_venue(kind);
      if (venue.comm() != MPI_COMM_NULL) lanes.emplace_back(std::move(venue), seed, config_.chunk_bytes);
    }
    std::uint64_t done = 0;
    std::vector<Trial*> flying;
    for (int flight = 0; flight < flights; ++flight, flying.clear()) {
      for (Lane& lane : lanes) done += lane.start(flying);
      if (own_.one_in(200)) stay_away(std::chrono::microseconds{own_.below(2000)});
      std::shuffle(flying.begin(), flying.end(), own_.random);
      for (Trial* trial : flying) stop_unless(trial->finish());
      for (Lane& lane : lanes) stop_unless(lane.finish());
    }
    for (const Lane& lane : lanes) crossings_.look_at(engine_, lane.comm());
    MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return done;
  }

  void stop_unless(const testing::AssertionResult& right) const { ASSERT_TRUE(right) << config_; }

  /// Pools grow whenever a rank is further ahead than ever before, up to the limits in docs/limits.md.
  void expect_flat(std::uint64_t done, const Footprint& early, const Footprint& late) const {
    EXPECT_EQ(late.in_pool, early.in_pool) << config_;
    EXPECT_LE(late.idle, 64 << 20) << config_;
    EXPECT_LE(late.in_use, early.in_use + (2 << 20)) << config_;
    EXPECT_LE(late.of_mpi, early.of_mpi + (32 << 20)) << config_;
    if (rank_in(MPI_COMM_WORLD) != 0) return;
    std::printf("%-36s %9" PRIu64, testing::PrintToString(config_).c_str(), done);
    for (const auto part : {&Footprint::in_use, &Footprint::idle, &Footprint::of_mpi, &Footprint::resident})
      std::printf("  %6" PRId64 " %6" PRId64, early.*part >> 10, late.*part >> 10);
    std::puts("");
    std::fflush(stdout);
  }

  const Config config_;
  Dice shared_;
  Dice own_;
  Crossings& crossings_;
  Engine engine_ = make_engine(config_);
};

using Soak = JobTest;

TEST_F(Soak, NoOperationIsWrongEveryCounterWrapsAndMemoryStaysFlat) {
  ASSERT_EQ(ranks, 4);
  Dice dice{setting("TEST_SEED", 0)};
  const std::vector<std::string> names = algorithm_names();
  const auto any_algorithm = [&] { return names[dice.below(names.size())]; };
  const std::vector<Config> configs{{shared_memory},
                                    {shared_memory, 64},
                                    {shared_memory, 1024, any_algorithm()},
                                    {mpi_messages},
                                    {mpi_messages, 256, any_algorithm()},
                                    {"0,0,1,1"},
                                    {"0,1,1,0", 64},
                                    {"0,0,0,1", 4096, any_algorithm()}};
  if (rank == 0) {
    std::printf("Rank 0's KiB after a tenth of each engine's operations, and after all:\n");
    std::printf("%-36s %9s  %13s  %13s  %13s  %13s\n", "nodes_chunk_algorithm", "done", "in use",
                "idle in pools", "MPI's heap", "resident");
  }
  const std::uint64_t share = (setting("TEST_OPERATIONS", 150'000) + configs.size() - 1) / configs.size();
  Crossings crossings;
  std::uint64_t done = 0;
  for (const Config& config : configs) done += Epoch{config, dice.random(), crossings}.run(share);

  MPI_Allreduce(MPI_IN_PLACE, crossings.counts.data(), crossings.counts.size(), MPI_UINT64_T, MPI_SUM,
                MPI_COMM_WORLD);
  if (rank != 0) return;
  std::printf("%" PRIu64 " operations were right. So many of each counter went beyond their wrap:\n", done);
  for (std::size_t counter = 0; counter < counter_names.size(); ++counter) {
    std::printf("  %-32s %" PRIu64 "\n", counter_names[counter], crossings.counts[counter]);
    EXPECT_GT(crossings.counts[counter], 0) << counter_names[counter];
  }
}

}  // namespace
}  // namespace hnbc::test
