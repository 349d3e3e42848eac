#pragma once

#include <mpi.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "engine/diagnosis/checker.hpp"
#include "engine/diagnosis/trace.hpp"
#include "engine/diagnosis/watchdog.hpp"
#include "engine/progress/progress.hpp"

namespace hnbc::detail {

/// Runs HNBC_CHECK, HNBC_TIMEOUT and HNBC_TRACE for one engine, under its lock. An engine has one only if any
/// of them is set, and then each request but a relay has an Observation.
class Diagnosis {
 public:
  /// For inside together(). Null if none is set.
  [[nodiscard]] static std::unique_ptr<Diagnosis> if_wanted(MPI_Comm comm, const Settings& settings,
                                                            const Topology& topology, Progress& progress);
  Diagnosis(MPI_Comm comm, const Settings& settings, const Topology& topology, Progress& progress);

  /// Right before a request is launched. Throws std::bad_alloc, with nothing sent.
  void observe(ScheduledRequest& request, Form form);
  /// Does a bounded amount of work, and answers whether any request has advanced.
  bool poll() noexcept;
  /// Before the request drops its work.
  void on_failure(Observation& observation, const Error& error) noexcept;
  /// Before anybody is told that the request is complete.
  void on_end(Observation& observation) noexcept;

  /// For an engine that closes and has nothing left but handshakes: whether they have had their time.
  [[nodiscard]] bool handshakes_overdue() noexcept;
  void close() noexcept;

 private:
  using Clock = std::chrono::steady_clock;

  bool send_declarations() noexcept;
  bool watch() noexcept;
  void report(Observation& stalled) noexcept;
  [[nodiscard]] std::string stall_words(const Observation& stalled) const;
  [[nodiscard]] std::string context_words(const Observation& stalled);

  Progress& progress_;
  const std::chrono::nanoseconds timeout_;
  std::optional<Checker> checker_;
  std::optional<Watchdog> watchdog_;
  std::optional<Trace> trace_;
  std::uint64_t requests_ = 0;
  bool reported_in_round_ = false;
  std::optional<Clock::time_point> closing_since_;
};

}  // namespace hnbc::detail
