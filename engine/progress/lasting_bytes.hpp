// The bytes that a task sends "last" if they stay as they are, in one of the request's buffers, until the
// request ends. A link may then send them from there without a copy, a peer may read them there, and a
// receiver that lags may be served from there later.

#pragma once

#include <algorithm>

#include "requests/scheduled_request.hpp"
#include "schedules/plan_queries.hpp"

namespace hnbc::detail {

/// For the first of `tasks`, which are the rest of a plan. A plan for a call in place may name the same bytes
/// as input and as output, which `aliased` says.
[[nodiscard]] inline Lasts where_bytes_last(std::span<const Task> tasks, bool aliased) {
  const auto lasts = [&](const Region& region) {
    return std::none_of(tasks.begin() + 1, tasks.end(), [&](const Task& later) {
      if (!later.store) return false;
      if (later.store->buffer == region.buffer) return later.store->overlaps(region);
      return aliased && !is_scratch(later.store->buffer) && !is_scratch(region.buffer);
    });
  };
  const Task& task = tasks.front();
  if (task.sources.size() == 1 && !has_inlet(task) && !(aliased && task.store) &&
      lasts(task.sources.front().region)) {
    return Lasts::in_source;
  }
  return task.store && lasts(*task.store) ? Lasts::in_store : Lasts::nowhere;
}

/// Null if they do not last.
[[nodiscard]] inline const Spot* lasting_spot(const TaskState& state) {
  const BoundTask& bound = *state.task;
  if (state.follows) return &bound.sources.front().spot;

  ScheduledRequest& request = *state.request;
  const std::size_t position = index(request.id_of(state));
  const bool aliased = request.base(Base::input) == request.base(Base::output);
  Lasts& lasts = request.program->tasks[position].lasts[aliased ? 1 : 0];
  if (lasts == Lasts::unknown)
    lasts = where_bytes_last(std::span{request.plan().tasks}.subspan(position), aliased);
  if (lasts == Lasts::in_source) return &bound.sources.front().spot;
  return lasts == Lasts::in_store ? bound.store : nullptr;
}

}  // namespace hnbc::detail
