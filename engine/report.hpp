#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/communicators/communicator.hpp"
#include "engine/topology/survey.hpp"

namespace hnbc::detail {

/// The report's first line.
[[nodiscard]] std::string report_heading(std::uint64_t served);

/// What an engine has served, for HNBC_REPORT.
class Report {
 public:
  /// Under the engine's lock.
  void count(const Program& program, const Communicator& communicator, const Topology& topology) noexcept;

  /// The Program::report_row of a user's schedule, under the lock. Names beyond the last row share that one.
  [[nodiscard]] std::uint8_t row_for(const std::string& schedule_name);

  /// Adds its lifetime to the time spent waiting for a request's kind. It needs no lock, and does nothing
  /// without a report.
  class Stopwatch {
   public:
    Stopwatch(Report* report, const CollectiveRequest& request) {
      if (report == nullptr) [[likely]]
        return;
      total_ = &report->tally_of(*request.program).waited;
      start_ = Clock::now();
    }
    Stopwatch(const Stopwatch&) = delete;
    Stopwatch& operator=(const Stopwatch&) = delete;
    ~Stopwatch() {
      if (total_ != nullptr) [[unlikely]]
        total_->fetch_add((Clock::now() - start_).count(), std::memory_order_relaxed);
    }

   private:
    using Clock = std::chrono::steady_clock;

    std::atomic<Clock::rep>* total_ = nullptr;
    Clock::time_point start_;
  };

  [[nodiscard]] std::string text(const Topology& topology, int single_copy_refusal) const;

 private:
  struct Transports {
    bool shared_memory = false;
    bool messages = false;

    [[nodiscard]] const char* words() const;
  };
  struct Tally {
    std::uint64_t calls = 0;
    std::uint64_t bytes = 0;
    std::atomic<std::chrono::steady_clock::rep> waited = 0;
    Transports used;
  };

  Tally& tally_of(const Program& program) { return rows_[program.signature.algorithm + program.report_row]; }

  std::array<Tally, 256> rows_;  ///< the algorithms', then those of users' schedules
  std::vector<std::string> schedule_names_;
};

}  // namespace hnbc::detail
