#include "engine/progress/task_runner.hpp"

#include <algorithm>
#include <tuple>

#include "engine/collectives/binding.hpp"
#include "engine/collectives/updates.hpp"
#include "engine/device/device_task.hpp"
#include "engine/diagnosis/trace.hpp"
#include "engine/progress/lasting_bytes.hpp"

namespace hnbc::detail {

void TaskRunner::run(TaskState& state) {
  if (state.is_linked()) state.unlink();
  if (!state.request->program->addressed && await_handshake(state)) [[unlikely]]
    return;
  if (state.empty_inlets == 0) advance(state);
  if (state.must_grant && !state.done) [[unlikely]]
    renew_grants(state);
}

[[gnu::cold, gnu::noinline]] bool TaskRunner::await_handshake(TaskState& state) {
  Communicator& communicator = communicator_of(*state.request);
  if (address_outlets_if_ready(*state.request->program, communicator)) return false;
  if (communicator.ready()) throw Error{*communicator.broken};
  communicator.awaiting_handshake.push_back(state);
  return true;
}

/// How many bytes a turn could move, as far as `limit` and the inlets of `task` go; or no_room.
inline std::size_t TaskRunner::movable(const TaskState& state, const BoundTask& task, std::size_t limit) {
  std::size_t bytes = std::min(limit - state.cursor, task.grain);
  for (const InletId inlet : task.inlets) bytes = std::min(bytes, state.request->state(inlet).current->left);
  if (bytes == task.length - state.cursor) return bytes;
  bytes -= bytes % task.unit;
  return bytes == 0 ? no_room : bytes;
}

inline void TaskRunner::advance(TaskState& state) {
  if (state.device != nullptr) [[unlikely]]
    return advance_staged(state);
  std::size_t bytes = movable(state, *state.task, limit_of(state));
  if (bytes == no_room) return;
  bytes = admit(state, bytes);
  if (bytes == no_room) return;
  if (trace_of(*state.request) != nullptr) [[unlikely]]
    return take_traced_turn(state, bytes);
  move(state, bytes);
  use_up(state, bytes);
  step(state, bytes);
}

[[gnu::noinline, gnu::flatten]] void TaskRunner::take_traced_turn(TaskState& state, std::size_t bytes) {
  Trace::Clock::time_point& end = trace_of(*state.request)->add_turn(Trace::What::turn, state, bytes);
  move(state, bytes);
  use_up(state, bytes);
  step(state, bytes);
  end = Trace::Clock::now();
}

/// The same turn for a task with bytes on a device, of which the host sees only what is staged.
[[gnu::noinline]] void TaskRunner::advance_staged(TaskState& state) {
  DeviceTask& device = *state.device;
  if (!device.may_move()) return;
  std::size_t bytes = 0;
  // Nothing is staged for a receiver that would not take it.
  for (std::size_t staged = device.staged();; staged = device.staged()) {
    bytes = movable(state, device.view(),
                    std::min(device.limit(), staged == 0 ? SIZE_MAX : state.cursor + staged));
    if (bytes != no_room && !device.runs_on_device()) bytes = admit(state, bytes);
    if (bytes == no_room) return;
    if (staged != 0) break;
    if (!device.stage()) return;
  }
  Trace* const trace = trace_of(*state.request);
  Trace::Clock::time_point* const end =
      trace != nullptr ? &trace->add_turn(Trace::What::turn, state, bytes) : nullptr;
  const BoundTask* const own = std::exchange(state.task, &device.view());
  try {
    device.runs_on_device() ? device.gather(bytes) : move(state, bytes);
  } catch (...) {
    state.task = own;
    throw;
  }
  use_up(state, bytes);
  state.task = own;
  step(state, bytes);
  device.moved();
  if (end != nullptr) *end = Trace::Clock::now();
}

/// How many of `wanted` bytes all outlets take now. With no room, the task has been set to be woken.
inline std::size_t TaskRunner::admit(TaskState& state, std::size_t wanted) {
  const Row<BoundOutlet> outlets = state.task->outlets;
  for (const BoundOutlet* outlet = outlets.begin(); outlet != outlets.end();) {
    OutletState& stream = state.request->state(outlet->id);
    if (stream.taken) [[unlikely]] {
      ++outlet;
      continue;
    }
    std::size_t room = outlet->link->room(wanted, stream);
    if (room == no_room) [[unlikely]]
      return hold_up(state, *outlet->link, Lack::room, wanted);
    if (!outlet->link->has_credit(room)) [[unlikely]] {
      if (!ask(state, *outlet)) return hold_up(state, *outlet->link, Lack::room, wanted);
      room = stream.granted > state.cursor ? std::min(room, stream.granted - state.cursor) : no_room;
    }
    if (room == wanted) {
      ++outlet;
      continue;
    }
    if (room == no_room || room < state.task->unit) return hold_up(state, *outlet->link, Lack::grant, wanted);
    if (stream.haul == nullptr && state.task->length - state.cursor >= outlet->link->terms.shortest_haul)
      begin_haul(state, *outlet);
    // A link's answer holds for that length only, so after a cut every outlet is asked again.
    wanted = room - room % state.task->unit;
    outlet = outlets.begin();
  }
  return wanted;
}

/// Sees to it that the receiver sends grants. It answers false if the link has no room for that.
[[gnu::cold, gnu::noinline]] bool TaskRunner::ask(TaskState& state, const BoundOutlet& outlet) {
  OutletState& stream = state.request->state(outlet.id);
  if (stream.asked) return true;
  if (!outlet.link->room_for_control()) return false;
  tell(*outlet.link, state, outlet.label.as(Kind::ask));
  stream.asked = true;
  return true;
}

[[gnu::noinline]] void TaskRunner::begin_haul(TaskState& state, const BoundOutlet& outlet) {
  if (!ask(state, outlet)) return;
  ScheduledRequest& request = *state.request;
  const Spot* const spot = lasting_spot(state);
  const bool is_plain = spot != nullptr && spot->relative.dense() && lends_buffers(request) &&
                        (state.device == nullptr || state.device->is_on_host(*spot));
  std::byte* const lasting = is_plain ? request.place(*spot, 0).data() : nullptr;
  const bool is_whole = lasting != nullptr && spot != state.task->store && state.task->edges.empty();
  request.state(outlet.id).haul = &request.holdings().make<Haul>(
      Haul{lasting, is_whole, state.task->length, state.task->unit, state.cursor});
}

/// Has the task woken when the link can take more.
[[gnu::noinline]] std::size_t TaskRunner::hold_up(TaskState& state, Link& link, Lack lack,
                                                  std::size_t wanted) {
  const BoundTask& task = *state.task;
  if (task.outlets.size() > 1 || (!task.inlets.empty() && task.store != nullptr)) {
    if (part_with_laggards(state, wanted)) return no_room;
    // The task takes turns until it can tell whether the link lags. If all do, any one's grant wakes it.
    if (!link.lags()) lack = Lack::room;
    for (const BoundOutlet& outlet : task.outlets) {
      if (lack == Lack::grant) std::ignore = ask(state, outlet);
    }
  }
  if (lack == Lack::grant) return no_room;
  link.blocked.push_back(state);
  if (!link.is_linked()) congested.push_back(link);
  return no_room;
}

inline void TaskRunner::move(TaskState& state, std::size_t bytes) {
  ScheduledRequest& request = *state.request;
  const BoundTask& task = *state.task;
  const auto operand = [&request, sources = task.sources.data(), cursor = state.cursor](std::size_t which) {
    const BoundSource& source = sources[which];
    return source.inlet == BoundSource::no_inlet ? request.place(source.spot, cursor)
                                                 : Place::at(request.state(source.inlet).current->data);
  };

  const bool folds = task.sources.size() > 1;
  Place result;
  if (task.store != nullptr || folds) {
    result = task.store != nullptr ? request.place(*task.store, state.cursor) : Place::at(staging(bytes));
    const Reduction reduction{request.program->kernel, request.op_state, task.unit, task.stages};
    if (!folds && !task.inlets.empty() && result.dense() && operand(0).data() == result.data()) [[unlikely]] {
      // The link has landed them there.
    } else if (task.stores == Stores::streaming) [[unlikely]] {
      stream_copy(result.data(), operand(0).data(), bytes);
      fence_streams();
    } else if (task.update != nullptr) [[unlikely]] {
      task.update->apply(operand(0), operand(1), result, state.cursor, bytes);
    } else if (bytes != 0) {
      folder_.fold(reduction, task.sources.size(), operand, result, bytes);
    }
  }
  if (task.outlets.empty()) return;
  Payload payload{request.name.serial, folds ? result : operand(0), bytes, &request};
  payload.position = state.cursor;
  for (const BoundOutlet& outlet : task.outlets) {
    payload.stream = &request.state(outlet.id);
    if (payload.stream->taken) [[unlikely]]
      continue;
    outlet.link->send(outlet.label, payload);
    outlet.link->spend_credit(bytes);
  }
}

inline void TaskRunner::use_up(TaskState& state, std::size_t bytes) {
  ScheduledRequest& request = *state.request;
  for (const InletId id : state.task->inlets) {
    InletState& inlet = request.state(id);
    Fragment& fragment = *inlet.current;
    fragment.data += bytes;
    fragment.left -= bytes;
    if (fragment.left != 0) continue;
    mailroom_.release(fragment);
    if (inlet.backlog.empty()) {
      inlet.current = nullptr;
      ++state.empty_inlets;
    } else {
      inlet.current = &inlet.backlog.front();
      inlet.backlog.pop_front();
    }
  }
}

/// Moves the cursor, and wakes whatever that may set free.
inline void TaskRunner::step(TaskState& state, std::size_t bytes) {
  ScheduledRequest& request = *state.request;
  const BoundTask& task = *state.task;
  state.cursor += bytes;
  const auto wake = [this](TaskState& sleeper) {
    if (sleeper.empty_inlets != 0 || sleeper.done) return;
    // It may be queued just to send a grant.
    if (sleeper.must_grant) sleeper.unlink();
    if (!sleeper.is_linked()) ready.push_back(sleeper);
  };
  for (const TaskId successor : task.successors) wake(request.state(successor));
  for (TaskState* follower = state.follower; follower != nullptr; follower = follower->follower)
    wake(*follower);
  if (state.cursor != task.length) return wake(state);
  end(state);
}

void TaskRunner::skip(TaskState& state, std::size_t bytes) {
  if (Trace* trace = trace_of(*state.request)) trace->add_turn(Trace::What::single_copy, state, bytes);
  state.unlink();
  step(state, bytes);
  // A sender that goes back to streaming may need grants for where the cursor is now.
  if (state.must_grant && !state.done && !state.is_linked()) ready.push_back(state);
}

void TaskRunner::end(TaskState& state) noexcept {
  if (state.task->offers) [[unlikely]]
    withdraw_offers(state);
  state.done = true;
  --state.request->unfinished;
}

[[gnu::noinline]] void TaskRunner::withdraw_offers(TaskState& state) noexcept {
  const auto withdraw = [](Link* link, const std::optional<OfferId>& offer) {
    if (offer) link->single_copy->withdraw(*offer);
  };
  for (const InletId inlet : state.task->inlets)
    withdraw(state.task->offered_link, state.request->state(inlet).offer);
  for (const BoundOutlet& outlet : state.task->outlets)
    withdraw(outlet.link, state.request->state(outlet.id).offer);
}

/// Keeps each sender that has asked a window ahead of the cursor.
[[gnu::cold, gnu::noinline]] void TaskRunner::renew_grants(TaskState& state) {
  ScheduledRequest& request = *state.request;
  for (const InletId inlet : state.task->inlets) {
    InletState& stream = request.state(inlet);
    Link* link = stream.asker;
    if (link == nullptr || stream.cut || stream.granted > state.task->length ||
        stream.granted >= state.cursor + link->terms.window / 2)
      continue;
    if (!link->room_for_control()) {
      if (!state.is_linked()) owing.push_back(state);
      continue;
    }
    Label grant = label_for(state, Kind::grant, inlet);
    const BoundTask& task = *state.task;
    const bool is_sink = state.device == nullptr && task.stores_plainly() && task.edges.empty() &&
                         task.outlets.empty() && task.successors.empty();
    grant.size = link->hauls() && is_sink ? grant_of_a_sink : state.cursor + link->terms.window;
    tell(*link, state, grant);
    stream.granted = grant.size;
  }
}

[[gnu::noinline]] std::byte* TaskRunner::staging(std::size_t bytes) {
  if (staging_.size() < bytes) staging_.resize(bytes);
  return staging_.data();
}

}  // namespace hnbc::detail
