#include "engine/diagnosis/diagnosis.hpp"

#include <cstdio>
#include <sstream>

#include "engine/diagnosis/waits.hpp"
#include "engine/diagnosis/words.hpp"
#include "engine/errors.hpp"

namespace hnbc::detail {
namespace {

constexpr int observations_per_poll = 16;
/// How many other collectives of each kind a report lists.
constexpr std::size_t most_listed = 5;

}  // namespace

std::unique_ptr<Diagnosis> Diagnosis::if_wanted(MPI_Comm comm, const Settings& settings,
                                                const Topology& topology, Progress& progress) {
  if (!settings.check && settings.timeout.count() == 0 && settings.trace_file.empty()) return nullptr;
  return std::make_unique<Diagnosis>(comm, settings, topology, progress);
}

Diagnosis::Diagnosis(MPI_Comm comm, const Settings& settings, const Topology& topology, Progress& progress)
    : progress_{progress}, timeout_{settings.timeout} {
  if (settings.check) checker_.emplace(progress.network_);
  if (timeout_.count() != 0) watchdog_.emplace(timeout_);
  if (!settings.trace_file.empty()) trace_.emplace(comm, settings, topology);
  progress.diagnosis_ = this;
}

void Diagnosis::observe(ScheduledRequest& request, Form form) {
  // Another thread may be freeing the communicator of a persistent request.
  if (form != Form::persistent) communicator_of(request).read_name();
  auto& observation = request.holdings().make<Observation>(request, requests_++, form);
  if (checker_) Checker::prepare(observation, progress_.devices);
  if (trace_ && !request.program->schedule_name.empty())
    observation.schedule = std::make_shared<const std::string>(request.program->schedule_name);

  request.observation = &observation;
  if (watchdog_) watchdog_->add(observation);
  if (trace_) {
    observation.trace = &*trace_;
    observation.start = Clock::now();
  }
  if (!checker_) return;
  checker_->begin(observation);
  try {
    // Ahead of the data, whose labels could tell less of a mismatch.
    checker_->tell(observation);
  } catch (const std::exception&) {
    // The next poll tries again, and can fail the request.
  }
}

bool Diagnosis::poll() noexcept {
  const bool told = checker_ && !checker_->untold.empty() && send_declarations();
  return (watchdog_ && watch()) || told;
}

bool Diagnosis::send_declarations() noexcept {
  auto& untold = checker_->untold;
  const Observation* const last = &untold.back();
  bool worked = false;
  for (int turn = 0; turn < observations_per_poll && !untold.empty(); ++turn) {
    Observation& observation = untold.front();
    const bool was_last = &observation == last;
    untold.pop_front();
    untold.push_back(observation);
    try {
      worked |= checker_->tell(observation);
    } catch (...) {
      progress_.fail(observation.request, current_error());
    }
    progress_.end_if_finished(observation.request);
    if (was_last) break;
  }
  return worked;
}

bool Diagnosis::watch() noexcept {
  if (watchdog_->begin_round()) reported_in_round_ = false;
  bool worked = false;
  for (int turn = 0; turn < observations_per_poll; ++turn) {
    Observation* const observation = watchdog_->look();
    if (observation == nullptr) break;
    ScheduledRequest& request = observation->request;
    if (observation->looks == Watchdog::to_report) {
      report(*observation);
    } else if (observation->looks == Watchdog::to_fail) {
      try {
        throw Error{Fault::timeout, "timed out: " + stall_words(*observation)};
      } catch (...) {
        progress_.fail(request, current_error());
      }
    } else if (observation->looks >= Watchdog::to_give_up) {
      progress_.give_up(request);
      worked = true;
    }
  }
  return worked;
}

std::string Diagnosis::stall_words(const Observation& stalled) const {
  const Communicator& communicator = communicator_of(stalled.request);
  return request_words(stalled.request) + ": " + rank_words(communicator.self, communicator) + " " +
         wait_words(stalled, progress_.network_);
}

/// What else this rank waits for, and what the others wait for from it. That shows a wrong order.
std::string Diagnosis::context_words(const Observation& stalled) {
  std::string text;
  std::size_t listed = 0;
  const auto list = [&](const char* heading, const auto& words) {
    text.append(listed == most_listed ? "  and more" : heading + words()).append("\n");
    return listed++ < most_listed;
  };
  watchdog_->for_each([&](const Observation& other) {
    return &other == &stalled || list("  also pending here: ", [&] { return stall_words(other); });
  });
  listed = 0;
  progress_.communicators_.for_each([&](const Communicator& communicator) {
    for (const Mailbox& mailbox : communicator.mailboxes) {
      if (listed > most_listed) break;
      const std::string words = mail_words(mailbox, communicator);
      if (!words.empty()) list("  not started here: ", [&] { return std::string{words}; });
    }
  });
  return text;
}

/// One report speaks for all the requests that stall with it.
void Diagnosis::report(Observation& stalled) noexcept {
  if (std::exchange(stalled.reported, true) || std::exchange(reported_in_round_, true)) return;
  try {
    const std::chrono::duration<double> still = timeout_ * stalled.looks / std::uint32_t{Watchdog::to_report};
    std::ostringstream text;
    text << "hnbc: no progress for " << still.count() << " s in " << stall_words(stalled) << '\n'
         << context_words(stalled);
    std::fputs(text.str().c_str(), stderr);
  } catch (const std::bad_alloc&) {
    std::fputs("hnbc: a collective has stalled, and no memory is left to say more\n", stderr);
  }
  if (!trace_) return;
  // The job may not live to close its engine.
  watchdog_->for_each([&](Observation& pending) {
    if (!std::exchange(pending.start_written, true)) trace_->add_request(Trace::What::start, pending);
    return true;
  });
  trace_->write();
}

void Diagnosis::on_failure(Observation& observation, const Error& error) noexcept {
  // The rank that timed out first may have been waiting for this one, which waits for the real culprit.
  if (error.fault() == Fault::timeout && observation.looks != 0) report(observation);
  Checker::release(observation);
}

void Diagnosis::on_end(Observation& observation) noexcept {
  // Otherwise the input must stay as it is until the user has been told.
  const ScheduledRequest& request = observation.request;
  if (request.completion.call != nullptr || request.callback != nullptr) Checker::compare_input(observation);
  if (watchdog_) watchdog_->remove(observation);
  if (!trace_) return;
  trace_->add_request(observation.start_written ? Trace::What::end : Trace::What::request, observation);
  if (request.error) trace_->write();
}

bool Diagnosis::handshakes_overdue() noexcept {
  if (!watchdog_) return false;
  if (!closing_since_) closing_since_ = Clock::now();
  return Clock::now() - *closing_since_ > timeout_;
}

void Diagnosis::close() noexcept {
  if (trace_) trace_->write();
}

}  // namespace hnbc::detail
