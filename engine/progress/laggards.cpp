// How a receiver that lags is kept from holding up the others of its task.
//
// A task has one cursor for all its outlets, so that their data is written once. When some of them lag, it
// hands those to a follower: a new task that sends them the rest from where the bytes last.

#include <algorithm>
#include <memory>

#include "engine/device/device_task.hpp"
#include "engine/progress/lasting_bytes.hpp"
#include "engine/progress/takeovers.hpp"
#include "engine/progress/task_runner.hpp"

namespace hnbc::detail {
namespace {

/// The two tasks that one becomes.
struct Parting {
  Parting(const TaskState& before, const Spot& lasting)
      : prompt{*before.task},
        source{BoundSource::no_inlet, lasting},
        lagging{.length = prompt.length,
                .size = prompt.size,
                .unit = prompt.unit,
                .grain = prompt.grain,
                .sources = {&source, 1},
                .store = nullptr,
                .outlets = {},
                .edges = {},
                .inlets = {},
                .successors = {},
                .offers = prompt.offers},
        follower{*before.request, lagging} {
    follower.cursor = before.cursor;
    follower.follows = true;
    // A follower waits for the plan's own task, unless all the bytes were there from the start.
    if (before.follows || (&lasting != prompt.store && prompt.edges.empty())) {
      lagging.edges = prompt.edges;
      return;
    }
    behind = {before.request->id_of(before), 0, 0, prompt.length};
    lagging.edges = std::span{&behind, 1};
  }

  BoundTask prompt;
  BoundSource source;
  BoundEdge behind{};
  BoundTask lagging;
  TaskState follower;
};

bool lags(const TaskState& state, const BoundOutlet& outlet, std::size_t wanted) {
  OutletState& stream = state.request->state(outlet.id);
  if (stream.taken) return false;
  const std::size_t room = outlet.link->room(wanted, stream);
  const bool can_go = room != no_room && room >= std::min(wanted, state.task->unit) &&
                      (outlet.link->has_credit(room) || stream.granted >= state.cursor + state.task->unit);
  return !can_go && outlet.link->lags();
}

}  // namespace

[[gnu::cold, gnu::noinline]] bool TaskRunner::part_with_laggards(TaskState& state, std::size_t wanted) {
  ScheduledRequest& request = *state.request;
  const Row<BoundOutlet> outlets = state.task->outlets;
  const auto is_prompt = [&](const BoundOutlet& outlet) { return !lags(state, outlet, wanted); };
  const auto prompt = static_cast<std::size_t>(std::count_if(outlets.begin(), outlets.end(), is_prompt));
  // With only laggards to send to, a task would still hold up its own senders.
  const std::size_t least_prompt = state.task->inlets.empty() ? 1 : 0;
  if (prompt < least_prompt || prompt == outlets.size()) return false;
  const Spot* const lasting = lasting_spot(state);
  if (lasting == nullptr) return false;

  auto* const first = request.holdings().allocate_array<BoundOutlet>(outlets.size());
  BoundOutlet* const last = std::uninitialized_copy(outlets.begin(), outlets.end(), first);
  BoundOutlet* const middle = std::partition(first, last, is_prompt);
  if (middle < first + least_prompt || middle == last) return false;
  auto& parting = request.holdings().make<Parting>(state, *lasting);
  parting.prompt.outlets = std::span{first, middle};
  parting.lagging.outlets = std::span{middle, last};
  if (state.device != nullptr) state.device->adopt(parting.follower, *lasting);
  state.task = &parting.prompt;

  TaskState& follower = parting.follower;
  follower.follower = std::exchange(state.follower, &follower);
  for (const BoundOutlet& outlet : parting.lagging.outlets) {
    if (Takeover* takeover = request.state(outlet.id).takeover) takeover->state = &follower;
  }
  ++request.unfinished;
  state.unlink();
  ready.push_back(state);
  ready.push_back(follower);
  return true;
}

}  // namespace hnbc::detail
