#pragma once

#include <chrono>
#include <optional>

#include "engine/progress/task_runner.hpp"
#include "engine/transport/single_copy.hpp"

namespace hnbc::detail {

/// A peer's offer for one message of a task.
struct Takeover : QueueHook {
  Takeover(TaskState& task, Link& to, const Offer& theirs) : state{&task}, link{to}, offer{theirs} {}

  TaskState* state;
  Link& link;
  Offer offer;
};

/// Lets a rank finish long messages alone while the peer, having started, is off computing.
///
/// Both ends of a message between two contiguous buffers offer their buffer to the other. Data streams
/// through the link as usual; but a rank that has been idle for a while reads the rest of what it is to
/// receive, and writes the rest of what it is to send. A byte may then arrive twice, with the same value.
class Takeovers {
 public:
  Takeovers(TaskRunner& runner, Cores cores)
      : runner_{runner}, absence_{cores == Cores::shared ? 1000 : 30} {}

  /// Makes the offers of a request that has just started. Any that finds no room is left out.
  static void make_offers(ScheduledRequest& request) noexcept;

  /// Takes note of a peer's offer for a message of the task; null if it is of no use. Throws std::bad_alloc.
  Takeover* note(TaskState& state, const Fragment& offer);

  [[nodiscard]] bool any() const { return !standing_.empty(); }
  /// Says that the links have brought work, so that the peers are not away.
  void postpone() { idle_since_.reset(); }
  /// Once the links have been idle for long enough, copies one slice, and gives the request that it advanced.
  [[nodiscard]] ScheduledRequest* poll() noexcept;

 private:
  using Clock = std::chrono::steady_clock;

  bool read(Takeover& takeover);
  bool write(TaskState& state);

  TaskRunner& runner_;
  /// Several times the gap between two chunks of a peer that is there, if perhaps waiting for a core.
  std::chrono::microseconds absence_;
  Queue<Takeover> standing_;
  std::optional<Clock::time_point> idle_since_;
};

}  // namespace hnbc::detail
