#pragma once

#include <boost/intrusive/list.hpp>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "hnbc/call.hpp"
#include "requests/scheduled_request.hpp"

namespace hnbc::detail {

class Devices;
class Trace;

/// What is kept about one request while any kind of diagnosis is on. The request holds it.
struct Observation {
  using Hook = boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
  template <Hook Observation::*hook>
  using List = boost::intrusive::list<Observation, boost::intrusive::member_hook<Observation, Hook, hook>,
                                      boost::intrusive::constant_time_size<false>>;

  Observation(ScheduledRequest& of, std::uint64_t position, Form called) noexcept
      : request{of}, number{position}, form{called} {}

  ScheduledRequest& request;
  std::uint64_t number;  ///< counts the engine's requests
  Form form;

  // The checker's.
  Hook untold;             ///< until all other ranks have this one's declaration
  std::uint32_t told = 0;  ///< how many have
  std::uint32_t unheard = 0;
  bool* heard = nullptr;             ///< by Rank; null once the check keeps the request unfinished no more
  const std::byte* input = nullptr;  ///< a copy, until it has been compared
  Devices* devices = nullptr;        ///< which read the input, wherever it is

  // The watchdog's.
  Hook watched;
  std::uint64_t headway = 0;  ///< a number that changes when the request advances
  std::uint32_t looks = 0;    ///< in a row that have found it unchanged
  bool reported = false;
  /// Whether it may have to end while MPI still works on its messages, which then must not lie in its
  /// buffers.
  bool may_be_given_up = false;

  // The trace's.
  Trace* trace = nullptr;
  std::chrono::steady_clock::time_point start;
  bool start_written = false;
  /// The name of a user's schedule, for events that outlive its program.
  std::shared_ptr<const std::string> schedule;
};

/// Null unless the request is traced.
[[nodiscard]] inline Trace* trace_of(const ScheduledRequest& request) {
  return request.observation == nullptr ? nullptr : request.observation->trace;
}

/// Whether MPI or a peer may be lent the request's own buffers, with no way to take them back.
[[nodiscard]] inline bool lends_buffers(const ScheduledRequest& request) {
  return request.observation == nullptr || !request.observation->may_be_given_up;
}

}  // namespace hnbc::detail
