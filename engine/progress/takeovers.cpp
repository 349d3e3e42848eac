#include "engine/progress/takeovers.hpp"

#include <algorithm>

#include "engine/collectives/binding.hpp"
#include "hnbc/erased.hpp"

namespace hnbc::detail {
namespace {

/// The next slice of a task. Each is announced in a ring that nobody may be draining, so they are few.
std::size_t slice_of(const TaskState& state) {
  const BoundTask& task = *state.task;
  const std::size_t wanted = std::clamp<std::size_t>(task.length / 8, task.grain, std::size_t{1} << 30);
  return std::min(task.length - state.cursor, std::max(wanted - wanted % task.unit, task.unit));
}

const Spot& offered_spot(const BoundTask& task) {
  return task.inlets.empty() ? task.sources.front().spot : *task.store;
}

std::byte* offered_bytes(const TaskState& state, std::size_t offset) {
  return state.request->place(offered_spot(*state.task), offset).data();
}

void make_offer(const TaskState& state, Link& link, const Label& label, std::optional<OfferId>& made) {
  if (link.single_copy == nullptr || !link.room_for_control()) return;
  const std::optional<Offer> offer = link.single_copy->offer(offered_bytes(state, 0), state.task->length);
  if (!offer) return;
  made = offer->id;
  tell(link, state, label, &*offer);
}

}  // namespace

[[gnu::noinline]] void Takeovers::make_offers(ScheduledRequest& request) noexcept {
  // A program that only receives has run no task yet, which would have done this.
  if (!address_outlets_if_ready(*request.program, communicator_of(request))) return;
  for (const TaskState& state : request.tasks()) {
    const BoundTask& task = *state.task;
    if (!task.offers || state.done || state.device != nullptr) continue;
    for (const InletId inlet : task.inlets) {
      make_offer(state, *task.offered_link, label_for(state, Kind::offer_to_write, inlet),
                 request.state(inlet).offer);
    }
    for (const TaskState* sender = &state; sender != nullptr; sender = sender->follower) {
      for (const BoundOutlet& outlet : sender->task->outlets)
        make_offer(*sender, *outlet.link, outlet.label.as(Kind::offer_to_read),
                   request.state(outlet.id).offer);
    }
  }
}

Takeover* Takeovers::note(TaskState& state, const Fragment& offer) {
  const auto theirs = load<Offer>(offer.data);
  if (!state.task->offers || state.done || state.device != nullptr || theirs.length != state.task->length)
    return nullptr;
  auto& takeover = state.request->holdings().make<Takeover>(state, *offer.link, theirs);
  standing_.push_back(takeover);
  return &takeover;
}

[[gnu::noinline]] ScheduledRequest* Takeovers::poll() noexcept {
  while (!standing_.empty() && standing_.front().state->done) standing_.pop_front();
  const Clock::time_point now = Clock::now();
  if (!idle_since_) idle_since_ = now;
  if (standing_.empty() || now - *idle_since_ < absence_) return nullptr;

  // One message is finished before the next is begun, in case the ring has no room to announce them all.
  Takeover& takeover = standing_.front();
  TaskState& state = *takeover.state;
  if (state.request->program->addressed && (state.task->inlets.empty() ? write(state) : read(takeover)))
    return state.request;
  if (takeover.is_linked()) {
    takeover.unlink();
    standing_.push_back(takeover);
  }
  return nullptr;
}

bool Takeovers::read(Takeover& takeover) {
  TaskState& state = *takeover.state;
  if (state.empty_inlets == 0 || !takeover.link.room_for_control()) return false;
  const std::size_t bytes = slice_of(state);
  if (takeover.link.single_copy->copy(SingleCopy::Direction::read, takeover.offer, state.cursor,
                                      offered_bytes(state, state.cursor),
                                      bytes) != SingleCopy::Result::copied) {
    return takeover.unlink(), false;
  }
  runner_.skip(state, bytes);
  if (state.done) tell(takeover.link, state, label_for(state, Kind::taken, state.task->inlets.front()));
  return true;
}

/// A task has one cursor, so the slice goes to all who still need it or to none.
bool Takeovers::write(TaskState& state) {
  ScheduledRequest& request = *state.request;
  const auto can_take = [&](const BoundOutlet& outlet) {
    const OutletState& stream = request.state(outlet.id);
    return stream.taken || (stream.takeover != nullptr && outlet.link->room_for_control());
  };
  // Only a follower may have an edge here.
  if (!state.task->edges.empty() || !std::ranges::all_of(state.task->outlets, can_take)) return false;

  const std::size_t bytes = slice_of(state);
  for (const BoundOutlet& outlet : state.task->outlets) {
    OutletState& stream = request.state(outlet.id);
    if (stream.taken) continue;
    const SingleCopy::Result result =
        outlet.link->single_copy->copy(SingleCopy::Direction::write, stream.takeover->offer, state.cursor,
                                       offered_bytes(state, state.cursor), bytes);
    if (result == SingleCopy::Result::refused)
      return std::exchange(stream.takeover, nullptr)->unlink(), false;
    // A receiver withdraws its offer only when it has all, or has failed.
    stream.taken = result == SingleCopy::Result::withdrawn;
  }
  for (const BoundOutlet& outlet : state.task->outlets) {
    Label placed = outlet.label.as(Kind::placed);
    placed.size = state.cursor + bytes;
    if (!request.state(outlet.id).taken) tell(*outlet.link, state, placed);
  }
  if (state.task->store != nullptr)
    request.place(*state.task->store, state.cursor).write(offered_bytes(state, state.cursor), bytes);
  runner_.skip(state, bytes);
  return true;
}

}  // namespace hnbc::detail
