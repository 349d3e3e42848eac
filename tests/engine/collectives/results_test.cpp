// Inputs on which other libraries have given wrong results.

#include <array>
#include <list>
#include <numeric>

#include "support/engine_fixture.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

using enum Collective;

class Results : public EngineTest {
 protected:
  /// Each member's view of one scenario, with each member as the root in turn.
  static void expect_right_at_every_root(const Venue& venue, Scenario scenario) {
    for (scenario.root = 0; scenario.root < venue.size; ++scenario.root, ++scenario.seed)
      EXPECT_TRUE(Trial(scenario, venue).run());
  }

  const Venue world = Venue::world();
};
INSTANTIATE_TEST_SUITE_P(, Results, testing::ValuesIn(small_configs()), testing::PrintToStringParamName());

TEST_P(Results, GatherAndScatterLeaveGapsAloneAndNeverReadJunk) {
  for (const Collective collective : {gather, gatherv, scatter, scatterv}) {
    for (const bool in_place : {false, true}) {
      expect_right_at_every_root(
          world,
          {.collective = collective, .items = 20, .in_place = in_place, .item_words = 6, .datatypes = true});
    }
  }
}

TEST_P(Results, ALongReduceNeverUsesANullOrWildReceiveBufferAwayFromTheRoot) {
  expect_right_at_every_root(world, {.collective = reduce, .items = long_count});
  const Words input = input_of(rank, long_count);
  for (int root = 0; root < ranks; ++root) {
    Words sum(rank == root ? long_count : 0);
    ireduce(input, buffer(sum.data(), std::ssize(input), MPI_UINT32_T), std::plus{}, root, MPI_COMM_WORLD)
        .wait();
    EXPECT_TRUE(same_words(sum, rank == root ? folded(ranks, long_count) : Words{}));
  }
}

TEST_P(Results, AReduceBetweenGroupsKeepsRankOrder) {
  if (ranks == 1) GTEST_SKIP() << "needs two ranks";
  const Venue groups = world.in_two_groups(ranks / 2);
  for (const std::size_t items : {1, 150}) {
    expect_right_at_every_root(groups, {.collective = reduce, .items = items, .op = OpForm::callable});
    expect_right_at_every_root(
        groups,
        {.collective = reduce, .items = items, .op = OpForm::borrowed, .item_words = 3, .datatypes = true});
  }
}

TEST_P(Results, AFutureBetweenGroupsHoldsTheOtherGroupsFold) {
  if (ranks == 1) GTEST_SKIP() << "needs two ranks";
  const Venue groups = world.in_two_groups(ranks / 2);
  const std::vector<int> others = groups.peers_of(rank);
  EXPECT_EQ(iallreduce(rank, std::plus{}, groups.comm()).get(), std::reduce(others.begin(), others.end()));
}

TEST_P(Results, EveryReductionSkipsThePaddingOfMinlocPairs) {
  struct Pair {
    double value;
    int owner;
    int padding;
  };
  constexpr int block = 30;
  const auto value_of = [](int owner, int item) { return (owner + item) % 3; };
  std::vector<Pair> input(block * ranks);
  for (int item = 0; item < std::ssize(input); ++item) input[item] = {1.0 * value_of(rank, item), rank, -1};
  std::vector<Pair> output(block, {0, 0, 77});
  const auto expect_least = [&](int first_item, int owners) {
    for (int item = 0; item < block && owners > 0; ++item) {
      int least = 0;
      for (int owner = 1; owner < owners; ++owner)
        least = value_of(owner, first_item + item) < value_of(least, first_item + item) ? owner : least;
      EXPECT_EQ(std::tuple(output[item].value, output[item].owner, output[item].padding),
                std::tuple(1.0 * value_of(least, first_item + item), least, 77));
    }
  };
  const Buffer<void> all = buffer(input.data(), std::ssize(input), MPI_DOUBLE_INT);
  const Buffer<void> first = buffer(input.data(), block, MPI_DOUBLE_INT);
  const Buffer<void> result = buffer(output.data(), block, MPI_DOUBLE_INT);
  ireduce(first, result, MPI_MINLOC, 0, MPI_COMM_WORLD).wait();
  expect_least(0, rank == 0 ? ranks : 0);
  ireduce_scatter_block(all, result, MPI_MINLOC, MPI_COMM_WORLD).wait();
  expect_least(rank * block, ranks);
  iscan(first, result, MPI_MINLOC, MPI_COMM_WORLD).wait();
  expect_least(0, rank + 1);
  iexscan(first, result, MPI_MINLOC, MPI_COMM_WORLD).wait();
  expect_least(0, rank);
  ireduce_scatter(all, result, std::vector<int>(ranks, block), MPI_MINLOC, MPI_COMM_WORLD).wait();
  expect_least(rank * block, ranks);
}

TEST_P(Results, AGridOrAnIntercommunicatorMayBeFreedBeforeItsFirstCollectivesEnd) {
  for (const Venue& venue : usual_venues()) {
    Trial once{{.collective = allgatherv, .items = 50}, venue};
    Trial again{{.collective = venue.is_inter() ? alltoallw : neighbor_alltoallw, .persistent = true}, venue};
    once.start();
    again.init();
    venue.free();
    const Venue successor = world.as_grid({1, ranks}, {1, 0});
    EXPECT_TRUE(Trial({neighbor_alltoallw}, successor).run());
    EXPECT_TRUE(again.run());
    EXPECT_TRUE(once.finish());
  }
}

TEST_P(Results, EachCollectiveEndsUnderMpiWait) {
  for (const Venue& venue : usual_venues()) {
    for_each_collective(venue, {.collective{}, .items = 100}, [&](const Scenario& scenario) {
      Trial trial{scenario, venue};
      trial.start();
      MPI_Request handle = static_cast<Request&>(trial.request()).to_mpi();
      EXPECT_EQ(MPI_Wait(&handle, MPI_STATUS_IGNORE), MPI_SUCCESS);
      EXPECT_TRUE(trial.finish());
    });
  }
}

TEST_P(Results, EachCollectiveMayBeTheFirstOnItsCommunicator) {
  const Venue groups = ranks > 1 ? world.in_two_groups(ranks / 2) : world;
  for (const Rule& rule : rules()) {
    const Scenario scenario{.collective = rule.collective, .items = 40, .root = last_rank};
    EXPECT_TRUE(Trial(scenario, world.as_ring()).run());
    if (groups.is_inter() && rule.is_defined_on(groups)) {
      EXPECT_TRUE(Trial(scenario, world.in_two_groups(ranks / 2)).run());
    }
  }
}

TEST_P(Results, PooledRequestsOfEveryKindStartFresh) {
  const std::array<Scenario, 6> kinds{
      {{.collective = allgather},
       {.collective = alltoallw, .item_words = 6, .datatypes = true},
       {.collective = scan, .persistent = true, .op = OpForm::borrowed, .item_words = 2, .datatypes = true},
       {.collective = bcast, .items = 0},
       {.collective = alltoallw, .items = 0, .persistent = true, .datatypes = true},
       {.collective = reduce_scatter, .in_place = true, .op = OpForm::callable}}};
  std::uint64_t seed = 0;
  for (const Scenario& first : kinds) {
    for (const Scenario& second : kinds) {
      for (Scenario scenario : {first, second}) {
        scenario.seed = ++seed;
        EXPECT_TRUE(Trial(scenario, world).run());
      }
    }
  }
}

TEST_P(Results, AlltoallwKeepsNeitherTheCallersArraysNorItsTypes) {
  const Words input = input_of(rank, 2 * ranks);
  Guarded output(3 * ranks);
  Request request;
  with_late_rank(last_rank, [&] {
    const MappedType spaced = strided_words(2, 2);
    std::vector<int> twos(ranks, 2);
    std::vector<int> ones(ranks, 1);
    std::vector<int> from(ranks);
    std::vector<int> to(ranks);
    for (int peer = 0; peer < ranks; ++peer) from[peer] = 8 * peer, to[peer] = 12 * peer;
    std::vector<MPI_Datatype> plain(ranks, MPI_UINT32_T);
    std::vector<MPI_Datatype> derived(ranks, spaced.handle());
    request = ialltoallw(blocks(input, twos, from, plain), blocks(output.words(), ones, to, derived),
                         MPI_COMM_WORLD);
    for (std::vector<int>* table : {&twos, &ones, &from, &to}) std::ranges::fill(*table, -1);
    std::ranges::fill(derived, MPI_DATATYPE_NULL);
  });
  const MappedType successor = strided_words(5, 3);
  request.wait();
  Words expected;
  for (int peer = 0; peer < ranks; ++peer) {
    const Words theirs = input_of(peer, 2 * ranks);
    expected.insert(expected.end(), {theirs[2 * rank], Guarded::guard, theirs[2 * rank + 1]});
  }
  EXPECT_TRUE(same_words(output.words(), expected));
}

TEST_P(Results, APersistentCollectiveWritesNothingUntilStartedAndReadsEachStartsInput) {
  const Venue ring = world.as_ring();
  for_each_collective(ring, {.collective{}, .persistent = true}, [&](const Scenario& scenario) {
    Trial trial{scenario, ring};
    trial.init();
    ibarrier(ring.comm()).wait();
    EXPECT_TRUE(trial.untouched());
    for (int start = 0; start < 5; ++start) EXPECT_TRUE(trial.run());
  });
}

TEST_P(Results, LongVectorsMayBeInPlace) {
  expect_all_right(world, {.collective{}, .items = long_count, .root = last_rank, .in_place = true});
}

TEST_P(Results, MoreShapesThanACommunicatorRemembersMayBePending) {
  std::list<Trial> trials;
  // It remembers up to 256.
  for (std::size_t items = 1; items <= 300; ++items)
    trials.emplace_back(Scenario{.collective = alltoallv, .items = items, .spread = Spread::even}, world);
  with_late_rank(0, [&] {
    for (Trial& trial : trials) trial.start();
  });
  for (Trial& trial : trials) EXPECT_TRUE(trial.finish());
}

TEST_P(Results, CallsThatDifferOnlyInTheirOffsetsAreKeptApart) {
  const std::vector<int> ones(ranks, 1);
  std::vector<int> offsets(ranks);
  std::iota(offsets.begin(), offsets.end(), 0);
  std::vector<int> all(ranks);
  for (int turn = 0; turn < 2 * ranks; ++turn) {
    iallgatherv(rank, blocks(all, ones, offsets), MPI_COMM_WORLD).wait();
    for (int peer = 0; peer < ranks; ++peer) EXPECT_EQ(all[offsets[peer]], peer);
    std::rotate(offsets.begin(), offsets.begin() + 1, offsets.end());
  }
}

TEST_P(Results, BlocksWithoutOffsetsFollowEachOther) {
  std::vector<std::size_t> counts(ranks);
  std::iota(counts.begin(), counts.end(), 0);
  Words expected;
  for (int peer = 0; peer < ranks; ++peer)
    std::ranges::copy(input_of(peer, peer), std::back_inserter(expected));
  const Words mine = input_of(rank, rank);
  Guarded all(expected.size());
  iallgatherv(mine, blocks(all.words(), counts), MPI_COMM_WORLD).wait();
  EXPECT_TRUE(same_words(all.words(), expected));

  Guarded back(rank);
  iscatterv(blocks(std::as_const(expected), counts), back.words(), last_rank, MPI_COMM_WORLD).wait();
  EXPECT_TRUE(same_words(back.words(), mine));
}

TEST_P(Results, BlocksMayLieAtAbsoluteAddressesFromMpiBottom) {
  const Words input = input_of(rank, ranks);
  Guarded output(ranks);
  const WordsFromBottom w{input, output.words()};
  void* const bottom = MPI_BOTTOM;
  ialltoallw(blocks(bottom, w.ones, w.zeros, w.from), blocks(bottom, w.ones, w.zeros, w.to), MPI_COMM_WORLD)
      .wait();
  for (int peer = 0; peer < ranks; ++peer) EXPECT_EQ(output.words()[peer], input_of(peer, ranks)[rank]);

  iallgather(buffer(bottom, 1, w.from[0]), buffer(bottom, ranks, w.to[0]), MPI_COMM_WORLD).wait();
  for (int peer = 0; peer < ranks; ++peer) EXPECT_EQ(output.words()[peer], input_of(peer, 1)[0]);
}

TEST_P(Results, EmptyTypesAtOneEndMatchZeroCountsAtTheOther) {
  const MappedType empty = strided_words(0, 1);
  for (const Venue& venue : usual_venues()) {
    for_each_collective(venue, {.collective{}, .items = 0}, [&](const Scenario& scenario) {
      Trial trial{scenario, venue};
      Arguments call = trial.arguments();
      const auto make_empty = [&](Buffer<void>& memory, Tables& tables) {
        memory = {nullptr, 0, MPI_UINT32_T};
        std::ranges::fill(tables.offsets, 0);
        if (rank % 2 == 0) return;
        memory = {nullptr, 5 * std::ssize(tables.counts), empty.handle()};
        std::ranges::fill(tables.counts, 5);
        std::ranges::fill(tables.types, empty.handle());
      };
      make_empty(call.send, call.send_tables);
      make_empty(call.receive, call.receive_tables);
      EXPECT_FALSE(error_of([&] { std::get<Request>(launch(scenario, call)).wait(); })) << scenario;
      EXPECT_TRUE(Trial({.collective = scenario.collective}, venue).run());
    });
  }
}

TEST_P(Results, OneRankAloneCopiesItsInput) {
  MPI_Comm self = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_SELF, &self);
  const Venue alone = Venue{self}.as_ring();
  for (const bool in_place : {false, true})
    expect_all_right(alone,
                     {.collective{}, .items = 50, .in_place = in_place, .item_words = 6, .datatypes = true});

  const Words input = input_of(rank, 3);
  Words output(3);
  ialltoall(input, output, MPI_COMM_SELF).wait();
  EXPECT_TRUE(same_words(output, input));
}

TEST_P(Results, PeriodicDimensionsOfOneOrTwoRanksKeepTheirHalosApart) {
  for (const std::vector<int>& sizes : {std::vector{1}, {2}, {2, 1}, {4, 1, 1}, {2, 2}}) {
    std::vector<int> members(std::reduce(sizes.begin(), sizes.end(), 1, std::multiplies{}));
    if (std::ssize(members) > ranks) continue;
    std::iota(members.begin(), members.end(), 0);
    const Venue some = Venue::of(members);
    if (some.comm() == MPI_COMM_NULL) continue;
    const Venue grid = some.as_grid(sizes, std::vector<int>(sizes.size(), 1));
    std::vector<int> sent(2 * sizes.size());
    std::iota(sent.begin(), sent.end(), 100 * rank);
    std::vector<int> got(sent.size());
    ineighbor_alltoall(sent, got, grid.comm()).wait();
    for (int slot = 0; slot < std::ssize(got); ++slot)
      EXPECT_EQ(got[slot], 100 * grid.sources[rank][slot] + (slot ^ 1));
  }
}

TEST_P(Results, RepeatedEdgesKeepTheirOrder) {
  Adjacency around(ranks);
  for (int member = 0; member < ranks; ++member) {
    const int next = (member + 1) % ranks;
    const int previous = (member + last_rank) % ranks;
    around[member] = {next, member, previous, next, previous, previous, member, next};
  }
  for (const Venue& graph : {world.as_graph(around), world.as_distributed_graph(around, around)}) {
    for (const Collective collective :
         {neighbor_allgather, neighbor_allgatherv, neighbor_alltoall, neighbor_alltoallv, neighbor_alltoallw})
      EXPECT_TRUE(Trial({.collective = collective, .items = 60}, graph).run());
  }
}

TEST_P(Results, AHaloExchangeNeverLooksAtTheBlocksOfMissingNeighbours) {
  // A row of cells that has a ghost cell only where it has a neighbour.
  const Venue line = world.as_grid({ranks}, {0});
  const int first = rank == 0 ? 0 : 1;
  const int last = first + 2;
  Guarded memory(last + (rank == last_rank ? 1 : 2));
  const std::span<Word> row = memory.words();
  std::ranges::copy(input_of(rank, 3), row.begin() + first);
  Words expected = input_of(rank, 3);
  if (rank != 0) expected.insert(expected.begin(), input_of(rank - 1, 3).back());
  if (rank != last_rank) expected.push_back(input_of(rank + 1, 3).front());

  ineighbor_alltoallv(blocks(row, {1, 1}, {first, last}), blocks(row, {1, 1}, {first - 1, last + 1}),
                      line.comm())
      .wait();
  EXPECT_TRUE(same_words(row, expected));

  // The same with the blocks of a missing neighbour on top of each other.
  ineighbor_alltoallv(blocks(row, {1, 1}, {first, last}),
                      blocks(row, {1, 1}, {0, rank == last_rank ? last : last + 1}), line.comm())
      .wait();
  EXPECT_TRUE(same_words(row, expected));
}

}  // namespace
}  // namespace hnbc::test
