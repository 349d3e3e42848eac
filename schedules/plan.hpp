#pragma once

#include <array>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "schedules/region.hpp"

namespace hnbc::detail {

enum class TaskId : std::uint32_t {};
enum class InletId : std::uint32_t {};
enum class OutletId : std::uint32_t {};
/// One of the functions in a user's schedule.
enum class UpdateId : std::uint32_t {};

/// Counts the messages from one rank to another within a collective, in build order.
enum class Ordinal : std::uint32_t {};

/// One end of a message: the other rank, and which of that pair's messages it is.
struct Endpoint {
  Rank peer{};
  Ordinal ordinal{};

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied "< 0" for a null pointer
  friend auto operator<=>(const Endpoint&, const Endpoint&) = default;
};

/// Where a message enters or leaves the plan.
struct Port {
  Endpoint endpoint;
  TaskId task{};
};

/// An operand of a task: a message as it arrives, or else a region.
struct Source {
  std::optional<InletId> inlet;
  Region region;  ///< with an inlet, only its blocks count
};

/// A task may not touch the blocks `shared` before the task `before` is done with them, byte by byte.
/// `my_first` and `their_first` are the blocks at which the two tasks begin in that buffer.
struct Edge {
  TaskId before{};
  Region shared;
  std::uint32_t my_first = 0;
  std::uint32_t their_first = 0;
};

/// Whether a fold's result has an operand from every rank of a group, which is where an average divides. The
/// two groups differ only on an intercommunicator.
enum class Completes : std::uint8_t { nothing, own_group, other_group };

/// One or more fused steps: fold the sources from the left, then store the result, send it, or both.
/// All its regions and messages have one length, that of the first source, and one cursor walks them.
/// The store may be one of the sources, in any position, but overlaps none in part.
struct Task {
  std::vector<Source> sources;
  std::optional<Region> store;
  std::vector<OutletId> outlets;  ///< each to another rank
  std::vector<Edge> edges;
  std::vector<TaskId> after;       ///< earlier tasks that must be wholly done before this one moves at all
  std::vector<TaskId> successors;  ///< the tasks that have an edge to this one or come `after` it, each once
  Completes completes = Completes::nothing;
  std::optional<UpdateId> update;  ///< if set, that function folds its two sources, and not the call's op
  std::uint32_t step = 0;          ///< the one that the others were fused with; its op, if it has one
};

/// By Side, into how many near-equal blocks the call's single vector is cut. 1 where it has blocks of its
/// own.
using Pieces = std::array<std::uint32_t, 2>;
inline constexpr Pieces uncut{1, 1};

/// One rank's part of a collective, ready to run. Immutable, and free of addresses and lengths.
/// Its count of references is guarded by the lock of the engine that holds it.
struct Plan : boost::intrusive_ref_counter<Plan, boost::thread_unsafe_counter> {
  std::vector<Task> tasks;       ///< every edge points to an earlier task
  std::vector<TaskId> starters;  ///< the tasks with no inlet, those that send coming first
  std::vector<Port> inlets;      ///< sorted by endpoint
  std::vector<Port> outlets;     ///< sorted by endpoint
  std::vector<Region> scratch;   ///< the extent of each scratch buffer that fusion left
  Pieces split = uncut;
};

using PlanPtr = boost::intrusive_ptr<const Plan>;

}  // namespace hnbc::detail
