#pragma once

#include <mpi.h>

#include "engine/collectives/trial.hpp"

namespace hnbc::test {

/// How a collective is called, unless its scenario is persistent.
enum class Form : bool { nonblocking, blocking };
/// Large counts are used only where the library has them.
enum class Counts : bool { plain, large };

/// A Trial through MPI's calls. MPI's reductions have one datatype, so the scenario may ask for random ones
/// only with a borrowed op.
class MpiTrial {
 public:
  MpiTrial(const Scenario& scenario, const Venue& venue, Form form = Form::nonblocking,
           Counts counts = Counts::plain)
      : scenario_{scenario}, form_{form}, counts_{counts}, trial_{scenario, venue} {}
  ~MpiTrial();

  /// Starts it on new input.
  void start();
  [[nodiscard]] testing::AssertionResult finish();
  [[nodiscard]] testing::AssertionResult run() { return start(), finish(); }
  [[nodiscard]] bool persistent() const { return scenario_.persistent; }

 private:
  template <class Count, class Offset>
  int call();

  Scenario scenario_;
  Form form_;
  [[maybe_unused]] Counts counts_;
  Trial trial_;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

/// Runs every collective that is defined on the venue, blocking and not, and expects the right result.
void expect_all_right_in_mpi(const Venue& venue, const Scenario& scenario = {});

}  // namespace hnbc::test
