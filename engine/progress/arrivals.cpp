// How what arrives finds its request and its task.

#include <algorithm>

#include "engine/diagnosis/checker.hpp"
#include "engine/errors.hpp"
#include "engine/progress/progress.hpp"
#include "schedules/plan_queries.hpp"

namespace hnbc::detail {
namespace {

/// The port that a label names, and its task.
template <class Id>
struct Match {
  Id id;
  TaskState& state;
};

template <class Id>
inline Match<Id> match(ScheduledRequest& request, const Label& label) {
  const std::vector<Port>& ports =
      std::is_same_v<Id, InletId> ? request.plan().inlets : request.plan().outlets;
  const std::optional<Id> id = find_port<Id>(ports, {label.sender, label.ordinal});
  if (!id || label.signature != request.program->signature) [[unlikely]]
    throw mismatch_error(request, label, request.program->size);
  return {*id, request.state(ports[index(*id)].task)};
}

/// The same for a label that carries the size.
template <class Id>
inline Match<Id> match_with_size(ScheduledRequest& request, const Label& label) {
  const Match<Id> found = match<Id>(request, label);
  if (label.size != found.state.task->size) [[unlikely]]
    throw mismatch_error(request, label, found.state.task->size);
  return found;
}

/// The inlet that a label names, if there is one, whether or not the ranks agree on the rest.
std::optional<InletId> inlet_named(const ScheduledRequest& request, const Label& label) {
  return find_port<InletId>(request.plan().inlets, {label.sender, label.ordinal});
}

/// Keeps count of what is still to come of a message, one of whose ends has failed.
void count_awaited(ScheduledRequest& request, const Fragment& fragment) {
  const Label& label = fragment.envelope->label;
  const std::optional<InletId> inlet = inlet_named(request, label);
  if (!inlet) return;
  InletState& stream = request.state(*inlet);
  if (label.kind == Kind::data) {
    stream.arrived += fragment.left;
  } else {
    stream.cut = true;
    stream.granted = label.size;
  }
}

/// The task, or the follower of it, that sends to the outlet now.
TaskState& sender_of(const Match<OutletId>& outlet) {
  const auto is_it = [&](const BoundOutlet& bound) { return bound.id == outlet.id; };
  for (TaskState* follower = outlet.state.follower; follower != nullptr; follower = follower->follower) {
    if (std::ranges::any_of(follower->task->outlets, is_it)) return *follower;
  }
  return outlet.state;
}

}  // namespace

[[gnu::flatten]] bool Progress::accept(Fragment& fragment) {
  if (ScheduledRequest* request = by_name_.find(fragment.envelope->name())) [[likely]] {
    deliver(*request, fragment);
    end_if_finished(*request);
  } else {
    hold_or_drop(fragment);
  }
  // With nothing pending, a look at the next cell would only take its line from a writer who has prepared it.
  return !running_.empty();
}

Landing Progress::landing_for(const Envelope& envelope, std::size_t position) noexcept {
  ScheduledRequest* const request = by_name_.find(envelope.name());
  if (request == nullptr || request->error || !lends_buffers(*request)) return {};
  const std::optional<InletId> inlet = inlet_named(*request, envelope.label);
  if (!inlet) return {};
  const TaskState& state = request->state(request->plan().inlets[index(*inlet)].task);
  const BoundTask& task = *state.task;
  // A body comes only after a grant, for which this rank has checked the label.
  if (state.device != nullptr || !task.stores_plainly() ||
      position + envelope.length() > TaskRunner::limit_of(state))
    return {};
  return {request, request->place(*task.store, position).data()};
}

[[gnu::noinline]] void Progress::hold_or_drop(Fragment& fragment) {
  Communicator* communicator = communicators_.find(fragment.envelope->label.context);
  if (communicator != nullptr && communicator->serials.is_to_come(fragment.envelope->serial)) {
    mailroom_.hold(fragment, communicator->mailboxes);
  } else {
    if (communicator != nullptr) history_.judge(*fragment.envelope, *communicator, network_);
    mailroom_.release(fragment);
  }
}

[[gnu::cold]] void Progress::look_at_late_mail() noexcept {
  constexpr int most_polls = 1024;
  try {
    for (int polls = 0; polls < most_polls; ++polls) {
      if (!network_.poll_node(*this) && !network_.poll_beyond_node(*this, nullptr)) break;
    }
  } catch (const std::exception&) {
    // No request depends on it.
  }
}

[[gnu::noinline]] void Progress::collect_mail(ScheduledRequest& request, Mailbox& mailbox) noexcept {
  while (!mailbox.fragments.empty()) {
    Fragment& fragment = mailbox.fragments.front();
    mailbox.fragments.pop_front();
    deliver(request, fragment);
  }
  mailroom_.remove(mailbox);
}

inline void Progress::deliver(ScheduledRequest& request, Fragment& fragment) noexcept {
  try {
    if (fragment.envelope->label.kind == Kind::data && !request.error) [[likely]]
      return deliver_data(request, fragment);
    deliver_control(request, fragment);
  } catch (...) {
    fail(request, current_error());
  }
  mailroom_.release(fragment);
}

/// If it throws, the fragment is still the caller's.
inline void Progress::deliver_data(ScheduledRequest& request, Fragment& fragment) {
  const Label& label = fragment.envelope->label;
  const auto [inlet, state] = match_with_size<InletId>(request, label);
  InletState& stream = request.state(inlet);
  const std::size_t position = std::exchange(stream.arrived, stream.arrived + fragment.left);
  if (position < state.cursor) [[unlikely]] {
    // This rank has read these bytes by itself already.
    const std::size_t known = std::min(fragment.left, state.cursor - position);
    fragment.data += known;
    fragment.left -= known;
    if (fragment.left == 0) return mailroom_.release(fragment);
  }
  // Ranks that agree on the bytes but not on the elements cut their blocks differently.
  if (state.done || stream.arrived > state.task->length) [[unlikely]]
    throw mismatch_error(request, label, label.size);
  if (fragment.lent && !fragment.link->claim(fragment)) [[unlikely]] {
    // Its sender has failed, and word of that is on its way. Until then the task must not go on past the gap.
    ++state.empty_inlets;
    return mailroom_.release(fragment);
  }
  if (stream.current != nullptr) return stream.backlog.push_back(mailroom_.park(fragment));

  // Most fragments are used up where they lie, and never parked.
  stream.current = &fragment;
  if (--state.empty_inlets == 0) run(state);
  if (std::exchange(stream.current, nullptr) != nullptr) stream.current = &mailroom_.park(fragment);
}

/// The kinds that are named here count even for a request that has failed, since it still waits for the
/// bodies that it has granted and for its loans.
[[gnu::noinline]] void Progress::deliver_control(ScheduledRequest& request, const Fragment& fragment) {
  const Label& label = fragment.envelope->label;
  switch (label.kind) {
    case Kind::failure:
      return take_notice(request, fragment);
    case Kind::data:
    case Kind::cut:
      return count_awaited(request, fragment);
    case Kind::ipc_borrow:
    case Kind::ipc_return: {
      const Match outlet = match<OutletId>(request, label);
      if (outlet.state.device != nullptr) outlet.state.device->hear_borrower(outlet.id, label.kind);
      return;
    }
    default:
      if (!request.error) steer(request, fragment);
  }
}

/// The other kinds, for a request that is running.
inline void Progress::steer(ScheduledRequest& request, const Fragment& fragment) {
  const Label& label = fragment.envelope->label;
  switch (label.kind) {
    case Kind::declaration:
      return Checker::hear(*request.observation, fragment);

    // From the sender of a message.
    case Kind::ask:
    case Kind::ipc_offer:
      return take_ask(request, fragment);
    case Kind::offer_to_read:
      takeovers_.note(match_with_size<InletId>(request, label).state, fragment);
      return;
    case Kind::placed: {
      const auto [inlet, state] = match<InletId>(request, label);
      request.state(inlet).arrived = label.size;
      if (label.size > state.cursor) runner_.skip(state, label.size - state.cursor);
      return;
    }
    case Kind::ipc_lent: {
      const auto [inlet, state] = match<InletId>(request, label);
      return state.device->hear_lent(inlet, label.size);
    }

    // From its receiver.
    case Kind::grant: {
      const Match outlet = match<OutletId>(request, label);
      // Only data keeps its order, so this may be an older grant.
      std::size_t& granted = request.state(outlet.id).granted;
      granted = std::max<std::size_t>(granted, label.size);
      return run(sender_of(outlet));
    }
    case Kind::offer_to_write: {
      const Match outlet = match_with_size<OutletId>(request, label);
      request.state(outlet.id).takeover = takeovers_.note(sender_of(outlet), fragment);
      return;
    }
    case Kind::taken: {
      const Match outlet = match<OutletId>(request, label);
      request.state(outlet.id).taken = true;
      return run(sender_of(outlet));
    }
    default:
      return;
  }
}

inline void Progress::take_ask(ScheduledRequest& request, const Fragment& ask) {
  const Label& label = ask.envelope->label;
  const auto [inlet, state] = match_with_size<InletId>(request, label);
  // A receiver that borrows the bytes grants nothing.
  if (label.kind == Kind::ipc_offer && state.device != nullptr && state.device->hear_offer(inlet, ask))
    return;
  request.state(inlet).asker = ask.link;
  state.must_grant = true;
  run(state);
}

}  // namespace hnbc::detail
