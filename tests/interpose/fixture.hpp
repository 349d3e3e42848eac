// These tests know only MPI. They are linked with hnbc::mpi, whose settings come from CMakeLists.txt.

#pragma once

#include <gtest/gtest.h>
#include <mpi.h>
#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#include <functional>
#include <string_view>
#include <vector>

#include "support/engine_fixture.hpp"

#if OMPI_MAJOR_VERSION == 4
#define PERSISTENT(Name) MPIX_##Name##_init
#else
#define PERSISTENT(Name) MPI_##Name##_init
#endif

namespace hnbc::test {

class DropInTest : public JobTest {
 protected:
  void SetUp() override;

  const int next = (rank + 1) % ranks;
  const int previous = (rank + last_rank) % ranks;
};

/// The same for two ranks or more.
class PairTest : public DropInTest {
 protected:
  void SetUp() override;
};

/// An allreduce of words through MPI's calls.
class MpiSum {
 public:
  explicit MpiSum(std::size_t count = 3, Word salt = 0, MPI_Comm comm = MPI_COMM_WORLD)
      : sum_{count, salt, comm}, count_{static_cast<int>(count)}, comm_{comm} {}

  [[nodiscard]] MPI_Request start();
  [[nodiscard]] MPI_Request init();
  void refill(Word salt) { sum_.refill(salt); }
  [[nodiscard]] testing::AssertionResult right() { return sum_.right(); }
  /// Makes the blocking call, and checks.
  [[nodiscard]] testing::AssertionResult run();

 private:
  Sum sum_;
  int count_;
  MPI_Comm comm_;
};

/// Waits, and expects success.
void finish(MPI_Request& request);

/// A copy of MPI_COMM_WORLD whose error handler takes notes and returns.
class Watched {
 public:
  Watched();

  operator MPI_Comm() const { return comm; }
  /// The classes that the handlers of all of these have got since the last call.
  [[nodiscard]] static std::vector<int> errors();

  Comm comm = Comm::dup();
};

[[nodiscard]] int class_of(int code);

/// Whether `call` gives this class, tells a Watched communicator once, and prints `words`.
[[nodiscard]] testing::AssertionResult raises(int error_class, std::string_view words,
                                              const std::function<int()>& call);

}  // namespace hnbc::test
