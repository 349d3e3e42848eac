#include "engine/diagnosis/waits.hpp"

#include <algorithm>
#include <vector>

#include "engine/device/device_task.hpp"
#include "engine/diagnosis/checker.hpp"
#include "engine/diagnosis/words.hpp"
#include "engine/progress/task_runner.hpp"

namespace hnbc::detail {
namespace {

/// The ranks that one task waits for. One that waits only for another task has none.
struct Awaited {
  std::vector<Rank> senders;
  std::vector<Rank> receivers;
};

/// Those that have yet to grant more, or else those that lag.
void add_receivers(const TaskState& state, std::vector<Rank>& receivers) {
  ScheduledRequest& request = *state.request;
  const auto add_if = [&](auto holds_up) {
    const std::size_t before = receivers.size();
    for (const BoundOutlet& outlet : state.task->outlets) {
      const OutletState& stream = request.state(outlet.id);
      if (!stream.taken && holds_up(*outlet.link, stream))
        receivers.push_back(request.plan().outlets[index(outlet.id)].endpoint.peer);
    }
    return receivers.size() != before;
  };
  if (add_if(
          [&](Link&, const OutletState& stream) { return stream.asked && stream.granted <= state.cursor; }))
    return;
  if (add_if([](Link& link, const OutletState&) { return link.lags(); })) return;
  add_if([](Link&, const OutletState&) { return true; });
}

Awaited awaited_by(const TaskState& planned) {
  ScheduledRequest& request = *planned.request;
  Awaited awaited;
  for (const TaskState* state = &planned; state != nullptr; state = state->follower) {
    if (state->done) continue;
    for (const InletId inlet : state->task->inlets) {
      if (request.state(inlet).current == nullptr)
        awaited.senders.push_back(request.plan().inlets[index(inlet)].endpoint.peer);
    }
    const bool has_data = TaskRunner::limit_of(*state) > state->cursor || state->task->length == 0;
    if (state->empty_inlets == 0 && has_data) add_receivers(*state, awaited.receivers);
  }
  return awaited;
}

/// The first task that waits for a rank, and a summary of the others. Empty if there is none.
std::string task_waits(ScheduledRequest& request) {
  const Communicator& communicator = communicator_of(request);
  std::string text;
  std::vector<Rank> later;
  for (const TaskState& state : request.tasks()) {
    const Awaited awaited = awaited_by(state);
    const bool for_data = !awaited.senders.empty();
    const std::vector<Rank>& ranks = for_data ? awaited.senders : awaited.receivers;
    if (!text.empty() || ranks.empty()) {
      later.insert(later.end(), ranks.begin(), ranks.end());
      continue;
    }
    const std::size_t task = index(request.id_of(state));
    text = "waits in step " + std::to_string(task + 1) + " of " + std::to_string(request.tasks().size()) +
           " (" + step_words(request.plan().tasks[task]) + ") for " + (for_data ? "data from " : "") +
           rank_words(ranks, communicator) + (for_data ? "" : " to take its data");
  }
  return later.empty() ? text : text + ", and in later steps for " + rank_words(later, communicator);
}

std::vector<Rank> receivers_of_sends(const ScheduledRequest& request, const Network& network) {
  const Communicator& communicator = communicator_of(request);
  std::vector<PeerId> peers = network.receivers_of(request);
  std::ranges::sort(peers);
  std::vector<Rank> ranks;
  for (std::uint32_t number = 0; number < communicator.size(); ++number) {
    const auto rank = static_cast<Rank>(number);
    if (std::ranges::binary_search(peers, communicator.peer(rank))) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace

std::string wait_words(const Observation& observation, const Network& network) {
  ScheduledRequest& request = observation.request;
  const Communicator& communicator = communicator_of(request);
  if (!communicator.ready())
    return "waits for the communicator's handshake, which needs every rank to start a first collective on it";
  if (request.error) return "has failed, and waits for the other ranks to take note";
  if (request.gate != nullptr && !request.gate->open) return "waits for the earlier work on its CUDA stream";

  std::string text = task_waits(request);
  const std::vector<Rank> unheard = Checker::unheard(observation);
  if (!unheard.empty()) {
    const std::string absent = rank_words(unheard, communicator);
    return text.empty() ? "waits for " + absent + " to start it"
                        : text + "; " + absent + (unheard.size() == 1 ? " has" : " have") + " not started it";
  }
  if (!text.empty()) return text;
  const std::vector<Rank> receivers = receivers_of_sends(request, network);
  if (receivers.empty()) return "waits for room in a link";
  return "has done its steps, and waits for " + rank_words(receivers, communicator) + " to take its messages";
}

}  // namespace hnbc::detail
