// Bad calls, and ranks that disagree. The fixture checks that the engine works afterwards.

#include <array>
#include <list>
#include <stdexcept>

#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

template <class Send, class Receive>
constexpr bool compiles = requires(MPI_Comm comm) {
  iallreduce(std::declval<Send>(), std::declval<Receive>(), std::plus{}, comm);
  allreduce_init(std::declval<Send>(), std::declval<Receive>(), std::plus{}, comm);
};
template <class Send, class Receive>
constexpr bool is_rejected = !requires(MPI_Comm comm) {
  iallreduce(std::declval<Send>(), std::declval<Receive>(), std::plus{}, comm);
}
&&!requires(MPI_Comm comm) {
  allreduce_init(std::declval<Send>(), std::declval<Receive>(), std::plus{}, comm);
};
template <class T>
constexpr bool is_a_value = requires(T value, MPI_Comm comm) {
  iallreduce(value, std::plus{}, comm);
};

static_assert(compiles<const Words&, Words&> && compiles<std::span<const Word>, std::span<Word>>);
static_assert(compiles<const Word&, Word&> && compiles<InPlace, Word (&)[3]>);
static_assert(is_rejected<Words, Words&> && is_rejected<Words&, Words> && is_rejected<Word, Word&>,
              "temporaries");
static_assert(is_rejected<Words&, const Words&> && is_rejected<Words&, std::span<const Word>> &&
                  is_rejected<Buffer<void>, Buffer<const void>>,
              "a receive buffer that is const");
static_assert(is_rejected<Word*&, Word*&> && is_rejected<Word*, Words&>, "pointers");
static_assert(is_rejected<Words&, InPlace> && is_rejected<std::list<Word>&, std::list<Word>&>);
static_assert(is_rejected<std::vector<std::string>&, std::vector<std::string>&>);
static_assert(is_a_value<double> && !is_a_value<double*> && !is_a_value<Words> &&
              !is_a_value<std::span<Word>>);
static_assert(!std::is_copy_constructible_v<Request> && !std::is_copy_constructible_v<PersistentRequest> &&
              !std::is_copy_constructible_v<Future<int>> && !std::is_copy_constructible_v<Engine>);

class BadCall : public EngineTest {
 protected:
  /// Whether both forms refuse the arguments. Only the last rank tries, so a refusal must leave no trace.
  template <class Op = MPI_Op>
  testing::AssertionResult refused(Fault fault, std::string_view words, Buffer<void> send,
                                   Buffer<void> receive, Op op = MPI_SUM, MPI_Comm comm = MPI_COMM_WORLD) {
    if (rank != last_rank) return testing::AssertionSuccess();
    if (auto once = fails(fault, words, [&] { (void)iallreduce(send, receive, op, comm); }); !once)
      return once;
    return fails(fault, words, [&] { (void)allreduce_init(send, receive, op, comm); });
  }

  std::array<int, 16> ints{};
  const Buffer<void> front = buffer(ints.data(), 4, MPI_INT);
  const Buffer<void> back = buffer(&ints[8], 4, MPI_INT);
};
INSTANTIATE_TEST_SUITE_P(, BadCall, testing::Values(Config{shared_memory}),
                         testing::PrintToStringParamName());

TEST_P(BadCall, BuffersOfDifferentSizesOrTypes) {
  EXPECT_TRUE(
      refused(Fault::count, "16 bytes, but the receive buffer has 20", front, {back.address, 5, MPI_INT}));
  EXPECT_TRUE(refused(Fault::count, "has 0 bytes", {front.address, 0, MPI_INT}, back));
  EXPECT_TRUE(refused(Fault::datatype, "holds float", front, {back.address, 4, MPI_FLOAT}));
}

TEST_P(BadCall, OverlappingBuffers) {
  const Buffer<void> shifted = buffer(&ints[3], 4, MPI_INT);
  EXPECT_TRUE(refused(Fault::buffer, "hnbc::in_place", front, front));
  EXPECT_TRUE(refused(Fault::buffer, "overlaps", front, shifted));
  EXPECT_TRUE(refused(Fault::buffer, "overlaps", shifted, front));
  const MappedType gapped = strided_words(2, 2);
  const Buffer<void> with_gaps = buffer(ints.data(), 2, gapped.handle());
  EXPECT_TRUE(refused(Fault::buffer, "overlaps", with_gaps, with_gaps));
  EXPECT_NO_THROW(iallreduce(front, buffer(&ints[4], 4, MPI_INT), MPI_SUM, MPI_COMM_WORLD).wait());
}

TEST_P(BadCall, NullBuffers) {
  EXPECT_TRUE(refused(Fault::buffer, "send buffer is null", {nullptr, 4, MPI_INT}, back));
  EXPECT_TRUE(refused(Fault::buffer, "receive buffer is null", front, {nullptr, 4, MPI_INT}));
  EXPECT_TRUE(
      refused(Fault::buffer, "receive buffer cannot be MPI_IN_PLACE", front, {MPI_IN_PLACE, 4, MPI_INT}));
}

TEST_P(BadCall, ANullBufferWhoseTypeBeginsWithAGap) {
  const int displacement = 2;
  MPI_Datatype handle = MPI_DATATYPE_NULL;
  MPI_Type_create_indexed_block(1, 4, &displacement, MPI_INT, &handle);
  const MappedType displaced{handle, {}};
  EXPECT_TRUE(refused(Fault::buffer, "send buffer is null", {nullptr, 1, handle}, back));
  EXPECT_TRUE(refused(Fault::buffer, "receive buffer is null", front, {nullptr, 1, handle}));
}

TEST_P(BadCall, CountsThatAreNegativeOrOverflow) {
  EXPECT_TRUE(refused(Fault::count, "send buffer has a negative count", {front.address, -1, MPI_INT}, back));
  EXPECT_TRUE(
      refused(Fault::count, "receive buffer has a negative count", front, {back.address, -1, MPI_INT}));
  EXPECT_TRUE(refused(Fault::count, "2^63 bytes", front, {back.address, std::int64_t{1} << 62, MPI_INT}));
}

TEST_P(BadCall, NullOrUncommittedDatatypes) {
  EXPECT_TRUE(refused(Fault::datatype, "send buffer: the datatype is null",
                      {front.address, 4, MPI_DATATYPE_NULL}, back));
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(4, MPI_INT, &type);
  EXPECT_TRUE(refused(Fault::datatype, "receive buffer: the datatype is not committed", front,
                      {back.address, 1, type}));
  MPI_Type_commit(&type);
  EXPECT_NO_THROW(iallreduce(front, buffer(back.address, 1, type), MPI_SUM, MPI_COMM_WORLD).wait());
  MPI_Type_free(&type);
}

TEST_P(BadCall, OpsThatDoNotFit) {
  const Buffer<void> floats = buffer(ints.data(), 4, MPI_FLOAT);
  const Buffer<void> same{MPI_IN_PLACE, 0, MPI_INT};
  EXPECT_TRUE(refused(Fault::op, "MPI_BAND is not defined on float", same, floats, MPI_BAND));
  EXPECT_TRUE(refused(Fault::op, "MPI_BXOR is not defined on float", same, floats, std::bit_xor{}));
  EXPECT_TRUE(refused(Fault::op, "MPI_MINLOC is not defined on int32_t", front, back, MPI_MINLOC));
  EXPECT_TRUE(refused(Fault::op, "null", front, back, MPI_OP_NULL));
  EXPECT_TRUE(refused(Fault::op, "one-sided", front, back, MPI_REPLACE));
  const ComposeOp user_made{MappedType{MPI_UINT32_T}};
  EXPECT_TRUE(refused(Fault::op, "hnbc::borrowed(op)", front, back, user_made.handle()));

  struct Opaque {
    int first;
    float second;
  } opaque{};
  EXPECT_TRUE(fails(Fault::op, "one basic type", [&] { (void)iallreduce(opaque, MPI_SUM, MPI_COMM_WORLD); }));
  EXPECT_TRUE(fails(Fault::op, "hnbc::buffer",
                    [&] { (void)iallreduce(opaque, borrowed(user_made.handle()), MPI_COMM_WORLD); }));
}

TEST_P(BadCall, ANullCommunicator) {
  EXPECT_TRUE(refused(Fault::communicator, "MPI_COMM_NULL", front, back, MPI_SUM, MPI_COMM_NULL));
  EXPECT_TRUE(fails(Fault::communicator, "MPI_COMM_NULL", [] { const Engine none{MPI_COMM_NULL}; }));
}

TEST_P(BadCall, RequestsInTheWrongState) {
  EXPECT_TRUE(fails(Fault::request, "holds no collective", [] { PersistentRequest{}.start(); }));
  EXPECT_TRUE(fails(Fault::request, "holds no collective", [] { (void)Future<int>{}.get(); }));
  Sum sum{10};
  PersistentRequest request = sum.init();
  request.start();
  EXPECT_TRUE(fails(Fault::request, "still active", [&] { request.start(); }));
  request.wait();
  EXPECT_TRUE(sum.right());
}

using NoEngine = JobTest;

TEST_F(NoEngine, ACallSaysWhatToWrite) {
  const auto call = [] { (void)Sum{1}.start(); };
  EXPECT_TRUE(fails(Fault::no_engine, "hnbc::Engine engine{MPI_COMM_WORLD};", call));
  const Engine alone{MPI_COMM_SELF};
  if (ranks == 1) return;
  EXPECT_TRUE(fails(Fault::no_engine, "no engine covers comm", call));
  EXPECT_TRUE(fails(Fault::no_engine, "options.engine", [&] { (void)Sum{1}.start({.engine = &alone}); }));
  EXPECT_TRUE(Sum(10, 0, MPI_COMM_SELF).run());
}

class Failure : public EngineTest {
 protected:
  void SetUp() override {
    if (ranks == 1) GTEST_SKIP() << "needs a peer";
  }

  /// Sums `odd_count` words on one rank and `count` on the others, between two sums that are in order.
  void expect_size_mismatch(int odd_rank, std::size_t odd_count, std::size_t count) {
    SCOPED_TRACE(testing::Message() << odd_count << " words on rank " << odd_rank << ", else " << count);
    Sum before{300, 1};
    Sum wrong{rank == odd_rank ? odd_count : count};
    Sum after{300, 2};
    std::array requests{before.start(), wrong.start(), after.start()};
    // Empty messages wait for nothing, so a rank that meets only those may end before it is told.
    const std::optional<Error> error = error_of([&] { wait_all(requests); });
    if (error || count != 0 || rank == odd_rank) {
      EXPECT_TRUE(fails(Fault::mismatch, "disagree on the size", [&] {
        if (error) throw Error{*error};
      }));
    }
    meet();
    EXPECT_NO_THROW(wait_all(requests));
    EXPECT_TRUE(before.right() && after.right());
  }
};
INSTANTIATE_TEST_SUITE_P(, Failure, testing::ValuesIn(configs()), testing::PrintToStringParamName());

TEST_P(Failure, SizesThatDifferFailOnAllRanksAndInNoOtherRequest) {
  // The last two pairs lie either side of a change of algorithm.
  const std::array<std::pair<std::size_t, std::size_t>, 5> counts{
      {{10, 100}, {0, 1}, {long_count / 4, long_count / 4 + 1}, {4096, 4097}, {1, 20'000}}};
  for (const auto& [less, more] : counts) {
    expect_size_mismatch(0, less, more);
    expect_size_mismatch(last_rank, more, less);
  }
}

TEST_P(Failure, ARankThatStartsLateLearnsOfTheMismatch) {
  const Comm comm = Comm::dup();
  for (int use = 0; use < 2; ++use) {
    Sum sum{rank == 0 ? long_count / 4 : 50, 0, comm};
    Request request;
    if (rank != last_rank) request = sum.start();
    settle();
    if (rank == last_rank) request = sum.start();
    EXPECT_TRUE(fails(Fault::mismatch, "disagree on the size", [&] { request.wait(); }));
  }
}

TEST_P(Failure, OpsOrTypesThatDifferAreNamed) {
  Future<int> future = iallreduce(1, rank == 0 ? MPI_MAX : MPI_SUM, MPI_COMM_WORLD);
  EXPECT_TRUE(fails(Fault::mismatch, "MPI_MAX on int32_t", [&] { future.wait(); }));
  EXPECT_TRUE(fails(Fault::mismatch, "MPI_SUM on int32_t", [&] { (void)future.get(); }));

  Word word = 0;
  EXPECT_TRUE(fails(Fault::mismatch, "MPI_SUM on float", [&] {
    iallreduce(in_place, buffer(&word, 1, rank == 0 ? MPI_FLOAT : MPI_INT), MPI_SUM, MPI_COMM_WORLD).wait();
  }));
}

TEST_P(Failure, AnOpThatThrowsOnOneRankNeverLeavesAWrongResult) {
  for (const std::size_t count : {std::size_t{1}, long_count / 4}) {
    Sum sum{count};
    // It throws half-way, so that there is data in flight.
    const auto op = [this, calls = count / ranks / 2](Word left, Word right) mutable {
      if (rank == 0 && calls-- == 0) throw std::runtime_error{"out of range"};
      return left + right;
    };
    Request request = iallreduce(sum.send(), sum.receive(), op, MPI_COMM_WORLD);
    const std::optional<Error> error = error_of([&] { request.wait(); });
    meet();
    if (error) {
      EXPECT_EQ(error->fault(), Fault::op);
      EXPECT_TRUE(mentions(error->what(), "the op threw: out of range"));
    } else {
      EXPECT_TRUE(rank != 0 && sum.right());
    }
  }
}

TEST_P(Failure, APersistentRequestCanStartAgainAfterItFailed) {
  bool broken = true;
  const auto op = [&broken](Word left, Word right) { return broken ? throw 1 : left + right; };
  Sum sum{3000};
  PersistentRequest request = allreduce_init(sum.send(), sum.receive(), op, MPI_COMM_WORLD);
  request.start();
  EXPECT_TRUE(fails(Fault::op, "the op threw", [&] { request.wait(); }));
  broken = false;
  request.start();
  request.wait();
  EXPECT_TRUE(sum.right());
}

TEST_P(Failure, AnOpThatCallsHnbcIsRefused) {
  const auto op = [](int left, int right) {
    return iallreduce(left + right, std::plus{}, MPI_COMM_SELF).get();
  };
  EXPECT_TRUE(fails(Fault::request, "inside an op", [&] { (void)iallreduce(1, op, MPI_COMM_WORLD).get(); }));
}

TEST_P(Failure, AnErrorIsPrintedOnlyIfNobodyLookedAtIt) {
  Sum sum{rank == 0 ? 1U : 2U};
  const std::string printed = stderr_of([&] { const Request unchecked = sum.start(); });
  EXPECT_TRUE(mentions(printed, "disagree on the size"));
  EXPECT_TRUE(mentions(printed, "destroyed unchecked"));
  EXPECT_EQ(stderr_of([&] { (void)error_of([&] { sum.start().wait(); }); }), "");
}

}  // namespace
}  // namespace hnbc::test
