// What the collectives compute, through every form of MPI's calls.

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <list>
#include <numeric>

#include "fixture.hpp"
#include "mpi_trial.hpp"

namespace hnbc::test {
namespace {

using DropInResults = DropInTest;

// TEST_SEED sets the first seed and TEST_ROUNDS their number.
TEST_F(DropInResults, RandomCallsOfEveryFormMatchPlainCode) {
  const Venue world = Venue::world();
  const std::uint64_t first = setting("TEST_SEED", 0);
  for (std::uint64_t seed = first; seed < first + setting("TEST_ROUNDS", 18); ++seed) {
    SCOPED_TRACE(testing::Message() << "TEST_SEED=" << seed);
    std::mt19937_64 random{seed};
    const auto one_in = [&](int chances) { return random() % chances == 0; };
    const Venue venue = ranks > 1 && seed / 6 % 3 == 2
                            ? world.in_two_groups(1 + static_cast<int>(random() % last_rank))
                            : with_random_topology(world, random);
    std::list<MpiTrial> trials;
    for_each_collective(venue, {}, [&](Scenario scenario) {
      scenario.items = std::array<std::size_t, 5>{0, 1, 9, 70, 3000}[random() % 5];
      scenario.root = static_cast<int>(random() % ranks);
      scenario.in_place = one_in(3);
      scenario.persistent = seed % 3 == 2;
      scenario.spread = one_in(3) ? Spread::mostly_empty : Spread::uneven;
      scenario.op = one_in(2) ? OpForm::borrowed : OpForm::predefined;
      scenario.item_words = one_in(2) ? 1 : 6;
      scenario.datatypes =
          one_in(2) && (scenario.op == OpForm::borrowed || !rule_of(scenario.collective).folds());
      scenario.seed = random() >> 8;
      trials
          .emplace_back(scenario, venue, seed % 3 == 0 ? Form::blocking : Form::nonblocking,
                        seed / 3 % 2 == 0 ? Counts::plain : Counts::large)
          .start();
    });
    trials.reverse();
    for (MpiTrial& trial : trials) EXPECT_TRUE(trial.finish());
    for (MpiTrial& trial : trials) EXPECT_TRUE(!trial.persistent() || trial.run());
  }
}

TEST_F(DropInResults, EachCollectiveMayBeTheFirstOnItsCommunicator) {
  const Venue world = Venue::world();
  for (const Rule& rule : rules())
    EXPECT_TRUE(
        MpiTrial({.collective = rule.collective, .root = last_rank}, world.as_ring(), Form::blocking).run());
}

TEST_F(DropInResults, LongVectorsWorkAtEveryRootAndInPlace) {
  const Venue world = Venue::world();
  for (int root = 0; root < ranks; ++root) {
    EXPECT_TRUE(MpiTrial({.collective = Collective::reduce, .items = 49'153, .root = root}, world).run());
    EXPECT_TRUE(
        MpiTrial({.collective = Collective::gatherv, .root = root, .item_words = 6, .datatypes = true}, world)
            .run());
  }
  for (const Collective collective : {Collective::alltoall, Collective::reduce})
    EXPECT_TRUE(MpiTrial({.collective = collective, .items = 49'153, .in_place = true}, world).run());
}

TEST_F(DropInResults, AReduceBetweenGroupsKeepsRankOrder) {
  if (ranks == 1) GTEST_SKIP() << "needs two ranks";
  const Venue groups = Venue::world().in_two_groups(ranks / 2);
  for (int root = 0; root < ranks; ++root) {
    EXPECT_TRUE(MpiTrial({.collective = Collective::reduce,
                          .root = root,
                          .op = OpForm::borrowed,
                          .item_words = 3,
                          .datatypes = true},
                         groups)
                    .run());
  }
}

TEST_F(DropInResults, OneRankAloneCopiesItsInput) {
  MPI_Comm self = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_SELF, &self);
  expect_all_right_in_mpi(Venue{self}.as_ring());
  EXPECT_TRUE(MpiSum(3, 0, MPI_COMM_SELF).run());
}

TEST_F(DropInResults, ShortPeriodicDimensionsAndRepeatedEdgesKeepTheirSlots) {
  const Venue world = Venue::world();
  Adjacency around(ranks);
  for (int member = 0; member < ranks; ++member) {
    const int after = (member + 1) % ranks;
    const int before = (member + last_rank) % ranks;
    around[member] = {after, member, before, after, before, before, member, after};
  }
  for (const Venue& venue :
       {world.as_grid({ranks, 1, 1}, {1, 1, 1}), world.as_distributed_graph(around, around)}) {
    for (const Collective collective : {Collective::neighbor_alltoall, Collective::neighbor_alltoallv})
      EXPECT_TRUE(MpiTrial({collective}, venue).run());
  }
}

TEST_F(DropInResults, RanksMayDescribeOneSignatureDifferently) {
  for (const int count : {6, 385, 8193, 16'385}) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    const int cyclic = MPI_DISTRIBUTE_CYCLIC;
    const int one = 1;
    const int two = 2;
    const int twice = 2 * count;
    if (rank % 3 == 0) MPI_Type_contiguous(count, MPI_UINT32_T, &type);
    if (rank % 3 == 1)
      MPI_Type_create_darray(2, 0, 1, &twice, &cyclic, &one, &two, MPI_ORDER_C, MPI_UINT32_T, &type);
    if (rank % 3 == 2) MPI_Type_vector(count, 1, 2, MPI_UINT32_T, &type);
    MPI_Type_commit(&type);
    const Words sent = input_of(0, count);
    Words memory = rank == 0 ? sent : Words(twice, Guarded::guard);
    Words expected = memory;
    for (int item = 0; item < count; ++item) expected[rank % 3 == 0 ? item : 2 * item] = sent[item];
    MPI_Bcast(memory.data(), rank == 0 ? count : 1, rank == 0 ? MPI_UINT32_T : type, 0, MPI_COMM_WORLD);
    EXPECT_TRUE(same_words(memory, expected));
    MPI_Type_free(&type);
  }
}

TEST_F(DropInResults, EmptyIsJudgedInBytes) {
  const MappedType empty = strided_words(0, 1);
  EXPECT_EQ(MPI_Bcast(nullptr, rank == 0 ? 5 : 0, rank == 0 ? empty.handle() : MPI_INT, 0, MPI_COMM_WORLD),
            MPI_SUCCESS);
  EXPECT_EQ(MPI_Alltoall(nullptr, 5, empty.handle(), nullptr, 0, MPI_DATATYPE_NULL, MPI_COMM_WORLD),
            MPI_SUCCESS);
  EXPECT_EQ(MPI_Allreduce(nullptr, nullptr, 0, MPI_INT, MPI_SUM, MPI_COMM_WORLD), MPI_SUCCESS);
  EXPECT_TRUE(MpiSum{}.run());
}

TEST_F(DropInResults, TablesThatMpiIgnoresMayBeNull) {
  std::vector<int> ones(ranks, 1);
  std::vector<int> places(ranks);
  std::iota(places.begin(), places.end(), 0);
  std::vector<int> all(ranks, -1);
  const bool root = rank == 0;
  MPI_Gatherv(&rank, 1, MPI_INT, root ? all.data() : nullptr, root ? ones.data() : nullptr,
              root ? places.data() : nullptr, root ? MPI_INT : MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
  EXPECT_TRUE(!root || all == places);
  std::ranges::fill(all, rank);
  MPI_Alltoallv(MPI_IN_PLACE, nullptr, nullptr, MPI_DATATYPE_NULL, all.data(), ones.data(), places.data(),
                MPI_INT, MPI_COMM_WORLD);
  EXPECT_EQ(all, places);
}

TEST_F(DropInResults, MpiBottomIsNeitherNullNorInPlace) {
  const Words input = input_of(rank, ranks);
  Guarded output(ranks);
  const WordsFromBottom w{input, output.words()};
  MPI_Alltoallw(MPI_BOTTOM, w.ones.data(), w.zeros.data(), w.from.data(), MPI_BOTTOM, w.ones.data(),
                w.zeros.data(), w.to.data(), MPI_COMM_WORLD);
  for (int peer = 0; peer < ranks; ++peer) EXPECT_EQ(output.words()[peer], input_of(peer, ranks)[rank]);
}

TEST_F(DropInResults, AUsersOpSeesItemsAtTheirLowerBound) {
  for (const MPI_Aint shift : {-(1 << 20), 1 << 20}) {
    const MappedType type = word_at(shift);
    const ComposeOp op{type};
    const Words input = input_of(rank, 1);
    Words output(1);
    const auto base = [shift](const Words& words) {
      return reinterpret_cast<void*>(reinterpret_cast<MPI_Aint>(words.data()) - shift);
    };
    MPI_Allreduce(base(input), base(output), 1, type.handle(), op.handle(), MPI_COMM_WORLD);
    EXPECT_TRUE(same_words(output, folded(ranks, 1, 0, compose)));
  }
}

template <class T>
std::vector<T> reduced(std::vector<T> items, MPI_Datatype type, MPI_Op op) {
  MPI_Allreduce(MPI_IN_PLACE, items.data(), static_cast<int>(items.size()), type, op, MPI_COMM_WORLD);
  return items;
}

TEST_F(DropInResults, NarrowIntegersWrapAndUnsignedOnesCompareAsSuch) {
  for (std::size_t count = 1; count <= 130; ++count) {
    EXPECT_EQ(reduced(std::vector<std::int8_t>(count, 100), MPI_INT8_T, MPI_SUM),
              std::vector(count, static_cast<std::int8_t>(100 * ranks)));
    std::uint16_t product = 1;
    for (int factor = 0; factor < ranks; ++factor) product *= 1001U;
    EXPECT_EQ(reduced(std::vector<std::uint16_t>(count, 1001), MPI_UINT16_T, MPI_PROD),
              std::vector(count, product));
    EXPECT_EQ(reduced(std::vector(count, rank == 0 ? 0UL : ~0UL), MPI_UNSIGNED_LONG, MPI_MIN),
              std::vector(count, 0UL));
  }
}

TEST_F(DropInResults, ANanWinsWhoeverHoldsIt) {
  for (int holder = 0; holder < ranks; ++holder) {
    const std::vector mine{rank == holder ? std::numeric_limits<double>::quiet_NaN() : 1.0};
    EXPECT_TRUE(std::isnan(reduced(mine, MPI_DOUBLE, MPI_MIN).front()));
  }
}

TEST_F(DropInResults, FloatSumsHaveTheSameBitsOnAllRanksAndInAllRuns) {
  std::mt19937_64 random{static_cast<std::uint64_t>(rank)};
  std::vector<float> mine(5000);
  for (float& item : mine)
    item = std::ldexp(static_cast<float>(random() % 2001) - 1000, static_cast<int>(random() % 40));
  std::vector<float> first = reduced(mine, MPI_FLOAT, MPI_SUM);
  MPI_Bcast(first.data(), 5000, MPI_FLOAT, 0, MPI_COMM_WORLD);
  for (int late = 0; late < ranks; ++late) {
    std::vector<float> again(mine.size());
    MPI_Request request = MPI_REQUEST_NULL;
    with_late_rank(late, [&] {
      MPI_Iallreduce(mine.data(), again.data(), 5000, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &request);
    });
    finish(request);
    EXPECT_EQ(again, first);
  }
}

TEST_F(DropInResults, AnOpThatOnlyTheLibraryDefinesStillWorks) {
#if defined(MPICH) && defined(MPI_LOGICAL16)
  // A logical of 16 bytes, for which hnbc has no kernel.
  const auto truth = [](bool value) {
    return std::vector<std::array<std::int64_t, 2>>(9, {value ? 1 : 0, 0});
  };
  EXPECT_EQ(reduced(truth(rank == last_rank), MPI_LOGICAL16, MPI_LOR), truth(true));
#elif MPICH_NUMVERSION >= 40300000
  GTEST_SKIP() << "no op is known that this MPICH defines and hnbc does not";
#else
  EXPECT_EQ(reduced(std::vector<char>(9, 3), on_mpich ? MPI_CHARACTER : MPI_BYTE, MPI_SUM),
            std::vector(9, static_cast<char>(3 * ranks)));
#endif
}

TEST_F(DropInResults, OneBufferPassedTwiceWorksAsItDoesOnOpenMpi) {
  struct {
    double value;
    int owner;
  } least{-1.0 * rank, rank};
  MPI_Allreduce(&least, &least, 1, MPI_DOUBLE_INT, MPI_MINLOC, MPI_COMM_WORLD);
  EXPECT_EQ(least.owner, last_rank);
  int sum = 1;
  MPI_Reduce(&sum, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  EXPECT_EQ(sum, rank == 0 ? ranks : 1);

  std::vector<int> places(ranks);
  std::iota(places.begin(), places.end(), 0);
  for (const int own : {rank, 0}) {
    std::vector<int> all(ranks, -1);
    all[own] = rank;
    MPI_Allgather(&all[own], 1, MPI_INT, all.data(), 1, MPI_INT, MPI_COMM_WORLD);
    EXPECT_EQ(all, places);
  }
  std::vector<int> row = rank == 0 ? places : std::vector(ranks, -1);
  MPI_Scatterv(row.data(), std::vector(ranks, 1).data(), places.data(), MPI_INT, row.data(), 1, MPI_INT, 0,
               MPI_COMM_WORLD);
  EXPECT_EQ(row.front(), rank);
}

TEST_F(DropInResults, TheProgramMayHaveAnEngineOfItsOwn) {
  const Engine engine = make_engine({.nodes = mpi_messages});
  const Comm comm = Comm::dup();
  Sum native{5000, 1, comm};
  MpiSum served{5000, 2, comm};
  Request first = native.start();
  std::array requests{served.start(), first.to_mpi()};
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  EXPECT_TRUE(native.right());
  EXPECT_TRUE(served.right());
}

TEST_F(DropInResults, MemoryFromAllocMemServesCollectivesAndTheLibrary) {
  for (const int block : {1, 50'000}) {
    const std::size_t count = std::size_t{1} * block * ranks;
    const auto bytes = static_cast<MPI_Aint>(count * sizeof(Word));
    Word* memory = nullptr;
    ASSERT_EQ(MPI_Alloc_mem(bytes, MPI_INFO_NULL, &memory), MPI_SUCCESS);
    Words got(count);
    for (Word salt = 0; salt < 3; ++salt) {
      std::ranges::copy(input_of(rank, count, salt), memory);
      MPI_Allreduce(memory, got.data(), block * ranks, MPI_UINT32_T, MPI_SUM, MPI_COMM_WORLD);
      EXPECT_TRUE(same_words(got, folded(ranks, count, salt)));
    }
    MPI_Sendrecv(memory, block * ranks, MPI_UINT32_T, next, 0, got.data(), block * ranks, MPI_UINT32_T,
                 previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_TRUE(same_words(got, input_of(previous, count, 2)));
    if (ranks == 2) {
      MPI_Win window = MPI_WIN_NULL;
      MPI_Win_create(memory, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
      MPI_Win_fence(0, window);
      MPI_Get(got.data(), block, MPI_UINT32_T, rank, 0, block, MPI_UINT32_T, window);
      MPI_Win_fence(0, window);
      MPI_Win_free(&window);
      EXPECT_EQ(got.front(), memory[0]);
    }
    EXPECT_EQ(MPI_Free_mem(memory), MPI_SUCCESS);
  }
}

}  // namespace
}  // namespace hnbc::test
