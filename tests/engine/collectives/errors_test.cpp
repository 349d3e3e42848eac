// Calls that are wrong on one rank, and ranks that disagree.

#include <climits>

#include "support/engine_fixture.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

using enum Collective;

/// Only one rank makes each bad call. So if it sent anything, or took a place in the order of collectives,
/// the good call that follows would fail or hang.
class BadCall : public JobTest {
 protected:
  using Spoil = std::function<void(Arguments&)>;

  void expect_refused(const Venue& venue, Scenario scenario, Fault fault, std::string_view words,
                      const Spoil& spoil) const {
    scenario.spread = Spread::even;
    for (const bool persistent : {false, true}) {
      scenario.persistent = persistent;
      Trial trial{scenario, venue};
      if (venue.self == 0) {
        Arguments call = trial.arguments();
        spoil(call);
        EXPECT_TRUE(fails(fault, words, [&] { std::ignore = launch(scenario, call); })) << scenario;
        EXPECT_TRUE(trial.untouched());
      }
      if (rule_of(scenario.collective).is_defined_on(venue)) {
        EXPECT_TRUE(trial.run());
      }
    }
  }

  /// One buffer of a call, as the root or rank 0 has it.
  struct Side {
    Buffer<void> Arguments::*memory;
    Tables Arguments::*tables;
    std::string_view name;
    Cut cut;
    bool has_blocks;
  };

  static void for_each_side(const std::function<void(const Rule&, const Side&)>& action) {
    for (const Rule& rule : rules()) {
      if (rule.collective == barrier) continue;
      if (rule.collective != bcast) {
        action(rule, {&Arguments::send, &Arguments::send_tables, "the send buffer", rule.send_cut(),
                      rule.sends == Sends::a_block_each});
      }
      if (rule.collective != exscan) {
        action(rule, {&Arguments::receive, &Arguments::receive_tables, "the receive buffer",
                      rule.receive_cut(), !rule.folds() && rule.flow != Flow::from_root});
      }
    }
  }

  const Engine engine = make_engine();
  const Venue world = Venue::world();
  const Venue ring = world.as_ring();
};

TEST_F(BadCall, ARootOutsideTheCommunicator) {
  for (const Venue& venue : usual_venues()) {
    std::vector<int> roots{static_cast<int>(venue.peers_of(0).size()), INT_MAX, INT_MIN};
    if (!venue.is_inter()) roots.insert(roots.end(), {MPI_ROOT, MPI_PROC_NULL});
    for (const Collective collective : {bcast, reduce, gather, gatherv, scatter, scatterv}) {
      for (const int root : roots)
        expect_refused(venue, {collective}, Fault::root, "root is",
                       [&](Arguments& call) { call.root = root; });
    }
  }
}

TEST_F(BadCall, ANegativeCount) {
  for_each_side([&](const Rule& rule, const Side& side) {
    expect_refused(ring, {rule.collective}, Fault::count, side.name, [&](Arguments& call) {
      if (side.cut == Cut::equal) (call.*side.memory).count = -1;
      (call.*side.tables).counts.back() = -1;
    });
  });
}

TEST_F(BadCall, MoreBytesThanCanBeAddressed) {
  for_each_side([&](const Rule& rule, const Side& side) {
    if (side.cut != Cut::equal) return;
    expect_refused(ring, {rule.collective}, Fault::count, side.name, [&](Arguments& call) {
      (call.*side.memory).count = INT64_MAX / (2 * ranks) * (2 * ranks);
    });
  });
}

TEST_F(BadCall, ATableOfTheWrongLength) {
  for_each_side([&](const Rule& rule, const Side& side) {
    const auto expect = [&](std::string_view table, const std::function<void(Tables&)>& spoil) {
      expect_refused(ring, {rule.collective}, Fault::argument, table,
                     [&](Arguments& call) { spoil(call.*side.tables); });
    };
    if (side.cut == Cut::equal) return;
    expect("counts", [](Tables& tables) { tables.counts.pop_back(); });
    expect("counts", [](Tables& tables) { tables.counts.push_back(0); });
    if (!rule.folds()) expect("offsets", [](Tables& tables) { tables.offsets.clear(); });
    if (side.cut == Cut::typed) expect("datatypes", [](Tables& tables) { tables.types.pop_back(); });
  });
}

TEST_F(BadCall, ABlockOutsideItsBuffer) {
  for_each_side([&](const Rule& rule, const Side& side) {
    if (side.cut != Cut::counted) return;
    expect_refused(ring, {rule.collective}, Fault::buffer, side.name,
                   [&](Arguments& call) { --(call.*side.memory).count; });
    if (rule.folds()) return;
    for (const std::int64_t offset : {std::int64_t{-1}, INT64_MAX, INT64_MIN}) {
      expect_refused(ring, {rule.collective}, Fault::buffer, "block 0 of " + std::string{side.name},
                     [&](Arguments& call) { (call.*side.tables).offsets.front() = offset; });
    }
  });
}

TEST_F(BadCall, ATypedBlockOutsideItsBuffer) {
  const MappedType spaced = strided_words(2, 2);
  const std::vector<MPI_Datatype> types(ranks, spaced.handle());
  std::vector<int> counts(ranks, 0);
  counts[rank] = 1;
  const Words input = input_of(rank, 3);
  Guarded output(4);
  const auto exchange = [&](std::int64_t offset) {
    ialltoallw(blocks(input, counts, std::vector<int>(ranks, 0), types),
               blocks(output.words(), counts, std::vector(ranks, offset), types), MPI_COMM_WORLD)
        .wait();
  };
  for (const std::int64_t offset : {std::int64_t{-1}, std::int64_t{5}, INT64_MAX, INT64_MIN})
    EXPECT_TRUE(fails(Fault::buffer, "of the receive buffer", [&] { exchange(offset); })) << offset;
  exchange(4);
  EXPECT_TRUE(same_words(output.words(), Words{Guarded::guard, input[0], Guarded::guard, input[2]}));
}

TEST_F(BadCall, ABufferThatDoesNotMakeEqualBlocks) {
  for_each_side([&](const Rule& rule, const Side& side) {
    if (side.cut != Cut::equal || !side.has_blocks) return;
    expect_refused(ring, {rule.collective}, Fault::count, side.name,
                   [&](Arguments& call) { --(call.*side.memory).count; });
  });
}

TEST_F(BadCall, ABlockForItselfThatDoesNotFit) {
  for_each_side([&](const Rule& rule, const Side& side) {
    if (rule.collective == bcast || rule.collective == exscan || rule.flow == Flow::along_edges) return;
    expect_refused(ring, {rule.collective}, Fault::count, side.name, [&](Arguments& call) {
      if (side.cut == Cut::equal) (call.*side.memory).count -= side.has_blocks ? ranks : 1;
      if (side.cut != Cut::equal) --(call.*side.tables).counts.front();
    });
  });
  expect_refused(world.as_grid({ranks, 1}, {1, 1}), {neighbor_alltoallv}, Fault::count, "the receive buffer",
                 [](Arguments& call) { --call.receive_tables.counts.back(); });
}

TEST_F(BadCall, ANullOrUncommittedDatatype) {
  MPI_Datatype uncommitted = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(1, MPI_UINT32_T, &uncommitted);
  for_each_side([&](const Rule& rule, const Side& side) {
    for (MPI_Datatype type : {MPI_DATATYPE_NULL, uncommitted}) {
      expect_refused(ring, {rule.collective}, Fault::datatype, side.name, [&](Arguments& call) {
        (call.*side.memory).type = (call.*side.tables).types.back() = type;
      });
    }
  });
  MPI_Type_free(&uncommitted);
}

TEST_F(BadCall, ANullBuffer) {
  for_each_side([&](const Rule& rule, const Side& side) {
    expect_refused(ring, {rule.collective}, Fault::buffer, side.name,
                   [&](Arguments& call) { (call.*side.memory).address = nullptr; });
  });
}

TEST_F(BadCall, OneBufferForBothWithoutInPlace) {
  for (const Collective collective :
       {reduce, reduce_scatter_block, scan, gather, scatter, allgather, alltoall}) {
    expect_refused(ring, {collective}, Fault::buffer, "hnbc::in_place",
                   [](Arguments& call) { call.send.address = call.receive.address; });
  }
}

TEST_F(BadCall, InPlaceWhereMpiForbidsIt) {
  const auto expect = [&](const Venue& venue, Scenario scenario, Buffer<void> Arguments::*memory) {
    expect_refused(venue, scenario, Fault::buffer, "cannot be MPI_IN_PLACE",
                   [&](Arguments& call) { (call.*memory).address = MPI_IN_PLACE; });
  };
  for_each_side([&](const Rule& rule, const Side& side) {
    const bool scatters = rule.collective == scatter || rule.collective == scatterv;
    if (rule.flow == Flow::along_edges || (side.memory == &Arguments::send) == scatters)
      expect(ring, {rule.collective}, side.memory);
  });
  if (ranks == 1) return;
  const Venue groups = world.in_two_groups(ranks / 2);
  for (const Venue* venue : {&world, &groups}) {
    for (const Collective collective : {reduce, gather, gatherv})
      expect(*venue, {.collective = collective, .root = last_rank}, &Arguments::send);
    for (const Collective collective : {scatter, scatterv})
      expect(*venue, {.collective = collective, .root = last_rank}, &Arguments::receive);
  }
  for (const Rule& rule : rules()) {
    if (rule.flow == Flow::among_all) expect(groups, {rule.collective}, &Arguments::send);
  }
}

TEST_F(BadCall, ANeighbourhoodCallWithoutATopology) {
  const Venue groups = ranks > 1 ? world.in_two_groups(ranks / 2) : world;
  for (const Rule& rule : rules()) {
    if (rule.flow != Flow::along_edges) continue;
    for (const Venue* venue : {&world, &groups}) {
      expect_refused(ring, {rule.collective}, Fault::topology, "comm",
                     [&](Arguments& call) { call.comm = venue->comm(); });
      EXPECT_TRUE(Trial({allgather}, *venue).run());
    }
  }
}

TEST_F(BadCall, AScanOnAnIntercommunicator) {
  if (ranks == 1) GTEST_SKIP() << "needs two ranks";
  const Venue groups = world.in_two_groups(ranks / 2);
  for (const Collective collective : {scan, exscan}) {
    expect_refused(world, {collective}, Fault::communicator, "comm is an intercommunicator",
                   [&](Arguments& call) { call.comm = groups.comm(); });
    EXPECT_TRUE(Trial({allgather}, groups).run());
  }
}

TEST_F(BadCall, ARestartOnBuffersOfAnotherShape) {
  const Words mine = input_of(rank, 2);
  Words all(2 * ranks);
  PersistentRequest apart = allgather_init(mine, all, MPI_COMM_WORLD);
  PersistentRequest joined = allgather_init(in_place, all, MPI_COMM_WORLD);
  if (rank == 0) {
    std::vector<float> floats(all.size());
    EXPECT_TRUE(fails(Fault::buffer, "the send buffer", [&] { apart.start(mine.front(), all); }));
    EXPECT_TRUE(fails(Fault::buffer, "the receive buffer", [&] { apart.start(mine, floats); }));
    EXPECT_TRUE(fails(Fault::buffer, "the receive buffer", [&] { apart.start(mine, all.front()); }));
    EXPECT_TRUE(fails(Fault::buffer, "the send buffer", [&] { apart.start(in_place, all); }));
    EXPECT_TRUE(fails(Fault::buffer, "overlaps", [&] { apart.start(std::span{all}.first(2), all); }));
    EXPECT_TRUE(fails(Fault::buffer, "hnbc::in_place", [&] { joined.start(mine, all); }));
    EXPECT_FALSE(apart.active() || joined.active());
  }
  apart.start();
  apart.wait();
  EXPECT_TRUE(same_words(std::span{all}.last(2), input_of(last_rank, 2)));
}

using Mismatch = EngineTest;
INSTANTIATE_TEST_SUITE_P(, Mismatch, testing::ValuesIn(small_configs()), testing::PrintToStringParamName());

TEST_P(Mismatch, ABcastOfAnotherSizeFailsBesideACollectiveThatDoesNot) {
  if (ranks == 1) GTEST_SKIP() << "needs two ranks";
  Guarded data(rank == last_rank ? 10 : 100);
  Sum sum{100};
  Request wrong = ibcast(data.words(), 0, MPI_COMM_WORLD);
  Request valid = sum.start();
  valid.wait();
  EXPECT_TRUE(sum.right());
  if (rank == last_rank) {
    EXPECT_TRUE(fails(Fault::mismatch, "400 bytes", [&] { wrong.wait(); }));
  }
  std::ignore = error_of([&] { wrong.wait(); });
}

TEST_P(Mismatch, SizesThatDifferNeverOverrunOrPassForSuccess) {
  if (ranks == 1) GTEST_SKIP() << "needs two ranks";
  struct Sizes {
    std::size_t odd;
    std::size_t usual;
  };
  for (const Venue& venue : usual_venues()) {
    for (const Sizes sizes : {Sizes{0, 3}, {3, 0}, {4, 3}, {200, 201}}) {
      const int odd = sizes.odd > sizes.usual ? 0 : last_rank;
      const Scenario like{
          .collective{}, .items = rank == odd ? sizes.odd : sizes.usual, .spread = Spread::even};
      for_each_collective(venue, like, [&](const Scenario& scenario) {
        Trial trial{scenario, venue};
        const std::optional<Error> error = error_of([&] { EXPECT_TRUE(trial.run()); });
        EXPECT_EQ(error ? error->fault() : Fault::mismatch, Fault::mismatch) << scenario;
        bool affected = false;
        for (int other = 0; other < ranks; ++other)
          affected |= (other == odd) != (rank == odd) && trial.hears_from(other);
        // An empty result is right even if the rank that passes it on is the one to find the fault.
        EXPECT_TRUE(error || !affected || scenario.items == 0) << scenario;
        const bool harmless = on_all_ranks(!affected);
        EXPECT_TRUE(!on_all_ranks(!error) || harmless) << scenario;
        trial.wipe();
        EXPECT_TRUE(trial.untouched());
      });
    }
    expect_all_right(venue);
  }
}

}  // namespace
}  // namespace hnbc::test
