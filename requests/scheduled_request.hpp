#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "requests/collective_request.hpp"
#include "requests/fragment.hpp"

namespace hnbc::detail {

class DeviceTask;
class ScheduledRequest;
struct Gate;
struct Haul;
struct Observation;
struct Takeover;
enum class OfferId : std::uint8_t;
enum class HeapOffset : std::uint64_t;

/// How far one task has come. While it can go on, or waits for a link, it sits in a queue.
struct TaskState : QueueHook {
  TaskState(ScheduledRequest& of, const BoundTask& bound) noexcept
      : request{&of}, task{&bound}, empty_inlets{static_cast<std::uint32_t>(bound.inlets.size())} {}

  ScheduledRequest* request;
  const BoundTask* task;
  std::size_t cursor = 0;
  /// Each task of the plan heads a list of those that have taken over its lagging outlets.
  TaskState* follower = nullptr;
  DeviceTask* device = nullptr;  ///< if it touches a GPU's memory, or waits for a stream
  std::uint32_t empty_inlets;
  bool must_grant = false;  ///< one of its senders has asked
  bool done = false;
  bool follows = false;
};

struct InletState {
  Fragment* current = nullptr;
  FragmentQueue backlog;
  std::size_t arrived = 0;
  Link* asker = nullptr;    ///< set once the sender has asked
  std::size_t granted = 0;  ///< how many bytes it has been told to send
  std::optional<OfferId> offer;
  bool cut = false;  ///< the sender has failed, and `granted` is what it still sends
};

struct OutletState {
  std::size_t granted = 0;
  std::uint64_t chunks = 0;  ///< belongs to the link
  Haul* haul = nullptr;
  Takeover* takeover = nullptr;    ///< the receiver's offer
  std::optional<HeapOffset> loan;  ///< where the receiver can read the message by itself
  std::optional<OfferId> offer;
  bool asked = false;
  bool taken = false;  ///< the receiver needs no more of it
};

/// A collective request that runs a program. It and its cursors share one block of pool memory.
class ScheduledRequest final : public CollectiveRequest {
 public:
  /// Throws std::bad_alloc.
  [[nodiscard]] static ScheduledRequest& create(CommunicatorState& on, Serial serial, Program& program,
                                                const Operands& operands, Holdings&& held) {
    const std::byte* scratch = program.scratch_bytes == 0 ? nullptr : held.allocate(program.scratch_bytes);
    if (!program.request_size) [[unlikely]]
      program.request_size = footprint(program);
    return *new (program.pool.allocate(*program.request_size))
        ScheduledRequest{on, serial, program, operands, scratch, std::move(held)};
  }

  /// No task of it is in a queue, and no inlet holds a fragment, so their states have nothing to release.
  static void destroy(ScheduledRequest& request) noexcept {
    Pool& pool = request.program->pool;
    const Pool::Size size = *request.program->request_size;
    request.~ScheduledRequest();
    pool.free(&request, size);
  }

  /// For one that has lost its handle: it is destroyed once it has ended and `told` that, which may be now.
  void hand_to(const Completion& told) noexcept {
    completion = told;
    if (complete()) tell_and_destroy();
  }
  void tell_and_destroy() noexcept {
    completion.call(completion.argument, error);
    destroy(*this);
  }

  [[nodiscard]] Holdings& holdings() { return holdings_; }
  [[nodiscard]] const Plan& plan() const { return *program->plan; }
  [[nodiscard]] std::span<TaskState> tasks() {
    return {reinterpret_cast<TaskState*>(this + 1), program->tasks.size()};
  }
  [[nodiscard]] std::span<InletState> inlets() { return {inlets_, program->inlet_count}; }
  [[nodiscard]] TaskState& state(TaskId id) { return tasks()[index(id)]; }
  /// Not for a follower.
  [[nodiscard]] TaskId id_of(const TaskState& state) { return static_cast<TaskId>(&state - tasks().data()); }
  [[nodiscard]] InletState& state(InletId id) { return inlets_[index(id)]; }
  [[nodiscard]] OutletState& state(OutletId id) { return outlets_[index(id)]; }

  [[nodiscard]] std::uintptr_t base(Base which) const { return bases_[index(which)]; }
  [[nodiscard]] Place place(const Spot& spot, std::size_t offset) const {
    return {base(spot.base) + spot.relative.address, spot.relative.layout, spot.relative.offset + offset};
  }

  /// Notes that a rank has reported the failure itself, and so may be gone. Throws std::bad_alloc.
  void note_told_by(Rank rank) {
    if (told_by_ == nullptr) told_by_ = &holdings_.make<std::vector<Rank>>();
    told_by_->push_back(rank);
  }
  [[nodiscard]] bool was_told_by(Rank rank) const {
    return told_by_ != nullptr && std::ranges::find(*told_by_, rank) != told_by_->end();
  }

  /// Tasks that are not done, and sends that a link has yet to finish.
  std::size_t unfinished;
  Gate* gate = nullptr;  ///< while it holds a CUDA stream
  /// Null unless its engine checks, times or traces requests.
  Observation* observation = nullptr;
  /// How many ranks need no more word of this request's failure.
  std::uint32_t ranks_told = 0;
  bool lingering = false;

 private:
  ScheduledRequest(CommunicatorState& on, Serial serial, Program& to_run, const Operands& operands,
                   const std::byte* scratch, Holdings&& held) noexcept
      : CollectiveRequest{on, serial, to_run, operands.op_state, std::move(held)},
        unfinished{to_run.tasks.size()},
        bases_{operands.input, operands.output, reinterpret_cast<std::uintptr_t>(scratch)} {
    TaskState* task = tasks().data();
    for (const BoundTask& bound : to_run.tasks) new (task++) TaskState{*this, bound};
    inlets_ = reinterpret_cast<InletState*>(task);
    outlets_ =
        reinterpret_cast<OutletState*>(std::uninitialized_default_construct_n(inlets_, to_run.inlet_count));
    std::uninitialized_default_construct_n(outlets_, to_run.outlet_count);
  }
  ~ScheduledRequest() = default;

  static std::size_t footprint(const Program& program) {
    return sizeof(ScheduledRequest) + program.tasks.size() * sizeof(TaskState) +
           program.inlet_count * sizeof(InletState) + program.outlet_count * sizeof(OutletState);
  }

  Bases bases_;
  InletState* inlets_;
  OutletState* outlets_;
  std::vector<Rank>* told_by_ = nullptr;
};

}  // namespace hnbc::detail
