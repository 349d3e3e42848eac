#pragma once

#include <cstdint>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>

#include "schedules/plan.hpp"

namespace hnbc::detail {
inline namespace verifier {

enum class Fault : std::uint8_t {
  malformed_plan,
  missing_buffer,
  outside_buffer,
  across_a_hole,
  forbidden_write,
  unmatched_message,
  unequal_lengths,
  race,
  deadlock,
  unwritten_read,
  unwritten_output,
  wrong_inputs,
  wrong_order,
  different_bits,
};

/// Where a fault lies. There is no task if the fault is that none did something.
struct Site {
  Rank rank{};
  std::optional<TaskId> task{};
};

/// The verifier's verdict on a faulty plan. `what()` names the rank, the task and the cause.
class Rejection : public std::runtime_error {
 public:
  Rejection(Fault fault, Site site, const std::string& cause);

  [[nodiscard]] Fault fault() const { return fault_; }
  [[nodiscard]] Site site() const { return site_; }

  std::optional<Site> awaited;  ///< in a deadlock, the task that it waits for

 private:
  Fault fault_;
  Site site_;
};

std::ostream& operator<<(std::ostream& out, Rank rank);
std::ostream& operator<<(std::ostream& out, TaskId task);
std::ostream& operator<<(std::ostream& out, Ordinal ordinal);
std::ostream& operator<<(std::ostream& out, const Region& region);

/// A Rejection whose cause is the given words, strung together.
template <class... Words>
Rejection rejection_of(Fault fault, Site site, const Words&... words) {
  std::ostringstream cause;
  (cause << ... << words);
  return {fault, site, cause.str()};
}

template <class... Words>
[[noreturn]] void reject(Fault fault, Site site, const Words&... words) {
  throw rejection_of(fault, site, words...);
}

}  // namespace verifier
}  // namespace hnbc::detail
