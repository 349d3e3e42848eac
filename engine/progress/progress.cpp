#include "engine/progress/progress.hpp"

#include "engine/communicators/relay.hpp"
#include "engine/diagnosis/diagnosis.hpp"
#include "engine/errors.hpp"

namespace hnbc::detail {
namespace {

constexpr int tasks_per_poll = 16;
constexpr int congested_links_per_poll = 4;

/// Until its communicator's handshake has ended, the other ranks may need this one's calls for theirs.
bool may_end(const ScheduledRequest& request) {
  return request.program->addressed || communicator_of(request).ready();
}

}  // namespace

Progress::Progress(Network& network, Mailroom& mailroom, Communicators& communicators,
                   const Settings& settings, Cores cores)
    : network_{network},
      mailroom_{mailroom},
      communicators_{communicators},
      runner_{mailroom},
      takeovers_{runner_, cores},
      devices{runner_.ready, settings.gpu, settings.chunk_bytes} {}

void Progress::launch(ScheduledRequest& request) noexcept {
  // The sends come first: the bookkeeping is free while their cache lines travel.
  for (const TaskId starter : request.program->starters) run(request.state(starter));
  if (request.program->offers) [[unlikely]]
    Takeovers::make_offers(request);
  if (!request.is_linked()) running_.push_back(request);
  by_name_.insert(request);
  history_.add(request);
  if (Mailbox* mailbox = mailroom_.find(request.name)) collect_mail(request, *mailbox);
  if (request.unfinished == 0 && !may_end(request)) linger(request);
  end_if_finished(request);
}

bool Progress::poll(const ScheduledRequest* awaited) noexcept {
  try {
    bool worked = network_.poll_node(*this);
    if (awaited != nullptr && awaited->complete()) return takeovers_.postpone(), true;
    if (network_.poll_beyond_node(*this, awaited)) {
      if (awaited != nullptr && awaited->complete()) return takeovers_.postpone(), true;
      worked = true;
    }
    if (communicators_.shaking_hands()) [[unlikely]]
      worked |= run_handshake();
    if (diagnosis_ != nullptr) [[unlikely]]
      worked |= diagnosis_->poll();
    if (devices.busy()) [[unlikely]]
      worked |= run_devices();
    if (!runner_.ready.empty()) worked |= run_ready();
    if (!runner_.congested.empty()) worked |= run_blocked();
    if (!runner_.owing.empty()) [[unlikely]]
      worked |= run_owing();
    if (!lingering_.empty()) [[unlikely]]
      worked |= run_lingering();
    if (worked) return takeovers_.postpone(), true;
    return takeovers_.any() && run_takeover();
  } catch (...) {
    return fail_behind_stuck_link(current_error()), true;
  }
}

void Progress::run(TaskState& state) noexcept {
  if (state.done) return;
  try {
    runner_.run(state);
  } catch (...) {
    fail(*state.request, current_error());
  }
}

/// One turn for each task that was ready, so that a long message never keeps the others waiting.
[[gnu::noinline]] bool Progress::run_ready() {
  const TaskState* const last = &runner_.ready.back();
  for (int turn = 0; turn < tasks_per_poll && !runner_.ready.empty(); ++turn) {
    TaskState& state = runner_.ready.front();
    const bool was_last = &state == last;
    run(state);
    end_if_finished(*state.request);
    if (was_last) break;
  }
  return true;
}

[[gnu::noinline]] bool Progress::run_blocked() {
  bool worked = false;
  const Link* const last = &runner_.congested.back();
  for (int turn = 0; turn < congested_links_per_poll && !runner_.congested.empty(); ++turn) {
    Link& link = runner_.congested.front();
    link.unlink();
    // Tasks keep their order while the link is full, and take turns while they wait for something else.
    const TaskState* const newest = link.blocked.empty() ? nullptr : &link.blocked.back();
    for (int tasks = 0; tasks < tasks_per_poll && !link.blocked.empty() && link.room_for_control(); ++tasks) {
      TaskState& state = link.blocked.front();
      const bool was_newest = &state == newest;
      const std::size_t before = state.cursor;
      run(state);
      worked |= state.done || state.cursor != before;
      end_if_finished(*state.request);
      if (was_newest) break;
    }
    if (!link.blocked.empty() && !link.is_linked()) runner_.congested.push_back(link);
    if (&link == last) break;
  }
  return worked;
}

[[gnu::noinline]] bool Progress::run_owing() {
  TaskState& state = runner_.owing.front();
  run(state);
  const bool paid = runner_.owing.empty() || &runner_.owing.back() != &state;
  end_if_finished(*state.request);
  return paid;
}

[[gnu::noinline]] bool Progress::run_handshake() {
  const boost::intrusive_ptr<Communicator> ended = communicators_.poll_handshake(
      runner_.ready, [this](Communicator& inter) { launch(Relay::take(inter)); });
  if (ended && ended->broken) fail_all_on(*ended);
  return ended != nullptr;
}

[[gnu::noinline]] bool Progress::run_takeover() {
  ScheduledRequest* advanced = takeovers_.poll();
  if (advanced != nullptr) end_if_finished(*advanced);
  return advanced != nullptr;
}

void Progress::linger(ScheduledRequest& request) noexcept {
  if (std::exchange(request.lingering, true)) return;
  ++request.unfinished;
  request.unlink();
  lingering_.push_back(request);
}

[[gnu::noinline]] bool Progress::run_lingering() {
  ScheduledRequest& request = lingering_.front();
  request.unlink();
  if (!may_end(request) || (request.error && (!send_notices(request) || awaits_bodies(request)))) {
    return lingering_.push_back(request), false;
  }
  request.lingering = false;
  running_.push_back(request);
  --request.unfinished;
  end_if_finished(request);
  return true;
}

bool Progress::let_go(ScheduledRequest& owner) noexcept {
  --owner.unfinished;
  end_if_finished(owner);
  return pending();
}

void Progress::end_if_finished(ScheduledRequest& request) noexcept {
  if (request.unfinished != 0) return;
  by_name_.erase(request);
  request.unlink();
  if (request.observation != nullptr) [[unlikely]]
    diagnosis_->on_end(*request.observation);
  if (request.gate != nullptr) [[unlikely]]
    Devices::release_stream(request);
  request.mark_complete();
  if (request.callback != nullptr) [[unlikely]]
    due.push_back(request);
  if (request.completion.call != nullptr) request.tell_and_destroy();
}

}  // namespace hnbc::detail
