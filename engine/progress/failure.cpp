// How a request fails: it drops its work at once and tells all other ranks, so that none waits for it.

#include <algorithm>
#include <tuple>

#include "engine/diagnosis/diagnosis.hpp"
#include "engine/errors.hpp"
#include "engine/progress/progress.hpp"

namespace hnbc::detail {
namespace {

const Error engine_closed{Fault::no_engine, "the engine is closed"};

bool is_relay(const ScheduledRequest& request) {
  return request.completion.argument == &communicator_of(request);
}

}  // namespace

[[gnu::noinline]] void Progress::fail(ScheduledRequest& request, const Error& error) noexcept {
  if (request.error) return;
  if (request.observation != nullptr) diagnosis_->on_failure(*request.observation, error);
  history_.forget(request.name);
  request.error = error;
  network_.disown(request, Messages::Part::heads);
  for (TaskState& planned : request.tasks()) {
    for (TaskState* state = &planned; state != nullptr; state = state->follower) {
      state->unlink();
      if (!state->done) TaskRunner::end(*state);
      if (state->device != nullptr) state->device->abandon();
      for (const BoundOutlet& outlet : state->task->outlets)
        outlet.link->cut_short(outlet.label, request, request.state(outlet.id));
    }
  }
  for (InletState& inlet : request.inlets()) {
    if (inlet.current != nullptr) mailroom_.release(*std::exchange(inlet.current, nullptr));
    mailroom_.release(inlet.backlog);
  }
  linger(request);
}

template <class Predicate>
void Progress::fail_each(const Error& error, Predicate applies) noexcept {
  for (auto next = running_.begin(); next != running_.end();) {
    ScheduledRequest& request = *next++;
    if (applies(request)) fail(request, error);
  }
}

/// Ends a failed request whatever it lingers for. None of its buffers is lent to MPI.
[[gnu::cold, gnu::noinline]] void Progress::give_up(ScheduledRequest& request) noexcept {
  if (communicator_of(request).ready()) std::ignore = send_notices(request);
  network_.disown(request, Messages::Part::heads_and_bodies);
  if (std::exchange(request.lingering, false)) --request.unfinished;
  // It still waits for what it has in flight on a device.
  request.unlink();
  running_.push_back(request);
  end_if_finished(request);
}

/// A link is stuck on a message that belongs to no request here. Any of them may be waiting behind it, so
/// they fail one by one for as long as that lasts. What lets a failed request end must go on meanwhile.
[[gnu::cold, gnu::noinline]] void Progress::fail_behind_stuck_link(const Error& error) noexcept {
  // A relay takes its communicator with it, so it goes last, and only if a failed request waits for it.
  const auto next = std::find_if(running_.begin(), running_.end(), [](const ScheduledRequest& request) {
    return !request.error && !is_relay(request);
  });
  if (next != running_.end()) {
    fail(*next, error);
  } else if (!lingering_.empty()) {
    fail_each(error, is_relay);
  }
  // None may take the end of a lost send for its success.
  if (network_.has_lost_a_message())
    fail_each(error, [](const ScheduledRequest& /*request*/) { return true; });
  // The bodies that they await may be behind it too. Their senders then wait for this rank's next call.
  for (ScheduledRequest& request : lingering_) {
    for (InletState& inlet : request.inlets()) inlet.asker = nullptr;
  }
  try {
    network_.poll_transfers(*this);
    if (communicators_.shaking_hands()) run_handshake();
  } catch (const std::exception&) {
    // The next poll tries again.
  }
  if (devices.busy()) run_devices();
  while (!lingering_.empty() && run_lingering()) {
  }
}

/// Those that only receive would otherwise wait for ranks that cannot address this one either.
[[gnu::cold, gnu::noinline]] void Progress::fail_all_on(const Communicator& broken) noexcept {
  fail_each(*broken.broken,
            [&](const ScheduledRequest& request) { return &communicator_of(request) == &broken; });
}

void Progress::take_notice(ScheduledRequest& request, const Fragment& notice) {
  const Label& label = notice.envelope->label;
  if (request.error) return request.note_told_by(label.sender);
  const std::string reason{reinterpret_cast<const char*>(notice.data), notice.left};
  fail(request, Error{static_cast<Fault>(label.ordinal),
                      "rank " + std::to_string(request.communicator->position_of(label.sender)) +
                          " failed: " + reason});
  // Only the rank that found the fault tells the others.
  request.ranks_told = communicator_of(request).size();
}

bool Progress::awaits_bodies(ScheduledRequest& request) {
  for (const TaskState& state : request.tasks()) {
    for (const InletId inlet : state.task->inlets) {
      const InletState& stream = request.state(inlet);
      if (stream.asker != nullptr && stream.asker->hauls() &&
          stream.arrived < std::min(stream.granted, state.task->length))
        return true;
    }
  }
  return false;
}

void Progress::give_up_relays() noexcept {
  if (running_.empty() || !lingering_.empty() || !std::all_of(running_.begin(), running_.end(), is_relay))
    return;
  fail(running_.front(), engine_closed);
}

/// Answers whether all have been told.
bool Progress::send_notices(ScheduledRequest& request) {
  const Communicator& communicator = communicator_of(request);
  if (communicator.broken) return true;
  const std::string_view reason = reason_of(*request.error).substr(0, longest_notice);
  for (; request.ranks_told < communicator.size(); ++request.ranks_told) {
    const auto rank = static_cast<Rank>(request.ranks_told);
    if (rank == communicator.self || request.was_told_by(rank)) continue;
    const Label label =
        label_for(request, Kind::failure, {rank, static_cast<Ordinal>(request.error->fault())});
    Payload payload{request.name.serial, Place::at(reason.data()), reason.size(), &request};
    try {
      Link& link = network_.link(communicator.peer(rank));
      const std::size_t room = link.room_for_notice();
      if (room == no_room) return false;
      payload.length = std::min(payload.length, room);
      link.send(label, payload);
    } catch (const std::exception&) {
      network_.notify_without_memory(communicator.peer(rank), label, payload);
    }
  }
  return true;
}

}  // namespace hnbc::detail
