// Errors reach the handler of the right communicator, as the standard's classes. MPI_COMM_WORLD's is fatal.

#include <array>
#include <numeric>

#include "fixture.hpp"

namespace hnbc::test {
namespace {

class DropInErrors : public DropInTest {
 protected:
  /// Rank 0 sends more than the others expect, so that theirs fails.
  MPI_Request start_mismatch() {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(rank == 0 ? many.data() : few.words().data(), rank == 0 ? 100 : 10, MPI_UINT32_T, 0, comm,
               &request);
    return request;
  }

  /// Whether the root hears of the failure depends on timing.
  static void finish_either_way(MPI_Request& request) {
    (void)stderr_of([&] { MPI_Wait(&request, MPI_STATUS_IGNORE); });
    (void)Watched::errors();
  }

  Watched comm;
  Words many = Words(100);
  Guarded few{10};
  int in = 0;
  int out = 0;
};

TEST_F(DropInErrors, ABadArgumentIsNamedAndTheCommunicatorStillWorks) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Datatype uncommitted = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(1, MPI_INT, &uncommitted);
  double real = 0;
  EXPECT_TRUE(raises(MPI_ERR_COUNT, "negative count",
                     [&] { return MPI_Allreduce(&in, &out, -1, MPI_INT, MPI_SUM, comm); }));
  EXPECT_TRUE(raises(MPI_ERR_COUNT, "negative count",
                     [&] { return MPI_Ialltoall(&in, -1, MPI_INT, &out, -1, MPI_INT, comm, &request); }));
  EXPECT_TRUE(raises(MPI_ERR_TYPE, "datatype is null",
                     [&] { return MPI_Ibcast(&in, 1, MPI_DATATYPE_NULL, 0, comm, &request); }));
  EXPECT_TRUE(raises(MPI_ERR_TYPE, "not committed", [&] { return MPI_Bcast(&in, 1, uncommitted, 0, comm); }));
  EXPECT_TRUE(raises(MPI_ERR_ROOT, "root is", [&] {
    return PERSISTENT(Bcast)(&in, 1, MPI_INT, ranks, comm, MPI_INFO_NULL, &request);
  }));
  EXPECT_TRUE(raises(MPI_ERR_OP, "op is null",
                     [&] { return MPI_Iscan(&in, &out, 1, MPI_INT, MPI_OP_NULL, comm, &request); }));
  EXPECT_TRUE(raises(MPI_ERR_OP, "MPI_BAND is not defined",
                     [&] { return MPI_Allreduce(MPI_IN_PLACE, &real, 1, MPI_DOUBLE, MPI_BAND, comm); }));
  EXPECT_TRUE(raises(MPI_ERR_BUFFER, "is null", [&] { return MPI_Bcast(nullptr, 1, MPI_INT, 0, comm); }));
  EXPECT_TRUE(raises(MPI_ERR_ARG, "0 counts",
                     [&] { return MPI_Allgatherv(&in, 1, MPI_INT, &out, nullptr, nullptr, MPI_INT, comm); }));
  EXPECT_TRUE(raises(MPI_ERR_ARG, "request is null", [&] { return MPI_Ibarrier(comm, nullptr); }));
  EXPECT_TRUE(raises(MPI_ERR_TOPOLOGY, "no neighbours",
                     [&] { return MPI_Neighbor_alltoall(&in, 1, MPI_INT, &out, 1, MPI_INT, comm); }));
  EXPECT_EQ(request, MPI_REQUEST_NULL);
  MPI_Type_free(&uncommitted);

  MPI_Comm ring = MPI_COMM_NULL;
  const int periodic = 1;
  MPI_Cart_create(comm, 1, &ranks, &periodic, 0, &ring);
  EXPECT_TRUE(raises(MPI_ERR_BUFFER, "MPI_IN_PLACE", [&] {
    return MPI_Neighbor_alltoall(MPI_IN_PLACE, 1, MPI_INT, many.data(), 1, MPI_INT, ring);
  }));
  MPI_Comm_free(&ring);
  EXPECT_TRUE(MpiSum(3, 0, comm).run());
}

TEST_F(DropInErrors, ARequestInTheWrongStateIsRefusedAndStillEnds) {
  MpiSum once{3, 1, comm};
  MpiSum again{3, 2, comm};
  std::array requests{once.start(), again.init()};
  MPI_Start(&requests[1]);
  EXPECT_TRUE(raises(MPI_ERR_REQUEST, "not persistent", [&] { return MPI_Start(&requests[0]); }));
  EXPECT_TRUE(raises(MPI_ERR_REQUEST, "still active", [&] { return MPI_Startall(1, &requests[1]); }));
  EXPECT_TRUE(raises(MPI_ERR_REQUEST, "cancelled", [&] { return MPI_Cancel(&requests[0]); }));
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  EXPECT_TRUE(once.right() && again.right());
  MPI_Request_free(&requests[1]);
}

TEST_F(DropInErrors, AFailureComesOutOfItsOwnRequestEvenAfterItsCommunicatorIsFreed) {
  for (const bool freed : {false, true}) {
    MpiSum valid{3, 0, comm};
    MPI_Request failing = start_mismatch();
    MPI_Request request = valid.start();
    if (freed) comm.comm.free();
    finish(request);
    EXPECT_TRUE(valid.right());
    if (rank == 0) {
      finish_either_way(failing);
    } else {
      EXPECT_TRUE(raises(MPI_ERR_TRUNCATE, "disagree on the size",
                         [&] { return MPI_Wait(&failing, MPI_STATUS_IGNORE); }));
    }
    EXPECT_EQ(failing, MPI_REQUEST_NULL);
  }
}

TEST_F(DropInErrors, AnArrayHasTheErrorInTheRightStatus) {
  for (const bool some : {false, true}) {
    MpiSum valid{3, 0, comm};
    std::array<MPI_Request, 3> requests{valid.start(), start_mismatch()};
    if (rank == 0) finish_either_way(requests[1]);
    MPI_Isend(&in, 1, MPI_INT, MPI_PROC_NULL, 0, comm, &requests[2]);
    for (int position = 0, flag = 0; position < 3; position += flag)
      MPI_Request_get_status(requests[position], &flag, MPI_STATUS_IGNORE);

    std::array<MPI_Status, 3> statuses{};
    for (MPI_Status& status : statuses) status.MPI_ERROR = -1;
    std::array indices{0, 1, 2};
    int code = MPI_SUCCESS;
    (void)stderr_of([&] {
      code = some ? MPI_Waitsome(3, requests.data(), &out, indices.data(), statuses.data())
                  : MPI_Waitall(3, requests.data(), statuses.data());
    });
    EXPECT_TRUE(valid.right());
    EXPECT_EQ(std::ranges::count(requests, MPI_REQUEST_NULL), 3);
    EXPECT_EQ(code, rank == 0 ? MPI_SUCCESS : MPI_ERR_IN_STATUS);
    if (rank == 0) continue;
    EXPECT_EQ(Watched::errors(), std::vector{int{MPI_ERR_TRUNCATE}});
    for (int which = 0; which < 3; ++which)
      EXPECT_EQ(statuses[which].MPI_ERROR, indices[which] == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
  }
}

TEST_F(DropInErrors, AFailureOfTheLibrarysLeavesACollectivePending) {
  MpiSum valid{3, 0, comm};
  std::array<MPI_Request, 2> requests{valid.start()};
  MPI_Irecv(few.words().data(), 0, MPI_UINT32_T, previous, 0, comm, &requests[1]);
  MPI_Send(many.data(), 1, MPI_UINT32_T, next, 0, comm);
  // The libraries differ in whose handler they call.
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  std::array<MPI_Status, 2> statuses{};
  const int code = MPI_Waitall(2, requests.data(), statuses.data());
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  (void)Watched::errors();
  // Some do not notice the truncation of a message to their own process.
  if (ranks > 1) {
    EXPECT_EQ(class_of(code), MPI_ERR_IN_STATUS);
    EXPECT_EQ(statuses[0].MPI_ERROR, MPI_ERR_PENDING);
    EXPECT_NE(requests[0], MPI_REQUEST_NULL);
    EXPECT_EQ(class_of(statuses[1].MPI_ERROR), MPI_ERR_TRUNCATE);
  }
  finish(requests[0]);
  EXPECT_TRUE(valid.right());
}

/// HNBC_CHECK would find that rank 0 alone is in place.
TEST_F(DropInErrors, AnEmptySendBufferAtTheStartOfTheReceiveBufferIsNotInPlace) {
  std::vector<int> counts(ranks, 1);
  counts.front() = 0;
  std::vector<int> offsets(ranks);
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  // One array holds what the rank sends, and right behind that what it receives.
  std::vector<int> both(ranks + 1, rank);
  int* const all = both.data() + counts[rank];
  EXPECT_EQ(
      MPI_Allgatherv(both.data(), counts[rank], MPI_INT, all, counts.data(), offsets.data(), MPI_INT, comm),
      MPI_SUCCESS);
  for (int other = 1; other < ranks; ++other) EXPECT_EQ(all[offsets[other]], other);
}

}  // namespace
}  // namespace hnbc::test
