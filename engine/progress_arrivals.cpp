// How what arrives finds its request and its task.

#include <algorithm>

#include "engine/errors.hpp"
#include "engine/progress.hpp"
#include "schedules/plan_queries.hpp"

namespace hnbc::detail {
namespace {

inline InletId inlet_for(const ScheduledRequest& request, const Label& label) {
  const std::optional<InletId> inlet =
      find_port<InletId>(request.plan().inlets, {label.sender, label.ordinal});
  if (!inlet || label.size != request.program->size || label.signature != request.program->signature)
      [[unlikely]] {
    throw mismatch_error(request, label);
  }
  return *inlet;
}

}  // namespace

[[gnu::flatten]] bool Progress::accept(Fragment& fragment) {
  if (ScheduledRequest* request = by_name_.find(fragment.envelope->name())) [[likely]] {
    deliver(*request, fragment);
    end_if_finished(*request);
  } else {
    hold_or_drop(fragment);
  }
  return awaited_ == nullptr || !awaited_->complete();
}

[[gnu::noinline]] void Progress::hold_or_drop(Fragment& fragment) {
  Communicator* communicator = communicators_.find(fragment.envelope->label.context);
  if (communicator != nullptr && communicator->serials.is_to_come(fragment.envelope->serial)) {
    mailroom_.hold(fragment, communicator->mailboxes);
  } else {
    mailroom_.release(fragment);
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
  const InletId inlet = inlet_for(request, fragment.envelope->label);
  TaskState& state = request.state(request.plan().inlets[index(inlet)].task);
  InletState& stream = request.state(inlet);
  stream.arrived += fragment.left;
  // Ranks that agree on the bytes but not on the elements cut their blocks differently.
  if (state.done || stream.arrived > state.task->length) [[unlikely]]
    throw mismatch_error(request, fragment.envelope->label);
  if (stream.current != nullptr) return stream.backlog.push_back(mailroom_.park(fragment));

  // Most fragments are used up where they lie, and never parked.
  stream.current = &fragment;
  if (--state.empty_inlets == 0) run(state);
  if (std::exchange(stream.current, nullptr) != nullptr) stream.current = &mailroom_.park(fragment);
}

[[gnu::cold, gnu::noinline]] void Progress::deliver_control(ScheduledRequest& request,
                                                            const Fragment& fragment) {
  const Label& label = fragment.envelope->label;
  if (label.kind == Kind::failure) return take_notice(request, fragment);
  if (request.error) return;
  if (label.kind == Kind::ask) {
    const InletId inlet = inlet_for(request, label);
    TaskState& state = request.state(request.plan().inlets[index(inlet)].task);
    request.state(inlet).asker = fragment.link;
    state.must_grant = true;
    return run(state);
  }
  const OutletId outlet = *find_port<OutletId>(request.plan().outlets, {label.sender, label.ordinal});
  // Only data keeps its order, so this may be an older grant.
  request.state(outlet).granted = std::max<std::size_t>(request.state(outlet).granted, label.size);
  run(request.state(request.plan().outlets[index(outlet)].task));
}

}  // namespace hnbc::detail
