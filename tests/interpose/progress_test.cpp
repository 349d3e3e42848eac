// MPI's progress rule: a collective advances while its rank is in any other call.

#include <unistd.h>

#include <array>
#include <filesystem>
#include <thread>

#include "fixture.hpp"

namespace hnbc::test {
namespace {

class DropInProgress : public PairTest {
 protected:
  using Step = std::function<void()>;

  /// Rank 0 is in `blocks` while the others need it for a collective. Only then do they go on to `frees`.
  void expect_progress(const Step& blocks, const Step& frees) {
    // Far more than a rank can send without being polled again.
    MpiSum sum{1 << 20, ++salt_, busy_};
    MPI_Request request = MPI_REQUEST_NULL;
    with_late_rank(1, [&] { request = sum.start(); });
    if (rank == 0) blocks();
    finish(request);
    if (rank != 0) frees();
    EXPECT_TRUE(sum.right());
  }
  void expect_progress_in(const Step& collective_call) { expect_progress(collective_call, collective_call); }
  /// The same where rank 1 alone frees it.
  void expect_progress_until(const Step& blocks, const Step& frees) {
    expect_progress(blocks, [&] { rank == 1 ? frees() : void(); });
  }

  const Comm comm = Comm::dup();
  Words message = Words(1 << 20);
  const int length = static_cast<int>(message.size());
  const Step send = [this] { MPI_Send(message.data(), length, MPI_UINT32_T, 1 - rank, 3, comm); };
  const Step receive = [this] { MPI_Recv(message.data(), length, MPI_UINT32_T, 1 - rank, 3, comm, &status); };
  MPI_Status status{};

 private:
  const Comm busy_ = Comm::dup();
  Word salt_ = 0;
};

TEST_F(DropInProgress, InBlockingMessages) {
  expect_progress_until(receive, send);
  EXPECT_TRUE(rank != 0 || status.MPI_TAG == 3);
  expect_progress_until(send, receive);
  expect_progress_until([&] { MPI_Ssend(nullptr, 0, MPI_UINT32_T, 1, 3, comm); }, receive);
  expect_progress_until([&] { MPI_Probe(1, 3, comm, &status), receive(); }, send);
  expect_progress_until(
      [&] {
        MPI_Message probed = MPI_MESSAGE_NULL;
        MPI_Mprobe(1, 3, comm, &probed, &status);
        MPI_Mrecv(message.data(), length, MPI_UINT32_T, &probed, &status);
      },
      send);
}

using DropInOwnThread = PairTest;

TEST_F(DropInOwnThread, ACollectiveAdvancesWithNoCallThoughTheProgramAskedForNoThreads) {
  MpiSum sum{1 << 20};
  MPI_Request request = MPI_REQUEST_NULL;
  with_late_rank(1, [&] { request = sum.start(); });
  if (rank != 0) finish(request);
  meet();
  finish(request);
  EXPECT_TRUE(sum.right());
}

TEST_F(DropInProgress, InExchanges) {
  int got = -1;
  expect_progress_in(
      [&] { MPI_Sendrecv(&rank, 1, MPI_INT, next, 4, &got, 1, MPI_INT, previous, 4, comm, &status); });
  EXPECT_EQ(std::pair(got, status.MPI_SOURCE), std::pair(previous, previous));
  const MappedType gapped = strided_words(2, 2);
  Words own(3, rank);
  expect_progress_in(
      [&] { MPI_Sendrecv_replace(own.data(), 1, gapped.handle(), next, 5, previous, 5, comm, &status); });
  EXPECT_EQ(own, (Words{Word(previous), Word(rank), Word(previous)}));
  EXPECT_EQ(status.MPI_TAG, 5);
}

TEST_F(DropInProgress, InCallsOnOtherRequestsAndInLoopsOfTests) {
  MPI_Request request = MPI_REQUEST_NULL;
  int flag = 0;
  int which = 0;
  for (const Step& turn : std::initializer_list<Step>{
           [&] { MPI_Wait(&request, &status); }, [&] { MPI_Waitall(1, &request, &status); },
           [&] { MPI_Waitany(1, &request, &which, &status); },
           [&] { MPI_Waitsome(1, &request, &flag, &which, &status); },
           [&] { MPI_Test(&request, &flag, &status); }, [&] { MPI_Testall(1, &request, &flag, &status); },
           [&] { MPI_Testany(1, &request, &which, &flag, &status); },
           [&] { MPI_Testsome(1, &request, &flag, &which, &status); }}) {
    expect_progress_until(
        [&] {
          MPI_Irecv(message.data(), length, MPI_UINT32_T, 1, 3, comm, &request);
          while (request != MPI_REQUEST_NULL) turn();
        },
        send);
  }
  expect_progress_until(
      [&] {
        for (flag = 0; flag == 0;) MPI_Iprobe(1, 3, comm, &flag, &status);
        receive();
      },
      send);
}

TEST_F(DropInProgress, InAWaitallWhoseMessagesAllDependOnTheCollectiveBehindThem) {
  MpiSum sum{1 << 20};
  std::vector<MPI_Request> requests(201, MPI_REQUEST_NULL);
  requests.back() = sum.start();
  for (int which = 0; rank == 0 && which < 200; ++which)
    MPI_Irecv(&message[which], 1, MPI_UINT32_T, 1, 0, comm, &requests[which]);
  MPI_Waitall(201, requests.data(), MPI_STATUSES_IGNORE);
  for (int which = 0; rank == 1 && which < 200; ++which)
    MPI_Send(&message[which], 1, MPI_UINT32_T, 0, 0, comm);
  EXPECT_TRUE(sum.right());
}

TEST_F(DropInProgress, MessagesAreAsEverWhileACollectiveIsPending) {
  const Watched watched;
  const Step steps = [&] {
    int got = rank;
    MPI_Recv(&got, 1, MPI_INT, MPI_PROC_NULL, 7, watched, &status);
    EXPECT_EQ(std::pair(status.MPI_SOURCE, status.MPI_TAG), std::pair(MPI_PROC_NULL, MPI_ANY_TAG));
    status = {};
    MPI_Sendrecv(&rank, 1, MPI_INT, MPI_PROC_NULL, 7, &got, 1, MPI_INT, MPI_PROC_NULL, 7, watched, &status);
    EXPECT_EQ(status.MPI_SOURCE, MPI_PROC_NULL);
    MPI_Recv(&got, -1, MPI_INT, next, 7, watched, &status);

    const int one = 1;
    const auto address = reinterpret_cast<MPI_Aint>(&got);
    MPI_Datatype there = MPI_DATATYPE_NULL;
    MPI_Type_create_hindexed(1, &one, &address, MPI_INT, &there);
    MPI_Sendrecv_replace(MPI_BOTTOM, 1, MappedType{there, {}}.handle(), next, 0, previous, 0, watched,
                         &status);
    EXPECT_EQ(got, previous);

    MPI_Send(message.data(), 2, MPI_INT, next, 1, watched);
    MPI_Recv(message.data(), 1, MPI_INT, previous, 1, watched, &status);
    // Once a handler has returned, MPICH 5 gives success. So there the drop-in cannot tell a refused receive.
    std::vector<int> errors = Watched::errors();
    if (on_mpich && MPI_VERSION >= 5) errors.erase(std::unique(errors.begin(), errors.end()), errors.end());
    EXPECT_EQ(errors, (std::vector<int>{MPI_ERR_COUNT, MPI_ERR_TRUNCATE}));
  };
  expect_progress_in(steps);
}

// A test in CMakeLists.txt hands this one to the library.
TEST_F(DropInProgress, InABlockingCollective) {
  expect_progress_in([&] { MPI_Bcast(message.data(), 1, MPI_UINT32_T, 1, comm); });
}

TEST_F(DropInProgress, WhileCommunicatorsAreMade) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &group);
  const Comm side = Comm::split(rank == 0 ? 0 : 1);
  const int periodic = 1;
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Comm inter = MPI_COMM_NULL;
  expect_progress_in([&] { MPI_Intercomm_create(side, 0, comm, rank == 0 ? 1 : 0, 9, &inter); });
  for (const Step& make : std::initializer_list<Step>{
           [&] { MPI_Comm_dup(comm, &made); }, [&] { MPI_Comm_split(comm, 0, 0, &made); },
           [&] { MPI_Comm_create(comm, group, &made); },
           [&] { MPI_Comm_create_group(comm, group, 9, &made); },
           [&] { MPI_Cart_create(comm, 1, &ranks, &periodic, 0, &made); },
           [&] { MPI_Intercomm_merge(inter, 0, &made); }}) {
    expect_progress_in(make);
    EXPECT_TRUE(MpiSum(3, 0, made).run());
    MPI_Comm_free(&made);
  }
  MPI_Comm_free(&inter);
  MPI_Group_free(&group);
}

TEST_F(DropInProgress, InOneSidedSynchronisation) {
  int* slot = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  expect_progress_in([&] { MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, comm, &slot, &window); });
  MPI_Win_fence(0, window);
  MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, window);
  expect_progress_in([&] { MPI_Win_fence(MPI_MODE_NOSUCCEED, window); });
  EXPECT_EQ(*slot, previous);

  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group partner = MPI_GROUP_NULL;
  const int other = rank == 0 ? 1 : 0;
  MPI_Comm_group(comm, &all);
  MPI_Group_incl(all, 1, &other, &partner);
  const Step expose = [&] {
    MPI_Win_post(partner, 0, window), MPI_Win_wait(window);
    EXPECT_EQ(*slot, length);
  };
  const Step access = [&] {
    MPI_Win_start(partner, 0, window), MPI_Put(&length, 1, MPI_INT, other, 0, 1, MPI_INT, window),
        MPI_Win_complete(window);
  };
  expect_progress_until(expose, access);
  expect_progress_until(access, expose);
  expect_progress_in([&] { MPI_Win_free(&window); });
  MPI_Group_free(&partner);
  MPI_Group_free(&all);
}

TEST_F(DropInProgress, WhileALockIsAwaited) {
  if (on_mpich) GTEST_SKIP() << "MPICH on UCX does not even advance its own collectives there";
  int* slot = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, comm, &slot, &window);
  const Step lock = [&] {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    MPI_Put(&rank, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    MPI_Win_flush(1, window);
  };
  const Step unlock = [&] { MPI_Win_unlock(1, window); };
  if (rank == 1) lock();
  MPI_Barrier(comm);
  expect_progress_until([&] { lock(), unlock(); }, unlock);
  MPI_Win_free(&window);
}

#if defined(OPEN_MPI) || MPICH_NUMVERSION >= 40300000
TEST_F(DropInProgress, WhileBufferedMessagesAreAwaited) {
  Words room(message.size() + MPI_BSEND_OVERHEAD);
  expect_progress_until(
      [&] {
        int bytes = static_cast<int>(room.size() * sizeof(Word));
        void* attached = room.data();
        MPI_Buffer_attach(attached, bytes);
        MPI_Bsend(message.data(), length, MPI_UINT32_T, 1, 3, comm);
        MPI_Buffer_detach(&attached, &bytes);
      },
      receive);
}
#endif

TEST_F(DropInProgress, InCollectiveFileAccess) {
  int job = getpid();
  MPI_Bcast(&job, 1, MPI_INT, 0, comm);
  const std::string path = std::filesystem::temp_directory_path() / ("hnbc-test-" + std::to_string(job));
  MPI_File file = MPI_FILE_NULL;
  expect_progress_in([&] {
    MPI_File_open(comm, path.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
  });
  expect_progress_in([&] { MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, &status); });
  MPI_File_sync(file), MPI_Barrier(comm), MPI_File_sync(file);
  int got = -1;
  expect_progress_in([&] {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File_iread_at_all(file, 4 * next, &got, 1, MPI_INT, &request);
    finish(request);
  });
  EXPECT_EQ(got, next);
  expect_progress_in([&] { MPI_File_close(&file); });
}

TEST_F(DropInProgress, WaitingForACollectiveLetsALongMessageThrough) {
  MPI_Request incoming = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Irecv(message.data(), length, MPI_UINT32_T, 1, 0, comm, &incoming);
  if (rank == 1) MPI_Ssend(input_of(1, length).data(), length, MPI_UINT32_T, 0, 0, comm);
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  finish(barrier);
  finish(incoming);
  EXPECT_TRUE(rank != 0 || same_words(message, input_of(1, length)));
}

TEST_F(DropInProgress, ARankThatNeverHasToWaitStillSendsItsMessages) {
  const MappedType gapped = strided_words(length / 2, 2);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Isend(message.data(), 1, gapped.handle(), 1, 0, comm, &request);
  if (rank == 1) MPI_Irecv(message.data(), 1, gapped.handle(), 0, 0, comm, &request);
  for (int arrived = 0; arrived == 0;) {
    MPI_Request bcast = MPI_REQUEST_NULL;
    if (rank == 1) MPI_Test(&request, &arrived, &status);
    // So rank 0 finds each of these ended at once.
    with_late_rank(0, [&] { MPI_Ibcast(&arrived, 1, MPI_INT, 1, MPI_COMM_WORLD, &bcast); });
    finish(bcast);
  }
  finish(request);
}

#if defined(MPICH)
TEST_F(DropInProgress, TestallPollsTheLibrarysGeneralizedRequestsWhileACollectiveIsPending) {
  std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  static int polls = 0;
  MPIX_Grequest_start(
      [](void* /*state*/, MPI_Status* /*status*/) { return 0; }, [](void* /*state*/) { return 0; },
      [](void* /*state*/, int /*complete*/) { return 0; },
      [](void* /*state*/, MPI_Status* /*status*/) { return ++polls, 0; },
      [](int /*count*/, void** /*states*/, double /*timeout*/, MPI_Status* /*status*/) { return 0; }, nullptr,
      &requests[0]);
  with_late_rank(1, [&] {
    MPI_Ibarrier(comm, &requests[1]);
    int flag = 0;
    MPI_Testall(2, requests.data(), &flag, MPI_STATUSES_IGNORE);
    EXPECT_TRUE(flag == 0 && polls > 0);
  });
  MPI_Grequest_complete(requests[0]);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
}
#endif

class DropInThreads : public DropInProgress {
 protected:
  void SetUp() override {
    DropInProgress::SetUp();
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    if (level != MPI_THREAD_MULTIPLE) GTEST_SKIP() << "needs TEST_THREADS";
  }
};

TEST_F(DropInThreads, EachMayRunCollectivesOnItsOwnCommunicator) {
  const std::array comms{Comm::dup(), Comm::dup(), Comm::dup(), Comm::dup()};
  std::vector<std::jthread> threads;
  threads.reserve(comms.size());
  for (const Comm& own : comms) {
    threads.emplace_back([&own] {
      for (Word salt = 0; salt < 250; ++salt) {
        std::array sums{MpiSum{1 + salt, salt, own}, MpiSum{3, ~salt, own}};
        std::array requests{sums[0].start(), sums[1].init()};
        MPI_Start(&requests[1]);
        EXPECT_TRUE(MpiSum(9, salt, own).run());
        MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
        MPI_Request_free(&requests[1]);
        EXPECT_TRUE(sums[0].right() && sums[1].right());
      }
    });
  }
}

TEST_F(DropInThreads, TwoMayMakeCommunicatorsFromOneGroupUnderOneTag) {
  const std::array parents{Comm::dup(), Comm::dup()};
  const auto make_from = [](MPI_Comm parent) {
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Comm_group(parent, &group);
    MPI_Comm_create_group(parent, group, 0, &made);
    EXPECT_TRUE(MpiSum(3, 0, made).run());
    MPI_Comm_free(&made);
    MPI_Group_free(&group);
  };
  std::jthread early;
  if (rank == 0) early = std::jthread{make_from, MPI_Comm{parents[1]}};
  std::this_thread::sleep_for(std::chrono::milliseconds{20});
  make_from(parents[0]);
  if (rank != 0) make_from(parents[1]);
}

TEST_F(DropInThreads, OneThatIsBlockedAlreadyAdvancesWhatAnotherStartsLater) {
  std::jthread blocked{rank == 0 ? receive : [] {}};
  std::this_thread::sleep_for(std::chrono::milliseconds{20});
  expect_progress_until([&] { blocked.join(); }, send);
}

}  // namespace
}  // namespace hnbc::test
