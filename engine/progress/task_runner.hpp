#pragma once

#include <algorithm>

#include "engine/communicators/communicator.hpp"
#include "engine/progress/mailroom.hpp"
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

  /// How far a task's predecessors let its cursor go.
  [[nodiscard]] static std::size_t limit_of(const TaskState& state) {
    return limit_of(state, [](const TaskState& before) { return before.cursor; });
  }
  /// The same, if each has come as far as `reached` says.
  template <class Reached>
  [[nodiscard]] static std::size_t limit_of(const TaskState& state, Reached reached) {
    std::size_t limit = state.task->length;
    for (const BoundEdge& edge : state.task->edges) {
      const std::size_t theirs =
          std::max(reached(state.request->state(edge.before)), edge.theirs) - edge.theirs;
      if (theirs < edge.length) limit = std::min(limit, edge.mine + theirs);
    }
    return limit;
  }

  /// Tasks that may be able to move.
  Queue<TaskState> ready;
  /// Links that tasks may be waiting for.
  Queue<Link> congested;
  /// Tasks with a grant that found no room. They wait for no one link, since its peer may finish without it.
  Queue<TaskState> owing;

 private:
  enum class Lack : bool { room, grant };

  [[nodiscard]] static bool await_handshake(TaskState& state);
  void advance(TaskState& state);
  void advance_staged(TaskState& state);
  [[nodiscard]] static std::size_t movable(const TaskState& state, const BoundTask& task, std::size_t limit);
  [[nodiscard]] std::size_t admit(TaskState& state, std::size_t wanted);
  [[nodiscard]] static bool ask(TaskState& state, const BoundOutlet& outlet);
  static void begin_haul(TaskState& state, const BoundOutlet& outlet);
  [[nodiscard]] std::size_t hold_up(TaskState& state, Link& link, Lack lack, std::size_t wanted);
  bool part_with_laggards(TaskState& state, std::size_t wanted);
  void move(TaskState& state, std::size_t bytes);
  void take_traced_turn(TaskState& state, std::size_t bytes);
  void use_up(TaskState& state, std::size_t bytes);
  void step(TaskState& state, std::size_t bytes);
  static void withdraw_offers(TaskState& state) noexcept;
  void renew_grants(TaskState& state);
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

/// A label to the sender of one of a task's messages.
[[nodiscard]] inline Label label_for(const TaskState& state, Kind kind, InletId inlet) {
  Label label = label_for(*state.request, kind, state.request->plan().inlets[index(inlet)].endpoint);
  label.size = state.task->size;
  return label;
}

/// Sends an envelope about one of a task's messages, on a link that has room for it.
inline void tell(Link& link, const TaskState& state, const Label& label, const Offer* offer = nullptr) {
  Payload payload{state.request->name.serial, Place::at(offer), offer == nullptr ? 0 : sizeof(Offer)};
  link.send(label, payload);
}

}  // namespace hnbc::detail
