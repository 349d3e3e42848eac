// Requests that have been handed over to MPI.

#include <sched.h>

#include <array>

#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

using Handles = std::array<MPI_Request, 2>;

/// One of MPI's ways to complete requests. Each call returns MPI's error code.
struct Form {
  const char* name;
  enum class Ends { one, some, all } ends;
  int (*call)(Handles& handles, MPI_Status* statuses);
};

using enum Form::Ends;

int flag = 0;
int position = 0;
std::array<int, 2> positions{};

const std::array<Form, 6> forms{{
    {"MPI_Testany", one,
     [](Handles& h, MPI_Status* s) { return MPI_Testany(2, h.data(), &position, &flag, s); }},
    {"MPI_Waitany", one, [](Handles& h, MPI_Status* s) { return MPI_Waitany(2, h.data(), &position, s); }},
    {"MPI_Testsome", some,
     [](Handles& h, MPI_Status* s) { return MPI_Testsome(2, h.data(), &flag, positions.data(), s); }},
    {"MPI_Waitsome", some,
     [](Handles& h, MPI_Status* s) { return MPI_Waitsome(2, h.data(), &flag, positions.data(), s); }},
    {"MPI_Testall", all, [](Handles& h, MPI_Status* s) { return MPI_Testall(2, h.data(), &flag, s); }},
    {"MPI_Waitall", all, [](Handles& h, MPI_Status* s) { return MPI_Waitall(2, h.data(), s); }},
}};

int class_of(int code) {
  MPI_Error_class(code, &code);
  return code;
}

/// Repeats the call until `ended` requests are null or it fails, and gives the class of the first error.
int complete(const Form& form, Handles& handles, int ended = 2) {
  while (std::ranges::count(handles, MPI_REQUEST_NULL) < ended) {
    std::array<MPI_Status, 2> statuses{};
    const int error = class_of(form.call(handles, statuses.data()));
    if (error == MPI_ERR_IN_STATUS) return class_of(statuses[0].MPI_ERROR);
    if (error != MPI_SUCCESS) return error;
  }
  return MPI_SUCCESS;
}

/// MPI reports the errors of a generalized request to one of these two, whatever its collective's was.
class ErrorsReturned {
 public:
  ErrorsReturned() { set(MPI_ERRORS_RETURN); }
  ~ErrorsReturned() { set(MPI_ERRORS_ARE_FATAL); }

 private:
  static void set(MPI_Errhandler handler) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  }
};

class ToMpi : public EngineTest {
 protected:
  MPI_Request receive_from_next(int& word) const {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&word, 1, MPI_INT, (rank + 1) % ranks, 0, MPI_COMM_WORLD, &request);
    return request;
  }
  void send_to_previous() const {
    MPI_Send(&rank, 1, MPI_INT, (rank + last_rank) % ranks, 0, MPI_COMM_WORLD);
  }
};
INSTANTIATE_TEST_SUITE_P(, ToMpi, testing::ValuesIn(small_configs()), testing::PrintToStringParamName());

TEST_P(ToMpi, EndsUnderMpiWaitWithAnEmptyStatus) {
  const Comm comm = Comm::dup();
  Sum sum{long_count, 0, comm};
  Request request = sum.start();
  MPI_Request handle = request.to_mpi();
  EXPECT_FALSE(request.active());
  EXPECT_EQ(request.to_mpi(), MPI_REQUEST_NULL);

  MPI_Status status{};
  MPI_Wait(&handle, &status);
  EXPECT_TRUE(sum.right());
  EXPECT_EQ(handle, MPI_REQUEST_NULL);
  int count = -1;
  int cancelled = -1;
  MPI_Get_count(&status, MPI_BYTE, &count);
  MPI_Test_cancelled(&status, &cancelled);
  EXPECT_TRUE(count == 0 && cancelled == 0);
}

TEST_P(ToMpi, EndsUnderMpiTest) {
  Sum sum{long_count};
  MPI_Request handle = sum.start().to_mpi();
  for (int ended = 0; ended == 0;) MPI_Test(&handle, &ended, MPI_STATUS_IGNORE);
  EXPECT_TRUE(sum.right());
}

TEST_P(ToMpi, MayBeTakenFromARequestThatHasEnded) {
  Sum sum{10};
  Request request = sum.start();
  while (engine.poll().pending) sched_yield();
  MPI_Request handle = request.to_mpi();
  int ended = 0;
  MPI_Test(&handle, &ended, MPI_STATUS_IGNORE);
  EXPECT_TRUE(ended != 0 && sum.right());
}

TEST_P(ToMpi, AdvancesBesideAReceiveThatNeedsThePeerToFinishFirst) {
  for (const Form& form : forms) {
    for (const int ordinary : {0, 1}) {
      Sum sum{long_count, static_cast<Word>(ordinary)};
      int word = -1;
      Handles handles{};
      handles[ordinary] = receive_from_next(word);
      Request request = sum.start();
      if (rank != 0) request.wait();
      if (rank != 0 || ranks == 1) send_to_previous();
      handles[1 - ordinary] = request.to_mpi();
      EXPECT_EQ(complete(form, handles), MPI_SUCCESS) << form.name;
      if (rank == 0 && ranks > 1) send_to_previous();
      EXPECT_TRUE(sum.right()) << form.name;
      EXPECT_EQ(word, (rank + 1) % ranks) << form.name;
    }
  }
}

TEST_P(ToMpi, LetsASendThroughThatThePeerNeedsBeforeItStarts) {
  if (ranks == 1) GTEST_SKIP() << "needs a peer";
  constexpr int count = 100'000;
  for (const Form& form : forms) {
    Sum sum{10};
    Words message = rank == 1 ? input_of(1, count) : Words(count);
    Handles handles{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    if (rank == 0) MPI_Irecv(message.data(), count, MPI_UINT32_T, 1, 0, MPI_COMM_WORLD, &handles[1]);
    meet();
    if (rank == 1) MPI_Ssend(message.data(), count, MPI_UINT32_T, 0, 0, MPI_COMM_WORLD);
    handles[0] = sum.start().to_mpi();
    EXPECT_EQ(complete(form, handles), MPI_SUCCESS) << form.name;
    EXPECT_TRUE(sum.right() && (rank != 0 || message == input_of(1, count))) << form.name;
  }
}

TEST_P(ToMpi, AnyAndSomeReturnAnOrdinaryRequestWhileTheCollectiveCannotEnd) {
  if (ranks == 1) GTEST_SKIP() << "needs a peer";
  for (const Form& form : forms) {
    if (form.ends == all) continue;
    Sum sum{10};
    int word = -1;
    Handles handles{MPI_REQUEST_NULL, receive_from_next(word)};
    send_to_previous();
    with_late_rank(last_rank, [&] {
      handles[0] = sum.start().to_mpi();
      complete(form, handles, 1);
      EXPECT_TRUE(rank == last_rank || handles[0] != MPI_REQUEST_NULL) << form.name;
    });
    complete(form, handles);
    EXPECT_TRUE(sum.right()) << form.name;
  }
}

TEST_P(ToMpi, ACollectiveGoesOnAfterMpiRequestFree) {
  Sum sum{long_count};
  with_late_rank(0, [&] {
    MPI_Request handle = sum.start().to_mpi();
    MPI_Request_free(&handle);
  });
  while (engine.poll().pending) sched_yield();
  EXPECT_TRUE(sum.right());
}

TEST_P(ToMpi, AHandleOutlivesItsEngine) {
  Sum sum{long_count};
  MPI_Request handle = MPI_REQUEST_NULL;
  {
    const Engine brief = make_engine(GetParam());
    handle = sum.start({.engine = &brief}).to_mpi();
  }
  MPI_Wait(&handle, MPI_STATUS_IGNORE);
  EXPECT_TRUE(sum.right());
}

TEST_P(ToMpi, AFailureComesOutAsAnErrorClassAndItsReasonIsPrinted) {
  if (ranks == 1) GTEST_SKIP() << "needs a peer";
  const ErrorsReturned errors_returned;
  std::vector<Form> every{forms.begin(), forms.end()};
  every.push_back(
      {"MPI_Wait", one, [](Handles& h, MPI_Status*) { return MPI_Wait(h.data(), MPI_STATUS_IGNORE); }});
  every.push_back({"MPI_Test", one, [](Handles& h, MPI_Status* s) { return MPI_Test(h.data(), &flag, s); }});
  for (const Form& form : every) {
    Sum sum{rank == 0 ? 10U : 20U};
    int error = MPI_SUCCESS;
    const std::string printed = stderr_of([&] {
      Handles handles{sum.start().to_mpi(), MPI_REQUEST_NULL};
      error = complete(form, handles);
    });
    // In a status, MPICH gives this class to whatever error a generalized request reports.
    EXPECT_EQ(error, on_mpich && form.ends != one ? MPI_ERR_OTHER : MPI_ERR_TRUNCATE) << form.name;
    EXPECT_TRUE(mentions(printed, "disagree on the size")) << form.name;
  }
}

}  // namespace
}  // namespace hnbc::test
