#include "engine/diagnosis/watchdog.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

namespace hnbc::detail {
namespace {

std::uint64_t headway_of(const Observation& observation) {
  ScheduledRequest& request = observation.request;
  std::size_t bytes = 0;
  for (const TaskState& planned : request.tasks()) {
    for (const TaskState* state = &planned; state != nullptr; state = state->follower) bytes += state->cursor;
  }
  for (const InletState& inlet : request.inlets()) bytes += inlet.arrived;
  return boost::hash_value(std::array<std::size_t, 5>{bytes, request.unfinished, request.ranks_told,
                                                      observation.told, observation.unheard});
}

}  // namespace

void Watchdog::add(Observation& observation) noexcept {
  observation.may_be_given_up = true;
  (unseen_.empty() ? seen_ : unseen_).push_back(observation);
}

void Watchdog::remove(Observation& observation) noexcept {
  observation.watched.unlink();
  if (!observation.request.error) oldest_ended_ = std::min(oldest_ended_, observation.number);
}

bool Watchdog::begin_round() noexcept {
  if (!unseen_.empty() || seen_.empty() || Clock::now() < next_round_) return false;
  unseen_.swap(seen_);
  next_round_ = Clock::now() + interval_;
  oldest_advanced_ = std::exchange(oldest_ended_, none);
  return true;
}

Observation* Watchdog::look() noexcept {
  if (unseen_.empty()) return nullptr;
  Observation& observation = unseen_.front();
  unseen_.pop_front();
  seen_.push_back(observation);

  const std::optional<Error>& error = observation.request.error;
  const std::uint64_t headway = headway_of(observation);
  const bool advanced = std::exchange(observation.headway, headway) != headway;
  if (advanced && !error) oldest_advanced_ = std::min(oldest_advanced_, observation.number);
  if (error && error->fault() == Fault::timeout) {
    observation.looks = to_give_up;
  } else if (advanced || oldest_advanced_ < observation.number) {
    observation.looks = 0;
    observation.reported = false;
  } else {
    ++observation.looks;
  }
  return &observation;
}

}  // namespace hnbc::detail
