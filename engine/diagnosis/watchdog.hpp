#pragma once

#include <chrono>
#include <cstdint>
#include <limits>

#include "engine/diagnosis/observation.hpp"

namespace hnbc::detail {

/// HNBC_TIMEOUT. It looks at each pending request ten times in a time-out, oldest first, and counts the looks
/// that find it where it was. So the time that a rank spends away from hnbc counts as one look, however long.
///
/// A request does not count as stalled while an older one advances, since it may be queued behind that on
/// another rank. The oldest stalled one has no such excuse for long.
class Watchdog {
 public:
  /// The pauses between these let the other ranks report before an error handler ends the job, and let a
  /// failure be told where that is possible.
  enum Looks : std::uint32_t { to_report = 10, to_fail, to_give_up };

  explicit Watchdog(std::chrono::nanoseconds timeout) : interval_{timeout / std::uint32_t{to_report}} {}

  void add(Observation& observation) noexcept;
  void remove(Observation& observation) noexcept;

  /// Begins a round of looks if one is due, and answers whether it did.
  bool begin_round() noexcept;
  /// Looks at the next request of the round, and updates its `looks`. Null if none is left.
  [[nodiscard]] Observation* look() noexcept;

  /// Oldest first, for as long as `visit` answers true.
  template <class Visit>
  void for_each(Visit visit) {
    for (auto* list : {&seen_, &unseen_}) {
      for (Observation& observation : *list) {
        if (!visit(observation)) return;
      }
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::uint64_t none = std::numeric_limits<std::uint64_t>::max();

  std::chrono::nanoseconds interval_;
  Clock::time_point next_round_;
  // All of the first are older than those of the second.
  Observation::List<&Observation::watched> seen_;
  Observation::List<&Observation::watched> unseen_;
  std::uint64_t oldest_advanced_ = none;  ///< the number of a request, for this round
  std::uint64_t oldest_ended_ = none;     ///< since this round began
};

}  // namespace hnbc::detail
