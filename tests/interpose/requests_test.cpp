// hnbc's requests among the library's, in each of MPI's calls on requests.

#include <unistd.h>

#include <array>
#include <deque>
#include <set>

#include "fixture.hpp"
#include "support/process.hpp"

namespace hnbc::test {
namespace {

/// Two collectives, one of them persistent, between two messages and two requests that are not active.
class Mixture : public DropInTest {
 protected:
  static constexpr int count = 6;
  static constexpr int receive = 1;
  static constexpr int persistent = 4;
  static constexpr int idle = 5;

  Mixture() {
    requests[persistent] = again.init();
    requests[idle] = never.init();
    requests[0] = once.start();
    MPI_Irecv(&got, 1, MPI_INT, previous, 7, MPI_COMM_WORLD, &requests[receive]);
    MPI_Isend(&rank, 1, MPI_INT, next, 7, MPI_COMM_WORLD, &requests[3]);
    MPI_Startall(1, &requests[persistent]);
  }

  void TearDown() override {
    EXPECT_EQ(ended, (std::multiset{0, receive, 3, persistent}));
    EXPECT_TRUE(once.right());
    EXPECT_TRUE(again.right());
    EXPECT_EQ(got, previous);
    for (const int kept : {persistent, idle}) EXPECT_EQ(MPI_Request_free(&requests[kept]), MPI_SUCCESS);
    EXPECT_EQ(std::ranges::count(requests, MPI_REQUEST_NULL), count);
  }

  void note(int position, const MPI_Status& status) {
    ended.insert(position);
    if (position != 3) {
      EXPECT_EQ(status.MPI_TAG, position == receive ? 7 : MPI_ANY_TAG);
    }
  }
  void note_all() {
    for (const int position : {0, receive, 3, persistent}) note(position, statuses[position]);
    EXPECT_EQ(statuses[idle].MPI_SOURCE, MPI_ANY_SOURCE);
  }
  /// Answers whether there are more to come.
  bool note_some() {
    for (int which = 0; which < some; ++which) note(indices[which], statuses[which]);
    return some != MPI_UNDEFINED;
  }

  MpiSum once{20'000, 1};
  MpiSum again{3, 2};
  MpiSum never;
  int got = -1;
  std::vector<MPI_Request> requests = std::vector<MPI_Request>(count, MPI_REQUEST_NULL);
  std::array<MPI_Status, count> statuses{};
  std::array<int, count> indices{};
  std::multiset<int> ended;
  int flag = 0;
  int some = 0;
};

TEST_F(Mixture, Wait) {
  for (int position = count - 1; position >= 0; --position)
    MPI_Wait(&requests[position], &statuses[position]);
  note_all();
}

TEST_F(Mixture, Test) {
  for (int position = 0; position < count; position += flag)
    MPI_Test(&requests[position], &flag, &statuses[position]);
  note_all();
}

TEST_F(Mixture, Waitall) {
  EXPECT_EQ(MPI_Waitall(count, requests.data(), statuses.data()), MPI_SUCCESS);
  note_all();
}

TEST_F(Mixture, TestallChangesNothingUntilAllHaveEnded) {
  for (const std::vector before = requests; flag == 0;) {
    EXPECT_EQ(requests, before);
    MPI_Testall(count, requests.data(), &flag, statuses.data());
  }
  note_all();
}

TEST_F(Mixture, Waitany) {
  while (MPI_Waitany(count, requests.data(), &some, statuses.data()), some != MPI_UNDEFINED)
    note(some, statuses[0]);
}

TEST_F(Mixture, Testany) {
  while (MPI_Testany(count, requests.data(), &some, &flag, statuses.data()),
         flag == 0 || some != MPI_UNDEFINED) {
    if (flag != 0) note(some, statuses[0]);
  }
}

TEST_F(Mixture, Waitsome) {
  while (MPI_Waitsome(count, requests.data(), &some, indices.data(), statuses.data()), note_some())
    EXPECT_NE(some, 0);
}

TEST_F(Mixture, Testsome) {
  while (MPI_Testsome(count, requests.data(), &some, indices.data(), statuses.data()), note_some()) {
  }
}

TEST_F(Mixture, GetStatusAdvancesAndCompletesNothing) {
  const std::vector before = requests;
  for (int position = 0; position < count; position += flag)
    MPI_Request_get_status(requests[position], &flag, &statuses[position]);
  EXPECT_TRUE(once.right());
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
  MPI_Request_get_status_all(count, requests.data(), &flag, MPI_STATUSES_IGNORE);
  EXPECT_NE(flag, 0);
  MPI_Request_get_status_any(count, requests.data(), &some, &flag, MPI_STATUS_IGNORE);
  EXPECT_EQ(some, 0);
  MPI_Request_get_status_some(count, requests.data(), &some, indices.data(), MPI_STATUSES_IGNORE);
  EXPECT_EQ(some, 4);
#endif
  EXPECT_EQ(requests, before);
  MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE);
  note_all();
}

using DropInRequests = PairTest;

TEST_F(DropInRequests, NoCallReportsAnEndBeforeTheOtherRanksHaveStarted) {
  MpiSum sum;
  std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  with_late_rank(0, [&] {
    requests[1] = sum.start();
    if (rank == 0) return;
    std::array<int, 5> answers{1, 1, 1, 1, 1};
    std::array<int, 2> indices{};
    MPI_Test(&requests[1], &answers[0], MPI_STATUS_IGNORE);
    MPI_Request_get_status(requests[1], &answers[1], MPI_STATUS_IGNORE);
    MPI_Testall(2, requests.data(), &answers[2], MPI_STATUSES_IGNORE);
    MPI_Testany(2, requests.data(), indices.data(), &answers[3], MPI_STATUS_IGNORE);
    MPI_Testsome(2, requests.data(), &answers[4], indices.data(), MPI_STATUSES_IGNORE);
    EXPECT_EQ(answers, (std::array<int, 5>{}));
  });
  finish(requests[1]);
  EXPECT_TRUE(sum.right());
}

TEST_F(DropInRequests, StartallTakesBothKindsInAnyOrderAndEachStartReadsItsOwnInput) {
  std::array<MpiSum, 2> sums;
  int sent = 0;
  int got = 0;
  std::array<MPI_Request, 4> requests{sums[0].init(), {}, sums[1].init(), {}};
  MPI_Send_init(&sent, 1, MPI_INT, next, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Recv_init(&got, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, &requests[3]);
  if (rank % 2 == 0) std::ranges::reverse(requests);

  // It outlives the wrap of the persistent requests' counts.
  Words slow = input_of(rank, 50);
  MPI_Request bcast = MPI_REQUEST_NULL;
  const Comm other = Comm::dup();
  if (rank != 0) MPI_Ibcast(slow.data(), 50, MPI_UINT32_T, 0, other, &bcast);
  for (sent = 0; sent < 120; ++sent) {
    sums[0].refill(sent), sums[1].refill(~sent);
    MPI_Startall(4, requests.data());
    MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
    EXPECT_TRUE(got == sent && sums[0].right() && sums[1].right());
  }
  if (rank == 0) MPI_Ibcast(slow.data(), 50, MPI_UINT32_T, 0, other, &bcast);
  finish(bcast);
  EXPECT_TRUE(same_words(slow, input_of(0, 50)));
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST_F(DropInRequests, OneThatIsFreedWhileActiveGoesOn) {
  // Only a later call finds out that it has ended, so its buffers must last.
  static MpiSum sum{20'000};
  if (rank == 0) {
    MPI_Request request = sum.start();
    EXPECT_EQ(MPI_Request_free(&request), MPI_SUCCESS);
    EXPECT_EQ(request, MPI_REQUEST_NULL);
  } else {
    EXPECT_TRUE(sum.run());
  }
  MPI_Sendrecv(nullptr, 0, MPI_INT, previous, 0, nullptr, 0, MPI_INT, next, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MpiSum later;
  MPI_Request request = later.start();
  finish(request);
  EXPECT_TRUE(later.right());
}

TEST_F(DropInRequests, TheTypeTheOpAndTheCommunicatorMayBeFreedWhileItIsPending) {
  static const auto add_gapped = [](void* left, void* right, int* count, MPI_Datatype* /*type*/) {
    for (int word = 0; word < 3 * *count; ++word) {
      if (word % 3 != 1) static_cast<Word*>(right)[word] += static_cast<Word*>(left)[word];
    }
  };
  const auto spoil = [](void* /*left*/, void* right, int* /*count*/, MPI_Datatype* /*type*/) {
    *static_cast<Word*>(right) = 0;
  };
  Comm comm = Comm::dup();
  const Words input(300, 1);
  std::array outputs{Words(300), Words(300)};
  std::array<MPI_Request, 2> requests{};
  MPI_Op successor = MPI_OP_NULL;
  with_late_rank(last_rank, [&] {
    const MappedType type = strided_words(2, 2);
    MPI_Op op = MPI_OP_NULL;
    MPI_Op_create(add_gapped, 0, &op);
    MPI_Iallreduce(input.data(), outputs[0].data(), 100, type.handle(), op, comm, &requests[0]);
    PERSISTENT(Allreduce)
    (input.data(), outputs[1].data(), 100, type.handle(), op, comm, MPI_INFO_NULL, &requests[1]);
    MPI_Op_free(&op);
    EXPECT_EQ(op, MPI_OP_NULL);
    MPI_Op_create(spoil, 0, &successor);
  });
  comm.free();
  const MappedType next_type = strided_words(5, 3);
  const Comm next_comm = Comm::dup();
  EXPECT_TRUE(MpiSum(3, 0, next_comm).run());
  finish(requests[0]);
  MPI_Start(&requests[1]);
  finish(requests[1]);
  Words expected(300, ranks);
  for (int gap = 1; gap < 300; gap += 3) expected[gap] = 0;
  for (const Words& output : outputs) EXPECT_TRUE(same_words(output, expected));
  MPI_Request_free(&requests[1]);
  MPI_Op_free(&successor);
}

TEST_F(DropInRequests, ADeleteCallbackMayUseItsCommunicatorAndTheNextOneWithThatHandleIsNew) {
  const auto sum_on_it = [](MPI_Comm comm, int /*key*/, void* calls, void* /*state*/) {
    EXPECT_TRUE(MpiSum(3, 1, comm).run());
    ++*static_cast<int*>(calls);
    return int{MPI_SUCCESS};
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_on_it, &key, nullptr);
  // The order of the attributes decides whether the engine's is deleted first. Ranks may differ in it.
  enum class Used : std::uint8_t { never, before_the_attribute, after_it, in_either_order };
  for (const auto end : {MPI_Comm_free, MPI_Comm_disconnect}) {
    for (Used used : {Used::never, Used::before_the_attribute, Used::after_it, Used::in_either_order}) {
      if (used == Used::in_either_order) used = rank == 0 ? Used::before_the_attribute : Used::after_it;
      int calls = 0;
      MPI_Comm comm = MPI_COMM_NULL;
      MPI_Comm_dup(MPI_COMM_WORLD, &comm);
      if (used == Used::before_the_attribute) MPI_Barrier(comm);
      MPI_Comm_set_attr(comm, key, &calls);
      if (used == Used::after_it) MPI_Barrier(comm);
      end(&comm);
      EXPECT_EQ(calls, 1);

      MPI_Comm_dup(MPI_COMM_SELF, &comm);
      int members = 1;
      MPI_Allreduce(MPI_IN_PLACE, &members, 1, MPI_INT, MPI_SUM, comm);
      EXPECT_EQ(members, 1);
      MPI_Comm_free(&comm);
    }
  }
  MPI_Comm_free_keyval(&key);
}

TEST_F(DropInRequests, ABlockingCollectiveBesideAPendingOneMatchesNoWildcardReceive) {
  int got = -1;
  MPI_Request wildcard = MPI_REQUEST_NULL;
  const Comm comm = Comm::dup();
  MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &wildcard);
  MpiSum pending{5000, 1, comm};
  MPI_Request request = pending.start();
  EXPECT_TRUE(MpiSum(5000, 2, comm).run());
  finish(request);
  EXPECT_TRUE(pending.right());
  MPI_Send(&rank, 1, MPI_INT, rank, 0, comm);
  finish(wildcard);
  EXPECT_EQ(got, rank);
}

TEST_F(DropInRequests, ABlockingCollectiveMayFollowAPendingIdup) {
  for (int round = 0; round < 20; ++round) {
    const Comm parent = Comm::dup();
    MPI_Comm child = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_idup(parent, &child, &request);
    for (int tests = 0, flag = 0; rank == round % ranks && tests < 1000; ++tests)
      MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    EXPECT_TRUE(MpiSum(3, round, parent).run());
    finish(request);
    EXPECT_TRUE(MpiSum(3, round, child).run());
    MPI_Comm_free(&child);
  }
}

using DropInLoad = PairTest;

TEST_F(DropInLoad, TwentyThousandMayBePendingAndBeWaitedForInReverse) {
  std::vector<int> values(20'000, -1);
  std::vector<MPI_Request> requests(values.size());
  with_late_rank(last_rank, [&] {
    for (int call = 0; call < std::ssize(values); ++call) {
      if (rank == 0) values[call] = call;
      MPI_Ibcast(&values[call], 1, MPI_INT, 0, MPI_COMM_WORLD, &requests[call]);
    }
  });
  for (int call = static_cast<int>(values.size()) - 1; call >= 0; --call) {
    finish(requests[call]);
    ASSERT_EQ(values[call], call);
  }
}

TEST_F(DropInLoad, ARootThatRunsAheadTakesBoundedMemory) {
  const std::size_t before = heap_bytes();
  if (rank == last_rank) usleep(50'000);
  for (int call = 0; call < 100'000; ++call) {
    int value = rank == 0 ? call : -1;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
    finish(request);
    ASSERT_EQ(value, call);
  }
  EXPECT_LT(heap_bytes(), before + (8 << 20));
}

TEST_F(DropInLoad, CommunicatorsOpsAndRequestsLeaveNothingBehind) {
  const auto churn = [](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      const Comm comm = Comm::dup();
      const ComposeOp op{MappedType{MPI_UINT32_T}};
      Word word = 1;
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Iallreduce(MPI_IN_PLACE, &word, 1, MPI_UINT32_T, op.handle(), comm, &request);
      finish(request);
    }
    return std::tuple{heap_bytes(), open_files().size(), shared_mappings().size()};
  };
  // MPI may grow a pool once, at any time. A leak would show in every round.
  bool flat = false;
  for (int round = 0; round < 3 && !flat; ++round) {
    const auto [heap, files, mappings] = churn(500);
    const auto [heap_later, files_later, mappings_later] = churn(10'000);
    flat =
        on_all_ranks(heap_later < heap + (256 << 10) && files_later == files && mappings_later == mappings);
  }
  EXPECT_TRUE(flat) << "the heap, the descriptors or the mappings grew in every round";
}

TEST_F(DropInLoad, TwoThousandCommunicatorsMayBeAliveAndBusy) {
  std::deque<Comm> comms;
  std::deque<MpiSum> sums;
  std::vector<MPI_Request> requests;
  for (Word salt = 0; salt < 2000; ++salt)
    requests.push_back(sums.emplace_back(3, salt, comms.emplace_back(Comm::dup())).start());
  MPI_Waitall(2000, requests.data(), MPI_STATUSES_IGNORE);
  for (MpiSum& sum : sums) ASSERT_TRUE(sum.right());
}

using DropInCrowd = DropInTest;

// With more ranks than cores, a time slice for each of these would run into the test's time-out.
TEST_F(DropInCrowd, ShortCollectivesGiveUpTheCoreInWaitAndInTest) {
  MpiSum sum;
  for (int call = 0; call < 10'000; ++call) {
    MPI_Request request = sum.start();
    for (int flag = 0; flag == 0 && call % 2 == 0;) MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    finish(request);
  }
  EXPECT_TRUE(sum.right());
}

}  // namespace
}  // namespace hnbc::test
