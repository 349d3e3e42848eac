// Real engines on many ranks, in every order that a seed can give.
//
// TEST_SEED sets the first seed. TEST_SEEDS sets their number, or TEST_ROUNDS multiplies it. With
// TEST_RANKS=128, every job of the random tests is that large.

#include <algorithm>
#include <list>
#include <numeric>

#include "dice.hpp"
#include "engine/core.hpp"
#include "run_engines.hpp"
#include "schedules/algorithm.hpp"
#include "support/engine_fixture.hpp"
#include "support/process.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

using detail::Algorithm;
using detail::algorithms;

void for_seeds(std::uint64_t count, const std::function<void(std::uint64_t)>& test) {
  const std::uint64_t first = setting("TEST_SEED", 0);
  const std::uint64_t end = first + setting("TEST_SEEDS", count * setting("TEST_ROUNDS", 1));
  for (std::uint64_t seed = first; seed < end; ++seed) {
    SCOPED_TRACE(testing::Message() << "TEST_SEED=" << seed);
    test(seed);
    if (testing::Test::HasFailure()) return;
  }
}

/// One poll at a time, so that the others may run between any two.
bool poll_once(Engine& engine) {
  const bool worked = engine.poll().worked;
  if (worked) note_progress();
  if (!worked || by_chance(2)) give_way();
  return worked;
}

bool ended(RequestHandle& request) { return detail::Waiter::ended(request); }

void poll_to_end(Engine& engine, RequestHandle& request) {
  while (!ended(request)) poll_once(engine);
  note_progress();
}

/// Polls until this rank has found no work for longer than any delay or patience.
void poll_to_rest(Engine& engine) {
  for (Instant busy = current_time(); current_time() - busy < std::chrono::milliseconds{10};) {
    if (poll_once(engine)) busy = current_time();
  }
}

/// Random calls on a random machine.
class RandomJob {
 public:
  RandomJob(std::uint64_t seed, int most_ranks, const std::string& algorithm)
      : dice_{seed},
        job_{seed, static_cast<int>(
                       setting("TEST_RANKS", most_ranks == 128 ? 128 : 2 + dice_.below(most_ranks - 1)))} {
    job_.eager_limit = dice_.among<std::size_t>({64, 256, 4096, SIZE_MAX});
    config_ = {draw_nodes(), dice_.among<std::size_t>({64, 64, 256, 4096}), algorithm};
    const auto processors = dice_.among<unsigned>({2, 64, synthetic_processors, synthetic_processors});
    for (int rank = 0; rank < job_.ranks; ++rank) {
      const auto width = dice_.among<unsigned>({1, 1, 1, 1, 1, 64, processors});
      job_.bindings.push_back({static_cast<unsigned>(dice_.below(processors)) / width * width, width});
    }
  }

  /// The first collectives in flight suit each algorithm of the name that is forced.
  void check_results() {
    run_engines(job_, config_, [this](int rank, Engine& engine) {
      Dice dice = dice_;
      for (const detail::Scope scope : {detail::Scope::intra, detail::Scope::inter}) {
        const Venue venue = draw_venue(dice, scope);
        // A rank that is left out must not fall behind in the shared sequence.
        Dice members{dice.random()};
        if (venue.comm() != MPI_COMM_NULL)
          fly(engine, draw_trials(members, venue), Dice{job_.seed * 1000 + rank});
        gather();
      }
    });
  }

  /// One rank's op throws in the middle of a long reduction. Each rank is gone as soon as its request has
  /// ended.
  void check_failure() {
    // Notices rely on the least that real libraries send at once.
    job_.eager_limit = std::max<std::size_t>(job_.eager_limit, 1024);
    const std::size_t words = 1 + dice_.below(50 * config_.chunk_bytes);
    const int culprit = dice_.below(job_.ranks);
    const std::size_t fatal_call = dice_.below(words / 2 + 1);
    bool thrown = false;
    int failures = 0;
    run_engines(job_, config_, [&](int rank, Engine& engine) {
      std::size_t calls = 0;
      const auto op = commutative([&](Word left, Word right) {
        if (rank == culprit && calls++ == fatal_call) thrown = true, throw std::runtime_error{"planted"};
        return left + right;
      });
      {
        const Words input = input_of(rank, words);
        Words output(words);
        Request request = iallreduce(input, output, op, MPI_COMM_WORLD);
        poll_to_end(engine, request);
        const std::optional<Error> error = error_of([&] { request.wait(); });
        failures += error ? 1 : 0;
        EXPECT_TRUE(error ? mentions(error->what(), "planted")
                          : same_words(output, folded(job_.ranks, words)));
      }
      gather();
      Sum next{words};
      Request request = next.start();
      poll_to_end(engine, request);
      EXPECT_TRUE(next.right());
    });
    EXPECT_EQ(failures != 0, thrown);
  }

 private:
  /// Nodes of equal or random sizes, whose ranks are consecutive or not.
  std::string draw_nodes() {
    const int nodes = 1 + dice_.below(dice_.among({2, 4, 16, job_.ranks}));
    const int order = dice_.below(3);
    std::string list;
    for (int rank = 0; rank < job_.ranks; ++rank) {
      const int node = order == 0   ? rank * nodes / job_.ranks
                       : order == 1 ? rank % nodes
                                    : dice_.below(nodes);
      list += (rank == 0 ? "" : ",") + std::to_string(node);
    }
    return list;
  }

  Venue draw_venue(Dice& dice, detail::Scope scope) const {
    std::vector<int> ranks(job_.ranks);
    std::iota(ranks.begin(), ranks.end(), 0);
    if (dice.one_in(2)) std::shuffle(ranks.begin(), ranks.end(), dice.random);
    if (dice.one_in(4)) ranks.resize(2 + dice.below(ranks.size() - 1));
    const auto size = static_cast<int>(ranks.size());
    const int first_group = 1 + dice.below(size - 1);
    Adjacency from(size);
    Adjacency to(size);
    for (int edges = dice.below(4 * ranks.size()); edges > 0; --edges) {
      const int source = dice.below(size);
      to[source].push_back(dice.below(size));
      from[to[source].back()].push_back(source);
    }
    Venue plain = Venue::of(ranks);
    if (plain.comm() == MPI_COMM_NULL) return plain;
    return scope == detail::Scope::inter ? plain.in_two_groups(first_group)
                                         : plain.as_distributed_graph(from, to);
  }

  Scenario draw_scenario(Dice& dice, const Rule& rule, const Venue& venue) const {
    Scenario scenario = draw_form(dice, rule.collective, venue);
    // Long enough to use up every window, where all ranks together can afford that.
    const bool hears_all = rule.flow == Flow::among_all || rule.folds();
    const std::size_t affordable = 400'000 / venue.size / (hears_all ? venue.size : 2);
    const std::size_t chunk = config_.chunk_bytes / sizeof(Word);
    const std::size_t words =
        std::min(affordable, dice.among<std::size_t>({0, 8, 3 * chunk, 150 * chunk, 150 * chunk}));
    if (scenario.item_words > affordable) scenario.item_words = 6;
    scenario.items = words == 0 ? 0 : 1 + dice.below(words) / scenario.item_words;
    return scenario;
  }

  std::list<Trial> draw_trials(Dice& dice, const Venue& venue) const {
    std::list<Trial> trials;
    const auto unsuited = venue.is_inter() ? detail::Scope::intra : detail::Scope::inter;
    for (const Algorithm& algorithm : algorithms()) {
      if (algorithm.name != config_.algorithm || algorithm.scope == unsuited) continue;
      Scenario scenario = draw_scenario(dice, rule_of(algorithm.collective), venue);
      if (algorithm.needs == detail::Needs::commutative_op) scenario.op = OpForm::predefined;
      trials.emplace_back(scenario, venue);
    }
    for (const std::size_t count = trials.size() + (config_.algorithm.empty() ? 8 : 2);
         trials.size() < count;) {
      const Rule& rule = rules()[dice.below(rules().size())];
      if (rule.is_defined_on(venue)) trials.emplace_back(draw_scenario(dice, rule, venue), venue);
    }
    return trials;
  }

  /// Each buffer is checked and overwritten as soon as its request has ended.
  static void fly(Engine& engine, std::list<Trial> trials, Dice own) {
    std::vector<Trial*> flying;
    for (Trial& trial : trials) {
      for (int polls = own.among({0, 0, 1, 30}); polls > 0; --polls) poll_once(engine);
      trial.start();
      note_progress();
      flying.push_back(&trial);
    }
    for (; !flying.empty(); poll_once(engine)) {
      std::erase_if(flying, [](Trial* trial) {
        if (!ended(trial->request())) return false;
        EXPECT_TRUE(trial->finish());
        return true;
      });
    }
    for (const Trial& trial : trials) EXPECT_TRUE(trial.untouched());
  }

  Dice dice_;
  Job job_;
  Config config_;
};

TEST(Engines, EveryAlgorithmIsRightOnRandomHierarchies) {
  const std::vector<std::string> names = algorithm_names();
  for_seeds(2 * names.size(), [&](std::uint64_t seed) {
    RandomJob{seed, 16, names[seed % names.size()]}.check_results();
  });
}

TEST(Engines, TheDefaultsAreRightOn128Ranks) {
  for_seeds(2, [](std::uint64_t seed) { RandomJob{seed, 128, ""}.check_results(); });
}

TEST(Engines, AFailureInTheMiddleOfLongMessagesEndsAllRanksAndLeavesNoneOwing) {
  const std::vector<std::string> names{"", "direct", "ring", "recursive_doubling", "direct_shares"};
  for_seeds(40, [&](std::uint64_t seed) { RandomJob{seed, 6, names[seed % names.size()]}.check_failure(); });
}

TEST(Engines, ABcastEndsOnAllButALateLeafAndItsSenderBeforeThatHasStarted) {
  for_seeds(24, [](std::uint64_t seed) {
    Dice dice{seed};
    const Config config{std::array{"0", "0,0,0,0,1,1,1,1", "0,1,2,3,4,5,6,7", "0,1"}[seed % 4], 1024,
                        std::array{"direct", "binary", "nodes_knomial"}[seed % 3]};
    // With gaps, no receiver can read the root's buffer by itself.
    const Scenario scenario{
        .collective = Collective::bcast,
        .items = seed < 12 ? config.long_count() : dice.among<std::size_t>({1, config.long_count()}),
        .item_words = 2,
        .datatypes = seed >= 12,
        .seed = seed};
    int unfinished = 0;
    run_engines({seed, 8, 2048}, config, [&](int rank, Engine& engine) {
      const Venue venue = Venue::world();
      Request handshake = ibarrier(venue.comm());
      poll_to_end(engine, handshake);
      Trial trial{scenario, venue};
      if (rank != 7) {
        trial.start();
        poll_to_rest(engine);
        unfinished += ended(trial.request()) ? 0 : 1;
      }
      gather();
      if (rank == 7) trial.start();
      poll_to_end(engine, trial.request());
      EXPECT_TRUE(trial.finish());
    });
    EXPECT_LE(unfinished, scenario.items == 1 ? 0 : 1) << config << ", " << scenario;
  });
}

TEST(Engines, GrantsThatFindTwoLinksFullGoOutWhicheverEmptiesFirst) {
  for (const int first : {1, 2}) {
    const Config config{shared_memory, Config::least_chunk, "direct"};
    run_engines({0, 3}, config, [&](int rank, Engine& engine) {
      const Comm other = Comm::split(0);
      Request handshake = ibarrier(other);
      poll_to_end(engine, handshake);
      // Each sender needs one grant, and can then finish without the other.
      const Words input = input_of(rank, 150);
      Words output(input.size());
      Request reduce;
      const auto start = [&] {
        reduce = ireduce(input, output, std::plus{}, 0, MPI_COMM_WORLD), poll_to_rest(engine);
      };
      if (rank != 0) start();
      gather();

      const std::array fives{5, 5, 5};
      std::vector<int> flood(1500);
      std::vector<Request> requests;
      const auto start_flood = [&] {
        for (int& value : flood) requests.push_back(iscatter(fives, value, 0, other));
      };
      if (rank == 0) {
        start_flood();
        start();
        for (const detail::PeerId sender : {detail::PeerId{1}, detail::PeerId{2}})
          EXPECT_FALSE(engine.core()->network.link(sender).room_for_control());
      }
      gather();
      if (rank == first) poll_to_end(engine, reduce);
      gather(rank == 0 ? [&] { poll_once(engine); } : std::function<void()>{});
      if (rank != 0) start_flood();
      poll_to_end(engine, reduce);
      for (Request& request : requests) poll_to_end(engine, request);
      EXPECT_TRUE(rank != 0 || same_words(output, folded(3, input.size())));
      EXPECT_EQ(std::ranges::count(flood, 5), std::ssize(flood));
    });
  }
}

TEST(Engines, UnfinishedMessagesOfAnAbsentRankKeepNoOtherFromBeingHeard) {
  run_engines({0, 3, 64}, {mpi_messages}, [](int rank, Engine& engine) {
    const std::array pairs{Comm::split(rank == 2 ? 1 : 0), Comm::split(rank == 1 ? 1 : 0)};
    for (const Comm& pair : pairs) {
      Request handshake = ibarrier(pair);
      poll_to_end(engine, handshake);
    }
    // Each is beyond the eager limit, and they are more than the receives that are posted ahead.
    std::vector<Words> blocks(20, input_of(rank, 100));
    std::vector<Request> requests;
    if (rank != 2) {
      for (Words& block : blocks) requests.push_back(ibcast(block, 1, pairs[0]));
    }
    gather();
    if (rank == 0) poll_to_rest(engine);
    gather();
    if (rank != 1) {
      Words block = input_of(rank, 100);
      Request request = ibcast(block, 1, pairs[1]);
      poll_to_end(engine, request);
      EXPECT_TRUE(same_words(block, input_of(2, 100)));
    }
    EXPECT_TRUE(rank != 0 || !ended(requests.front()));
    gather();
    for (Request& request : requests) poll_to_end(engine, request);
    EXPECT_TRUE(rank == 2 || same_words(blocks.back(), input_of(1, 100)));
  });
}

// One process cannot hold the 65,536 mappings of one node, but an arena is laid out for all ranks of its
// host.
TEST(Engines, SharedMemoryStaysUnderFourMebibytesARankWith256RanksOnAHost) {
  run_engines({0, 256}, {"0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"}, [](int rank, Engine& engine) {
    Sum sum{1000};
    Request request = sum.start();
    poll_to_end(engine, request);
    EXPECT_TRUE(rank != 0 || sum.right());
    gather();
    if (rank == 0) {
      std::size_t arenas = 0;
      for (const Mapping& mapping : shared_mappings()) {
        arenas += mapping.is_arena() ? 1 : 0;
        EXPECT_TRUE(!mapping.is_arena() || mapping.bytes < 4 << 20) << mapping.bytes;
      }
      EXPECT_EQ(arenas, 256 * 16);
    }
    gather();
  });
}

}  // namespace
}  // namespace hnbc::test
