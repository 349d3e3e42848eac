#include "engine/collectives/binding.hpp"

#include <memory>
#include <string>

#include "engine/errors.hpp"
#include "schedules/plan_queries.hpp"

namespace hnbc::detail {
namespace {

/// Long enough to make the cost of a turn small, and short enough for its bytes to stay in the cache.
constexpr std::size_t chunks_per_turn = 4;

/// An array in a program's holdings that is filled from the front, one task's share after the other.
template <class T>
class Filling {
 public:
  Filling(Holdings& holdings, std::size_t count)
      : begin_{count == 0 ? nullptr : holdings.allocate_array<T>(count)}, end_{begin_} {}

  T& add(const T& item) { return *std::construct_at(end_++, item); }
  /// What has been added since the last call.
  std::span<T> take() { return {std::exchange(begin_, end_), end_}; }

 private:
  T* begin_;
  T* end_;
};

template <class Count>
std::size_t sum_over_tasks(const Plan& plan, Count count) {
  std::size_t sum = 0;
  for (const Task& task : plan.tasks) sum += count(task);
  return sum;
}

/// An edge that lets a task begin once the other has done `bytes`: as if the last of those were its first.
BoundEdge held_until(TaskId before, std::size_t bytes) { return {before, 0, bytes - 1, 1}; }

class Binder {
 public:
  Binder(Program& program, const Binding& binding, const Communicator& communicator, Network& network)
      : program_{program},
        plan_{*program.plan},
        binding_{binding},
        communicator_{communicator},
        network_{network} {
    Filling<std::size_t> starts{program.holdings, plan_.scratch.size()};
    for (const Region& region : plan_.scratch) {
      starts.add(program.scratch_bytes - view(region).position(region.first));
      program.scratch_bytes += (length(region) + cache_line - 1) / cache_line * cache_line;
    }
    scratch_starts_ = starts.take();
  }

  BoundTask bind(const Task& task) {
    const std::size_t bytes = length(task.sources.front().region);
    const std::size_t size =
        with_root(binding_.labels == Labels::whole_size ? program_.size : bytes, program_.root);
    if (task.store && length(*task.store) != bytes) {
      refuse(Fault::count, "this rank sends itself a block of " + std::to_string(bytes),
             " bytes, but the receive buffer has " + std::to_string(length(*task.store)) + " for it");
    }
    if (bytes == 0 && binding_.empties == Empties::skipped) return idle_task(size);
    for (const Source& source : task.sources) {
      sources_.add(
          {source.inlet.value_or(BoundSource::no_inlet), source.inlet ? Spot{} : spot(source.region)});
      if (!source.inlet) continue;
      inlets_.add(*source.inlet);
      program_.senders.add(plan_.inlets[index(*source.inlet)].endpoint.peer);
    }
    for (const OutletId id : task.outlets) outlets_.add(bind(id, size));
    const bool in_one_piece = bytes <= binding_.chunk_bytes && sends_a_collection(task);
    for (const Edge& edge : task.edges) {
      const BoundEdge bound = bind(edge);
      if (bound.length != 0)
        edges_.add(in_one_piece ? held_until(edge.before, bound.theirs + bound.length) : bound);
    }
    for (const TaskId before : task.after) {
      const std::size_t theirs = length(plan_.tasks[index(before)].sources.front().region);
      if (theirs != 0 && bytes != 0) edges_.add(held_until(before, theirs));
    }
    // Where elements are too large to be folded as they arrive, only the fold needs them whole.
    const std::size_t unit = binding_.fusion == Fusion::on || task.sources.size() > 1 ? program_.unit : 1;
    BoundTask bound{.length = bytes,
                    .size = size,
                    .unit = unit,
                    .grain = std::max(grain_for(bytes), unit),
                    .sources = sources_.take(),
                    .store = task.store ? &stores_.add(spot(*task.store)) : nullptr,
                    .outlets = outlets_.take(),
                    .edges = edges_.take(),
                    .inlets = std::span<const InletId>{inlets_.take()},
                    .successors = std::span{task.successors},
                    .stages = program_.stages[index(task.completes)]};
    if (bytes > binding_.chunk_bytes / 2) consider_offers(bound);
    // A rank with nothing else to do is faster copying, which brings the bytes into the cache for its reader.
    bound.may_lend = bytes > binding_.chunk_bytes && !bound.outlets.empty() && plan_.tasks.size() > 1;
    program_.may_lend |= bound.may_lend;
    const BoundSource& source = bound.sources.front();
    if (bound.sources.size() == 1 && source.spot.relative.dense() && task.store &&
        bound.store->relative.dense() && task.successors.empty()) {
      bound.stores = binding_.results;
    }
    return bound;
  }

 private:
  /// One that ends in its first turn. No edge leads to it, since it shares no bytes with another.
  BoundTask idle_task(std::size_t size) {
    sources_.add({BoundSource::no_inlet, Spot{}});
    return {.length = 0,
            .size = size,
            .unit = 1,
            .grain = 1,
            .sources = sources_.take(),
            .store = nullptr,
            .outlets = {},
            .edges = {},
            .inlets = {},
            .successors = {}};
  }

  [[nodiscard]] std::size_t grain_for(std::size_t bytes) const {
    const std::size_t chunk = binding_.chunk_bytes;
    // A rank that only sends has idle receivers, who gain by an early first piece of a short message.
    if (!plan_.inlets.empty() || bytes > 2 * chunk) return chunks_per_turn * chunk;
    if (program_.leaves_node || bytes < 3 * chunk / 8) return chunk / 2;
    return std::min(chunk / 2, (bytes / 2 + cache_line - 1) / cache_line * cache_line);
  }

  /// A peer may touch the buffer at any time, so no other task may.
  void consider_offers(BoundTask& task) {
    if (task.sources.size() != 1 || !task.edges.empty() || !task.successors.empty()) return;
    if (task.inlets.empty()) {
      task.offers = !task.outlets.empty() && task.sources.front().spot.relative.dense();
    } else if (task.outlets.empty() && task.store != nullptr && task.store->relative.dense()) {
      task.offers = true;
      task.offered_link =
          &network_.link(communicator_.peer(plan_.inlets[index(task.inlets.front())].endpoint.peer));
    }
    program_.offers |= task.offers;
  }

  [[nodiscard]] const View& view(const Region& region) const { return binding_.sides[index(region.shape)]; }
  [[nodiscard]] std::size_t length(const Region& region) const {
    return view(region).length(region.first, region.end());
  }

  [[nodiscard]] Spot spot(const Region& region) const {
    if (region.buffer < BufferId::first_scratch)
      return {static_cast<Base>(region.buffer), view(region).place(region.first)};
    const std::size_t start = scratch_starts_[index(region.buffer) - index(BufferId::first_scratch)];
    return {Base::scratch, Place{start + view(region).position(region.first)}};
  }

  [[nodiscard]] BoundEdge bind(const Edge& edge) const {
    const View& blocks = view(edge.shared);
    return {edge.before, blocks.length(edge.my_first, edge.shared.first),
            blocks.length(edge.their_first, edge.shared.first), length(edge.shared)};
  }

  [[nodiscard]] BoundOutlet bind(OutletId id, std::size_t size) const {
    const Endpoint& to = plan_.outlets[index(id)].endpoint;
    return {&network_.link(communicator_.peer(to.peer)),
            {size, communicator_.self, to.ordinal, ContextId{}, program_.signature, Kind::data},
            id};
  }

  Program& program_;
  const Plan& plan_;
  const Binding& binding_;
  const Communicator& communicator_;
  Network& network_;
  std::span<std::size_t> scratch_starts_;  ///< per buffer, where its block 0 would be in the scratch memory

  Filling<BoundSource> sources_{program_.holdings,
                                sum_over_tasks(plan_, [](const Task& task) { return task.sources.size(); })};
  Filling<BoundEdge> edges_{program_.holdings, sum_over_tasks(plan_, [](const Task& task) {
                              return task.edges.size() + task.after.size();
                            })};
  Filling<Spot> stores_{program_.holdings, plan_.tasks.size()};
  Filling<InletId> inlets_{program_.holdings, plan_.inlets.size()};
  Filling<BoundOutlet> outlets_{program_.holdings, plan_.outlets.size()};
};

/// The plan's, and then the tasks that binding has left without their inlets.
std::span<const TaskId> starters_of(Program& program) {
  Filling<TaskId> starters{program.holdings, program.tasks.size()};
  for (const TaskId id : program.plan->starters) starters.add(id);
  for (std::uint32_t id = 0; id < program.tasks.size(); ++id) {
    if (has_inlet(program.plan->tasks[id]) && program.tasks[id].inlets.empty()) starters.add(TaskId{id});
  }
  return starters.take();
}

}  // namespace

void bind_tasks(Program& program, const Binding& binding, const Communicator& communicator,
                Network& network) {
  const Plan& plan = *program.plan;
  const auto is_on_node = [&](const Port& port) {
    return network.is_on_node(communicator.peer(port.endpoint.peer));
  };
  program.leaves_node =
      !std::ranges::all_of(plan.inlets, is_on_node) || !std::ranges::all_of(plan.outlets, is_on_node);
  Binder binder{program, binding, communicator, network};
  Filling<BoundTask> tasks{program.holdings, plan.tasks.size()};
  for (const Task& task : plan.tasks) tasks.add(binder.bind(task));
  program.tasks = tasks.take();
  program.inlet_count = plan.inlets.size();
  program.outlet_count = plan.outlets.size();
  program.starters = binding.empties == Empties::sent ? std::span{plan.starters} : starters_of(program);
  address_outlets_if_ready(program, communicator);
}

bool address_outlets_if_ready(Program& program, const Communicator& communicator) noexcept {
  if (!program.addressed && communicator.ready() && !communicator.broken)
    address_outlets(program, communicator);
  return program.addressed;
}

[[gnu::noinline]] void address_outlets(Program& program, const Communicator& communicator) noexcept {
  for (const BoundTask& task : program.tasks) {
    for (BoundOutlet& outlet : task.outlets) {
      outlet.label.context = communicator.context_at(program.plan->outlets[index(outlet.id)].endpoint.peer);
    }
  }
  program.addressed = true;
}

}  // namespace hnbc::detail
