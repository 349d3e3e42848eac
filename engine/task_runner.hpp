#pragma once

#include "engine/communicator.hpp"
#include "engine/mailroom.hpp"
#include "engine/transport/link.hpp"
#include "operands/fold.hpp"
#include "requests/scheduled_request.hpp"

namespace hnbc::detail {

/// Moves tasks' cursors: the one place where any collective's bytes are folded, stored and sent.
///
/// A task that cannot move is in no queue until an arrival or a predecessor wakes it, or else waits in
/// the queue of a full link. So no work is spent on requests that are merely pending.
class TaskRunner {
 public:
  explicit TaskRunner(Mailroom& mailroom) : mailroom_{mailroom} {}

  /// Advances a task by at most one fragment. Throws what its op or a link throws.
  void run(TaskState& state);

  /// Moves a task's cursor over bytes that have reached their place by other means.
  void skip(TaskState& state, std::size_t bytes);
  /// Marks a task as done, whether or not its cursor has reached the end.
  static void end(TaskState& state) noexcept;

  /// Tasks that may be able to move.
  Queue<TaskState> ready;
  /// Links that tasks may be waiting for.
  Queue<Link> congested;
  /// Tasks with a grant that found no room. They wait for no one link, since its peer may finish without it.
  Queue<TaskState> owing;

 private:
  [[nodiscard]] static bool await_handshake(TaskState& state);
  void advance(TaskState& state);
  [[nodiscard]] std::size_t admit(TaskState& state, std::size_t wanted);
  [[nodiscard]] std::size_t admit_without_credit(TaskState& state, const BoundOutlet& outlet,
                                                 std::size_t wanted);
  void move(TaskState& state, std::size_t bytes);
  void use_up(TaskState& state, std::size_t bytes);
  void step(TaskState& state, std::size_t bytes);
  static void withdraw_offers(TaskState& state) noexcept;
  void renew_grants(TaskState& state);
  void block(TaskState& state, Link& link);
  [[nodiscard]] std::byte* staging(std::size_t bytes);

  Mailroom& mailroom_;
  Folder folder_;
  std::vector<std::byte> staging_;
};

/// A label from this rank's `request` to another rank. The communicator is ready.
[[nodiscard]] inline Label label_for(const ScheduledRequest& request, Kind kind, const Endpoint& to) {
  const Communicator& communicator = communicator_of(request);
  return {request.program->size,
          communicator.self,
          to.ordinal,
          communicator.context_at(to.peer),
          request.program->signature,
          kind};
}

}  // namespace hnbc::detail
