#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "schedules/plan.hpp"

namespace hnbc::detail {

/// The position of `endpoint` among a plan's inlets or outlets.
template <class PortId>
std::optional<PortId> find_port(const std::vector<Port>& ports, Endpoint endpoint) {
  const auto found = std::partition_point(ports.begin(), ports.end(),
                                          [&](const Port& port) { return port.endpoint < endpoint; });
  if (found == ports.end() || found->endpoint != endpoint) return std::nullopt;
  return static_cast<PortId>(found - ports.begin());
}

inline bool has_inlet(const Task& task) {
  return std::any_of(task.sources.begin(), task.sources.end(),
                     [](const Source& source) { return source.inlet.has_value(); });
}

/// Whether the task only sends what several others write. If that is short it waits for all of them, since
/// streaming would cut its message into a fragment for each, and the next hop's into more.
inline bool sends_a_collection(const Task& task) {
  return task.edges.size() > 1 && task.sources.size() == 1 && !task.store && !has_inlet(task);
}

/// The regions of memory that a task reads, in the order of its sources.
inline std::vector<Region> reads_of(const Task& task) {
  std::vector<Region> reads;
  for (const Source& source : task.sources) {
    if (!source.inlet) reads.push_back(source.region);
  }
  return reads;
}

}  // namespace hnbc::detail
