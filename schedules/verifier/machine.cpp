#include "schedules/verifier/machine.hpp"

#include <queue>
#include <utility>

#include "schedules/plan_queries.hpp"
#include "schedules/verifier/piece_map.hpp"
#include "schedules/verifier/rejection.hpp"

namespace hnbc::detail {
inline namespace verifier {
namespace {

/// A task of some rank.
struct Actor {
  Rank rank{};
  TaskId task{};
};

struct Message {
  Actor sender;
  Actor receiver;
  std::vector<Term> cells{};  ///< all that were sent; the receiver's cursor says how many are gone
};

struct Progress {
  std::uint32_t cursor = 0;  ///< in cells
  std::uint32_t length = 0;
  bool queued = false;
};

struct Process {
  PieceMap pieces;
  std::vector<Cell> memory{};
  std::vector<Progress> tasks{};
  std::vector<Message> inlets{};
  std::vector<Message*> outlets{};
};

class Machine {
 public:
  Machine(std::span<const Plan> plans, std::span<const Buffers> buffers, const Model& model)
      : plans_{plans}, buffers_{buffers}, model_{model} {
    processes_.reserve(plans.size());
    for (std::uint32_t rank = 0; rank < plans.size(); ++rank) add_process(Rank{rank});
    for (std::uint32_t rank = 0; rank < plans.size(); ++rank) connect_outlets(Rank{rank});
  }

  Outcome run() && {
    for_each_actor([&](Actor actor) { wake(actor); });
    for (; !queue_.empty(); queue_.pop()) {
      const Actor actor = queue_.front();
      progress(actor).queued = false;
      if (!can_advance(actor)) continue;
      do advance(actor);
      while (can_advance(actor));
      wake_neighbours(actor);
    }
    for_each_actor([&](Actor actor) {
      if (!is_done(actor)) reject_deadlock(actor);
    });

    Outcome outcome{std::move(terms_), {}};
    for (std::uint32_t rank = 0; rank < plans_.size(); ++rank) {
      const std::span<Cell> result = cells_of(Rank{rank}, buffers_[rank].result);
      outcome.results.emplace_back(result.begin(), result.end());
    }
    return outcome;
  }

 private:
  void add_process(Rank rank) {
    const Plan& plan = plans_[index(rank)];
    Process& process = processes_.emplace_back(Process{{plan, buffers_[index(rank)]}});
    process.memory.resize(process.pieces.size() * model_.cells_per_piece);
    for (const Task& task : plan.tasks)
      process.tasks.push_back({.length = cells_in(rank, task.sources.front().region)});
    process.inlets.resize(plan.inlets.size());

    if (const Buffers& own = buffers_[index(rank)]; own.all_defined) {
      const Term unrelated = unrelated_term(rank);
      for (const Side side : {Side::input, Side::output}) {
        for (Cell& cell : cells_of(rank, blocks_of(side, own.shape(side).blocks()))) cell.value = unrelated;
      }
    }
    const std::span<Cell> input = cells_of(rank, buffers_[index(rank)].data);
    for (std::uint32_t i = 0; i < input.size(); ++i) {
      input[i].value = terms_.input({rank, i / model_.cells_per_piece, i % model_.cells_per_piece});
    }
  }

  /// A value that is no cell of any rank's data.
  Term unrelated_term(Rank rank) { return terms_.input({rank, UINT32_MAX, unrelated_terms_++}); }

  void connect_outlets(Rank rank) {
    for (const Port& outlet : plans_[index(rank)].outlets) {
      const auto [peer, ordinal] = outlet.endpoint;
      const std::vector<Port>& inlets = plans_[index(peer)].inlets;
      const std::size_t inlet = *find_port<std::size_t>(inlets, {rank, ordinal});
      Message& message = processes_[index(peer)].inlets[inlet];
      message = {{rank, outlet.task}, {peer, inlets[inlet].task}};
      processes_[index(rank)].outlets.push_back(&message);
    }
  }

  void for_each_actor(auto visit) {
    for (std::uint32_t rank = 0; rank < plans_.size(); ++rank) {
      for (std::uint32_t task = 0; task < plans_[rank].tasks.size(); ++task)
        visit(Actor{Rank{rank}, TaskId{task}});
    }
  }

  const Task& task_of(Actor actor) const { return plans_[index(actor.rank)].tasks[index(actor.task)]; }
  Progress& progress(Actor actor) { return processes_[index(actor.rank)].tasks[index(actor.task)]; }
  Message& message_at(Rank rank, InletId inlet) { return processes_[index(rank)].inlets[index(inlet)]; }
  Message& message_at(Rank rank, OutletId outlet) { return *processes_[index(rank)].outlets[index(outlet)]; }

  std::uint32_t cells_in(Rank rank, Region region) const {
    return buffers_[index(rank)].pieces(region) * model_.cells_per_piece;
  }

  std::span<Cell> cells_of(Rank rank, Region region) {
    Process& process = processes_[index(rank)];
    return std::span{process.memory}.subspan(process.pieces[region] * model_.cells_per_piece,
                                             cells_in(rank, region));
  }

  bool is_done(Actor actor) { return progress(actor).cursor == progress(actor).length; }

  bool can_advance(Actor actor) { return !is_done(actor) && !awaited_by(actor); }

  /// Who must move before the actor can take its next cell.
  std::optional<Actor> awaited_by(Actor actor) {
    if (const auto before = awaited_by_edges(actor)) return before;
    const Task& task = task_of(actor);
    for (const TaskId before : task.after) {
      if (!is_done({actor.rank, before})) return Actor{actor.rank, before};
    }
    for (const Source& source : task.sources) {
      if (!source.inlet) continue;
      const Message& message = message_at(actor.rank, *source.inlet);
      if (message.cells.size() == progress(actor).cursor) return message.sender;
    }
    for (const OutletId outlet : task.outlets) {
      const Message& message = message_at(actor.rank, outlet);
      if (message.cells.size() - progress(message.receiver).cursor >= model_.slots) return message.receiver;
    }
    return std::nullopt;
  }

  std::optional<Actor> awaited_by_edges(Actor actor) {
    const bool waits_for_all = model_.collections_wait && sends_a_collection(task_of(actor));
    for (const Edge& edge : task_of(actor).edges) {
      const SideShape& shape = buffers_[index(actor.rank)].shape(edge.shared.shape);
      const auto start = [&](std::uint32_t block) {
        return shape.first_piece(block) * model_.cells_per_piece;
      };
      const std::uint32_t cell =
          waits_for_all ? start(edge.shared.end()) - 1 : start(edge.my_first) + progress(actor).cursor;
      if (cell < start(edge.shared.first) || cell >= start(edge.shared.end())) continue;
      const Actor before{actor.rank, edge.before};
      if (start(edge.their_first) + progress(before).cursor <= cell) return before;
    }
    return std::nullopt;
  }

  Term read(Actor actor, const Source& source) {
    const std::uint32_t cursor = progress(actor).cursor;
    if (source.inlet) return message_at(actor.rank, *source.inlet).cells[cursor];
    const std::optional<Term> value = cells_of(actor.rank, source.region)[cursor].value;
    if (!value) {
      reject(Fault::unwritten_read, {actor.rank, actor.task}, "it reads ", source.region,
             ", of which nothing has written cell ", cursor);
    }
    return *value;
  }

  void advance(Actor actor) {
    const Task& task = task_of(actor);
    Term result = read(actor, task.sources.front());
    for (std::size_t i = 1; i < task.sources.size(); ++i)
      result =
          terms_.fold(result, read(actor, task.sources[i]), i == 1 ? Terms::Op::another : Terms::Op::same);
    if (task.update) result = unrelated_term(actor.rank);
    if (model_.on_fold && task.sources.size() > 1) model_.on_fold(actor.rank, task, terms_, result);
    if (task.store) cells_of(actor.rank, *task.store)[progress(actor).cursor] = {result, actor.task};
    for (const OutletId outlet : task.outlets) message_at(actor.rank, outlet).cells.push_back(result);
    ++progress(actor).cursor;
  }

  void wake(Actor actor) {
    if (!std::exchange(progress(actor).queued, true)) queue_.push(actor);
  }

  void wake_neighbours(Actor actor) {
    const Task& task = task_of(actor);
    for (const Source& source : task.sources) {
      if (source.inlet) wake(message_at(actor.rank, *source.inlet).sender);
    }
    for (const OutletId outlet : task.outlets) wake(message_at(actor.rank, outlet).receiver);
    for (const TaskId successor : task.successors) wake({actor.rank, successor});
  }

  /// Follows the waits from a stuck task, and blames one on the cycle that they run into.
  [[noreturn]] void reject_deadlock(Actor actor) {
    // The queue is empty, so its flags are free to mark the way.
    while (!std::exchange(progress(actor).queued, true)) actor = *awaited_by(actor);
    const Actor awaited = *awaited_by(actor);
    Rejection rejection =
        rejection_of(Fault::deadlock, {actor.rank, actor.task}, "deadlock: at cell ", progress(actor).cursor,
                     " it waits for ", awaited.task, " of ", awaited.rank, ", which in the end waits for it");
    rejection.awaited = {awaited.rank, awaited.task};
    throw std::move(rejection);
  }

  std::span<const Plan> plans_;
  std::span<const Buffers> buffers_;
  const Model& model_;
  Terms terms_;
  std::uint32_t unrelated_terms_ = 0;
  std::vector<Process> processes_;
  std::queue<Actor> queue_;
};

}  // namespace

Outcome run_machine(std::span<const Plan> plans, std::span<const Buffers> buffers, const Model& model) {
  return Machine{plans, buffers, model}.run();
}

}  // namespace verifier
}  // namespace hnbc::detail
