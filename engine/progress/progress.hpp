#pragma once

#include "engine/communicators/communicators.hpp"
#include "engine/device/devices.hpp"
#include "engine/diagnosis/mismatch.hpp"
#include "engine/progress/mailroom.hpp"
#include "engine/progress/takeovers.hpp"
#include "engine/progress/task_runner.hpp"
#include "engine/settings/settings.hpp"
#include "engine/transport/network.hpp"
#include "requests/name_table.hpp"
#include "requests/scheduled_request.hpp"

namespace hnbc::detail {

class Diagnosis;

/// Takes requests from their start to their end: matches what arrives, and gives tasks their turns.
/// Nothing here throws; whatever goes wrong becomes the error of a request.
class Progress final : private Receiver {
 public:
  Progress(Network& network, Mailroom& mailroom, Communicators& communicators, const Settings& settings,
           Cores cores);

  /// Precedes the launch if the program has loaded CUDA.
  void equip(ScheduledRequest& request, Stream stream) noexcept;
  /// Issues the request's first sends. It may be complete at once.
  void launch(ScheduledRequest& request) noexcept;

  /// Does a bounded amount of work, and answers whether there was any. It stops once `awaited` is complete.
  bool poll(const ScheduledRequest* awaited = nullptr) noexcept;

  /// For an engine that closes: once no request is left to need them, relays wait for no other rank.
  void give_up_relays() noexcept;

  /// For an engine that closes with nothing pending: takes in what has arrived, which may show a mismatch.
  void look_at_late_mail() noexcept;

  [[nodiscard]] bool pending() const { return !running_.empty() || !lingering_.empty(); }

  /// Requests that have ended, and whose callbacks have yet to be called.
  Queue<ScheduledRequest> due;

 private:
  friend class Diagnosis;

  bool accept(Fragment& fragment) override;
  Landing landing_for(const Envelope& envelope, std::size_t position) noexcept override;
  bool let_go(ScheduledRequest& owner) noexcept override;

  void hold_or_drop(Fragment& fragment);
  void collect_mail(ScheduledRequest& request, Mailbox& mailbox) noexcept;
  void deliver(ScheduledRequest& request, Fragment& fragment) noexcept;
  void deliver_data(ScheduledRequest& request, Fragment& fragment);
  void deliver_control(ScheduledRequest& request, const Fragment& fragment);
  void steer(ScheduledRequest& request, const Fragment& fragment);
  void take_ask(ScheduledRequest& request, const Fragment& ask);

  void run(TaskState& state) noexcept;
  bool run_ready();
  bool run_blocked();
  bool run_owing();
  bool run_lingering();
  bool run_handshake();
  bool run_takeover();
  bool run_devices() noexcept;
  void end_if_finished(ScheduledRequest& request) noexcept;

  void fail(ScheduledRequest& request, const Error& error) noexcept;
  void give_up(ScheduledRequest& request) noexcept;
  void fail_behind_stuck_link(const Error& error) noexcept;
  template <class Predicate>
  void fail_each(const Error& error, Predicate applies) noexcept;
  void fail_all_on(const Communicator& broken) noexcept;
  void take_notice(ScheduledRequest& request, const Fragment& notice);
  [[nodiscard]] bool send_notices(ScheduledRequest& request);
  [[nodiscard]] static bool awaits_bodies(ScheduledRequest& request);
  void linger(ScheduledRequest& request) noexcept;

  Network& network_;
  Mailroom& mailroom_;
  Communicators& communicators_;
  TaskRunner runner_;
  Takeovers takeovers_;
  NameTable<ScheduledRequest> by_name_;
  Queue<ScheduledRequest> running_;
  /// Requests with no task left that still wait for a handshake or, having failed, for room to tell of that
  /// and for the bodies that they have granted.
  Queue<ScheduledRequest> lingering_;
  Diagnosis* diagnosis_ = nullptr;
  History history_;

 public:
  Devices devices;
};

}  // namespace hnbc::detail
