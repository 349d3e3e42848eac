// HNBC_CHECK: silent on right programs, and the same words on all ranks for wrong ones.

#include <array>
#include <numeric>

#include "dice.hpp"
#include "support/engine_fixture.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

struct Checked {
  Variable check{"HNBC_CHECK", "1"};
};

/// A committed struct of consecutive members.
class Record {
 public:
  Record(std::initializer_list<MPI_Datatype> members) {
    std::vector<MPI_Aint> offsets;
    for (std::size_t member = 0; member < members.size(); ++member) offsets.push_back(16 * member);
    const std::vector<int> lengths(members.size(), 1);
    MPI_Type_create_struct(std::ssize(lengths), lengths.data(), offsets.data(), members.begin(), &type_);
    MPI_Type_commit(&type_);
  }
  Record(const Record&) = delete;
  Record& operator=(const Record&) = delete;
  ~Record() { MPI_Type_free(&type_); }
  operator MPI_Datatype() const { return type_; }  // NOLINT: converts

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

class Check : Checked, public EngineTest {};
INSTANTIATE_TEST_SUITE_P(, Check, testing::Values(Config{shared_memory, 256}, Config{mpi_messages, 256}),
                         testing::PrintToStringParamName());

TEST_P(Check, RightCallsOfEveryKindPassInSilence) {
  const std::string printed = stderr_of([&] {
    Dice dice{1};
    std::vector<Venue> venues = usual_venues();
    for (int more = 0; more < 3; ++more) venues.push_back(with_random_topology(Venue::world(), dice.random));
    for (const Venue& venue : venues) {
      for (int round = 0; round < 4; ++round) {
        for_each_collective(venue, {}, [&](const Scenario& like) {
          Scenario scenario = draw_form(dice, like.collective, venue);
          scenario.items = dice.among<std::size_t>({0, 3, 200});
          Trial trial{scenario, venue};
          EXPECT_TRUE(trial.run());
        });
      }
    }
  });
  EXPECT_EQ(printed, "");
}

TEST_P(Check, StartingWaitsForNobodyHoweverManyArePending) {
  const Comm fresh = Comm::dup();
  std::vector<Future<int>> sums;
  with_late_rank(last_rank, [&] {
    for (int call = 0; call < 3000; ++call)
      sums.push_back(iallreduce(call + 0, std::plus{}, call % 2 == 0 ? fresh : MPI_COMM_WORLD));
  });
  for (int call = 2999; call >= 0; --call) ASSERT_EQ(sums[call].get(), call * ranks);
}

TEST_P(Check, SignaturesThatAreEqualPassHoweverTheyAreBuilt) {
  std::array<std::byte, 512> data{};
  const Record pair{MPI_DOUBLE, MPI_INT};
  const Record two_pairs{MPI_DOUBLE, MPI_INT, MPI_DOUBLE_INT};
  const Record nested{pair, two_pairs, pair};
  const std::array<std::pair<int, MPI_Datatype>, 6> forms{
      {{4, pair}, {2, two_pairs}, {1, nested}, {4, MPI_DOUBLE_INT}, {48, MPI_BYTE}, {48, MPI_PACKED}}};
  for (std::size_t turn = 0; turn < forms.size(); ++turn) {
    const auto [count, type] = forms[rank == 0 ? 0 : turn];
    EXPECT_NO_THROW(ibcast(buffer(data.data(), count, type), 0, MPI_COMM_WORLD).wait()) << turn;
  }
}

TEST_P(Check, ASendBufferIsFreeOnceItsEngineHasFinishedTheRequest) {
  std::optional<Engine> other = make_engine(GetParam());
  std::vector<int> ones(100, 1);
  std::vector<int> sums(100);
  Request request = iallreduce(ones, sums, std::plus{}, MPI_COMM_WORLD, {.engine = &*other});
  other.reset();
  ones[0] = 2;
  ones = std::vector<int>{};
  EXPECT_NO_THROW(request.wait());
  EXPECT_EQ(sums, std::vector(100, ranks));
}

TEST_P(Check, ASendBufferThatChangesInFlightFailsItsRequest) {
  for (const std::size_t count : {std::size_t{3}, long_count}) {
    Guarded send(count);
    Guarded receive(count);
    std::ranges::fill(send.words(), 0x11111111);
    Request request = iallreduce(send.words(), receive.words(), std::plus{}, MPI_COMM_WORLD);
    // It is in flight until its owner has been told otherwise.
    settle();
    if (rank != last_rank) continue;
    send.words().back() = 0x22222222;
    EXPECT_TRUE(
        fails(Fault::buffer,
              "byte " + std::to_string(4 * count - 4) + " of its data was 0x11 at the start, and is 0x22",
              [&] { request.wait(); }));
  }
}

TEST_P(Check, OnlyTheBytesThatAreSentMustStayAndOnlyUntilTheEnd) {
  const Record gapped{MPI_INT, MPI_INT};
  std::array<int, 8> data{};
  PersistentRequest request = bcast_init(buffer(data.data(), 1, gapped), 0, MPI_COMM_WORLD);
  for (const int changed : {1, 4}) {
    ++data[0];
    request.start();
    settle();
    ++data[changed];
    EXPECT_EQ(error_of([&] { request.wait(); }).has_value(), rank == 0 && changed == 4);
  }
  int value = 1;
  int sum = 0;
  Request with_callback = iallreduce(value, sum, std::plus{}, MPI_COMM_WORLD);
  if (rank == 0) with_callback.on_complete([&](const auto& /*error*/) { ++value; });
  settle();
  if (rank != 0) with_callback.on_complete([&](const auto& /*error*/) { ++value; });
  EXPECT_NO_THROW(with_callback.wait());
}

/// The last rank is the odd one.
class CheckFinds : public Check {
 protected:
  void SetUp() override {
    if (ranks == 1) GTEST_SKIP() << "needs a peer";
  }

  /// Some ranks may have compared all that concerns them and ended, but never the odd one.
  void expect_words(std::initializer_list<std::string> parts, Request request) {
    const std::optional<Error> error = error_of([&] { request.wait(); });
    meet_polling();
    if (!odd) return;
    ASSERT_TRUE(error);
    EXPECT_EQ(error->fault(), Fault::mismatch);
    // With a third rank or with MPI's messages, the labels of the data may show it first, in other words.
    const bool exact = ranks == 2 && GetParam().nodes == shared_memory;
    for (const std::string& part : parts)
      EXPECT_TRUE(mentions(error->what(), exact ? part : "the ranks disagree on"));
  }

  const bool odd = rank == last_rank;
  MPI_Comm world = MPI_COMM_WORLD;
  std::vector<int> in = std::vector<int>(8 * ranks);
  std::vector<int> out = in;
};
INSTANTIATE_TEST_SUITE_P(, CheckFinds, testing::Values(Config{shared_memory}, Config{mpi_messages}),
                         testing::PrintToStringParamName());

TEST_P(CheckFinds, CollectivesAndRootsBetweenWhichNoDataPasses) {
  expect_words(
      {"the collective in collective 1 on \"MPI_COMM_WORLD\": bcast on rank 0, but reduce on rank 1"},
      odd ? ireduce(in, out, std::plus{}, rank, world) : ibcast(in, last_rank, world));
  expect_words(
      {"the root of bcast in collective 2", "the root is rank 1 on rank 0, but the root is rank 0 on rank 1"},
      ibcast(in, odd ? 0 : last_rank, world));
}

TEST_P(CheckFinds, RootsBetweenGroups) {
  const Venue groups = Venue::world().in_two_groups(last_rank);
  expect_words({"the root is MPI_PROC_NULL on rank 0 of group A, but the root is rank 0 of group A on rank 0 "
                "of group B"},
               ibcast(in, odd ? 0 : MPI_PROC_NULL, groups.comm()));
  expect_words({"the root of bcast"}, ibcast(in, MPI_PROC_NULL, groups.comm()));
  expect_words({"the root of bcast"}, ibcast(in, rank == 0 || odd ? MPI_ROOT : MPI_PROC_NULL, groups.comm()));
}

TEST_P(CheckFinds, Ops) {
  expect_words({"the op of allreduce", "MPI_SUM on rank 0, but MPI_MAX on rank 1"},
               iallreduce(in, out, odd ? MPI_MAX : MPI_SUM, world));
  const auto add = [](int left, int right) { return left + right; };
  expect_words({"a user's op that does not commute on rank 0, but a user's op that commutes on rank 1"},
               odd ? iallreduce(in, out, commutative(add), world) : iallreduce(in, out, add, world));
}

TEST_P(CheckFinds, InPlaceOnlyWhereMpiWantsItOfAll) {
  expect_words({"MPI_IN_PLACE for allreduce", "a send buffer on rank 0, but in place on rank 1"},
               odd ? iallreduce(in_place, out, std::plus{}, world) : iallreduce(in, out, std::plus{}, world));
  expect_words({"MPI_IN_PLACE for alltoall"},
               odd ? ialltoall(in_place, out, world) : ialltoall(in, out, world));
  EXPECT_NO_THROW(
      (odd ? iscan(in_place, out, std::plus{}, world) : iscan(in, out, std::plus{}, world)).wait());
}

TEST_P(CheckFinds, Counts) {
  const std::vector<int> ones(ranks, 1);
  std::vector<int> counts = ones;
  if (odd) counts[0] = 2;
  expect_words({"the size of alltoallv",
                "4 bytes (1 x int32_t) sent on rank 0, but 8 bytes (2 x int32_t) expected on rank 1"},
               ialltoallv(blocks(in, ones), blocks(out, counts), world));
  expect_words({"the size of allgatherv"}, iallgatherv(in[0], blocks(out, counts), world));
  expect_words({"the size of gatherv"}, igatherv(in[0], blocks(out, counts), last_rank, world));
}

TEST_P(CheckFinds, TypeSignatures) {
  expect_words(
      {"the type signature of bcast", "8 bytes (2 x int32_t) on rank 0, but 8 bytes (1 x double) on rank 1"},
      ibcast(odd ? buffer(in.data(), 1, MPI_DOUBLE) : buffer(in.data(), 2, MPI_INT), 0, world));
  const Record one{MPI_INT, MPI_FLOAT};
  const Record other{MPI_FLOAT, MPI_INT};
  expect_words({"8 bytes (int32_t, float) on rank 0, but 8 bytes (float, int32_t) on rank 1"},
               ibcast(buffer(in.data(), 1, odd ? other : one), 0, world));
}

TEST_P(CheckFinds, AnEdgeThatOnlyOneEndKnows) {
  Adjacency from(ranks);
  from[last_rank] = {0};
  const Venue graph = Venue::world().as_distributed_graph(from, Adjacency(ranks));
  expect_words({"0 bytes sent on rank 0, but 4 bytes (1 x int32_t) expected on rank 1"},
               ineighbor_allgather(in[0], std::span{out}.first(odd ? 1 : 0), graph.comm()));
}

}  // namespace
}  // namespace hnbc::test
