#include "fixture.hpp"

#include <dlfcn.h>

namespace hnbc::test {
namespace {

std::vector<int> noted_errors;

void note_error(MPI_Comm* /*comm*/, int* code, ...) { noted_errors.push_back(class_of(*code)); }

}  // namespace

void DropInTest::SetUp() {
  Dl_info found{};
  dladdr(dlsym(RTLD_DEFAULT, "MPI_Iallreduce"), &found);
  ASSERT_TRUE(mentions(found.dli_fname, "libhnbc_mpi.so"));
}

void PairTest::SetUp() {
  DropInTest::SetUp();
  if (ranks == 1) GTEST_SKIP() << "needs two ranks";
}

MPI_Request MpiSum::start() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(sum_.send().data(), sum_.receive().data(), count_, MPI_UINT32_T, MPI_SUM, comm_, &request);
  return request;
}

MPI_Request MpiSum::init() {
  MPI_Request request = MPI_REQUEST_NULL;
  PERSISTENT(Allreduce)
  (sum_.send().data(), sum_.receive().data(), count_, MPI_UINT32_T, MPI_SUM, comm_, MPI_INFO_NULL, &request);
  return request;
}

testing::AssertionResult MpiSum::run() {
  MPI_Allreduce(sum_.send().data(), sum_.receive().data(), count_, MPI_UINT32_T, MPI_SUM, comm_);
  return right();
}

void finish(MPI_Request& request) { EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS); }

Watched::Watched() {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(note_error, &handler);
  MPI_Comm_set_errhandler(comm, handler);
  MPI_Errhandler_free(&handler);
}

std::vector<int> Watched::errors() { return std::exchange(noted_errors, {}); }

int class_of(int code) {
  int error_class = MPI_SUCCESS;
  MPI_Error_class(code, &error_class);
  return error_class;
}

testing::AssertionResult raises(int error_class, std::string_view words, const std::function<int()>& call) {
  int code = MPI_SUCCESS;
  const std::string printed = stderr_of([&] { code = call(); });
  const std::vector<int> handled = Watched::errors();
  if (code == error_class && handled == std::vector{error_class}) return mentions(printed, words);
  return testing::AssertionFailure() << "wanted class " << error_class << ", but got " << code
                                     << ", and the handler " << testing::PrintToString(handled) << ": "
                                     << printed;
}

}  // namespace hnbc::test
