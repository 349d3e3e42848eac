#pragma once

#include "engine/progress/lasting_bytes.hpp"
#include "engine/transport/link.hpp"
#include "engine/transport/shared_heap.hpp"

namespace hnbc::detail {

/// Before a request's first send: finds its long messages that lie in the shared heap, where the ranks of its
/// node can read them. transport/loans.hpp lends those.
[[gnu::noinline]] inline void find_loans(ScheduledRequest& request) noexcept {
  const SharedHeap* const heap = SharedHeap::if_made();
  if (heap == nullptr) return;
  for (const TaskState& state : request.tasks()) {
    const Spot* const spot = state.task->may_lend ? lasting_spot(state) : nullptr;
    if (spot == nullptr || !spot->relative.dense()) continue;
    const std::byte* const first = request.place(*spot, 0).data();
    const std::optional<HeapOffset> offset = heap->offset_of(first);
    if (!offset || !heap->offset_of(first + state.task->length - 1)) continue;
    for (const BoundOutlet& outlet : state.task->outlets) {
      if (outlet.link->may_lend(*heap)) request.state(outlet.id).loan = offset;
    }
  }
}

}  // namespace hnbc::detail
