#pragma once

#include <algorithm>

#include "requests/scheduled_request.hpp"

namespace hnbc::detail {

/// Where the bytes that a task sends stay as they are until its request ends, if anywhere. A link may send
/// them from there without a copy, and a receiver that lags may be served from there later.
[[nodiscard]] inline const Spot* lasting_spot(const TaskState& state) {
  const BoundTask& bound = *state.task;
  if (state.follows) return &bound.sources.front().spot;

  ScheduledRequest& request = *state.request;
  const auto tasks = std::span{request.plan().tasks}.subspan(index(request.id_of(state)));
  // A plan for a call in place may name the same bytes as input and as output.
  const bool aliased = request.base(Base::input) == request.base(Base::output);
  const auto lasts = [&](const Region& region) {
    return std::none_of(tasks.begin() + 1, tasks.end(), [&](const Task& later) {
      if (!later.store) return false;
      if (later.store->buffer == region.buffer) return later.store->overlaps(region);
      return aliased && !is_scratch(later.store->buffer) && !is_scratch(region.buffer);
    });
  };
  const Task& task = tasks.front();
  if (task.sources.size() == 1 && bound.inlets.empty() && !(aliased && task.store) &&
      lasts(task.sources.front().region)) {
    return &bound.sources.front().spot;
  }
  return task.store && lasts(*task.store) ? bound.store : nullptr;
}

}  // namespace hnbc::detail
