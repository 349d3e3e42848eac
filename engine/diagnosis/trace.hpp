#pragma once

#include <mpi.h>

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "engine/communicators/communicator.hpp"
#include "engine/diagnosis/gist.hpp"
#include "engine/diagnosis/observation.hpp"
#include "engine/diagnosis/trace_file.hpp"
#include "engine/settings/settings.hpp"
#include "engine/topology/survey.hpp"

namespace hnbc::detail {

/// HNBC_TRACE. It keeps an engine's latest events in a ring, raw, and turns them into Chrome's trace events
/// only when it writes them.
class Trace {
 public:
  using Clock = std::chrono::steady_clock;

  enum class What : std::uint8_t {
    request,      ///< from its start to its end
    start,        ///< of a request that is still pending
    end,          ///< of such a request
    turn,         ///< a task has moved its cursor
    late_turn,    ///< a follower has, for receivers that lag
    single_copy,  ///< a cursor has passed bytes that one of two ranks has copied for both
  };

  /// For inside together(). Throws Error{Fault::setting} if it cannot write the file.
  Trace(MPI_Comm comm, const Settings& settings, const Topology& topology);

  /// Before the task's cursor moves over `bytes`. The event lasts until its `end` is changed.
  Clock::time_point& add_turn(What what, const TaskState& state, std::size_t bytes) noexcept {
    ScheduledRequest& request = *state.request;
    const Communicator& communicator = communicator_of(request);
    Event& event = add(state.follows ? What::late_turn : what, request);
    event.plan = request.program->plan;
    event.task = state.follows ? TaskId{} : request.id_of(state);
    event.position = state.cursor;
    event.bytes = bytes;
    // Its first rank's process and context name a communicator alike on all its ranks.
    event.id = index(communicator.peer(Rank{})) << 32 | index(communicator.context_at(Rank{}));
    return event.end = event.start = Clock::now();
  }

  void add_request(What what, const Observation& observation) noexcept {
    Event& event = add(what, observation.request);
    event.communicator = communicator_of(observation.request).name();
    event.error = observation.request.error;
    event.id = observation.number;
    event.start = observation.start;
    event.end = Clock::now();
  }

  /// Appends the events to the file and forgets them. If it cannot, it says so on stderr.
  void write() noexcept;

 private:
  class Writer;

  /// What a kind does not use is left over from an earlier event.
  struct Event {
    Clock::time_point start;
    Clock::time_point end;
    Serial serial{};
    std::uint64_t id = 0;  ///< a request's number, or a turn's communicator
    Gist gist;
    std::shared_ptr<const std::string> schedule;  ///< null for a built-in collective
    Rank self{};
    std::uint32_t first_group = 0;
    What what{};

    TaskId task{};
    PlanPtr plan;
    std::size_t position = 0;
    std::size_t bytes = 0;

    std::shared_ptr<const std::string> communicator;
    std::optional<Error> error;
  };

  Event& add(What what, const ScheduledRequest& request) noexcept {
    Event& event = events_[next_];
    if (++next_ == events_.size()) next_ = 0;
    ++count_;
    event.what = what;
    event.serial = request.name.serial;
    event.gist = gist_of(*request.program);
    event.schedule = request.observation->schedule;
    event.self = request.communicator->self;
    event.first_group = request.communicator->first_group;
    return event;
  }

  std::optional<TraceFile> file_;
  std::chrono::nanoseconds offset_{};  ///< from this process's clock to the file's timeline
  std::uint64_t engine_ = 0;           ///< random, and the same on all its ranks
  std::size_t world_rank_;
  std::vector<Event> events_;
  std::size_t next_ = 0;
  std::uint64_t count_ = 0;  ///< since the last write, with those that have been overwritten
};

}  // namespace hnbc::detail
