// Runs a job by the engine's rule: a core takes its ready tasks in turn, and moves each by a fragment, as far
// as its predecessors, its arrivals and its receivers' windows allow.

#include "simulation/player.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <queue>
#include <stdexcept>
#include <utility>
#include <vector>

namespace hnbc::simulation {
namespace {

// The engine's defaults.
constexpr std::size_t chunk_bytes = 64 << 10;
constexpr std::size_t chunks_per_window = 8;
constexpr std::size_t body_bytes = 16 * chunk_bytes;
constexpr std::size_t bodies_per_window = 4;
constexpr std::size_t shortest_haul = body_bytes / 4;

class Player {
 public:
  Player(const Job& job, const Cell& cell, const Cluster& cluster, Fabric& fabric)
      : job_{job}, cell_{cell}, cluster_{cluster}, fabric_{fabric} {
    fabric.reset(cell.wiring,
                 [this](const Parcel& parcel, Microseconds time) { post(time, Kind::arrival, parcel); });
  }

  Microseconds run() {
    for (const std::uint32_t task : job_.starters) wake(task);
    const Microseconds lookahead = cluster_.latency[index(Distance::network)];
    while (!events_.empty() || fabric_.busy()) {
      // The cores may run ahead of the network by as long as a parcel takes to arrive.
      if (fabric_.busy() && (events_.empty() || events_.top().time > fabric_.now() + lookahead)) {
        fabric_.run_until(fabric_.now() + lookahead);
        continue;
      }
      const Event event = events_.top();
      events_.pop();
      now_ = event.time;
      if (now_ > cell_.give_up_at) return never;
      handle(event);
    }
    if (ended_ != job_.size()) throw std::logic_error{"the simulated ranks wait for each other"};
    return last_end_;
  }

 private:
  enum class Kind : std::uint8_t { turn, departure, arrival };
  struct Event {
    Microseconds time;
    std::uint64_t order;
    Kind kind;
    Parcel parcel;  ///< for a turn, its message is the rank

    bool operator<(const Event& other) const {
      return std::pair{time, order} > std::pair{other.time, other.order};
    }
  };
  struct Progress {
    std::size_t cursor = 0;
    bool queued = false;
    bool done = false;
    bool held_by_window = false;
  };
  struct Core {
    std::deque<std::uint32_t> ready;
    Microseconds free_at = 0;
    bool has_turn = false;
  };

  void post(Microseconds time, Kind kind, Parcel parcel) { events_.push({time, posted_++, kind, parcel}); }

  void handle(const Event& event) {
    if (event.kind == Kind::turn) return take_turn(event.parcel.message);
    const Job::Message& message = job_.messages[event.parcel.message];
    const Rank receiver = job_[message.receiver].rank;
    if (event.kind == Kind::departure) {
      fabric_.run_until(now_);
      return fabric_.send(cluster_.node_of(job_[message.sender].rank), cluster_.node_of(receiver),
                          event.parcel);
    }
    Core& core = cores_[index(receiver)];
    core.free_at =
        std::max(core.free_at, now_) + cluster_.overhead[index(job_.distances[event.parcel.message])];
    arrived_[event.parcel.message] += event.parcel.bytes;
    opened_[event.parcel.message] = true;
    wake(message.receiver);
  }

  void wake(std::uint32_t task) {
    if (tasks_[task].done || std::exchange(tasks_[task].queued, true)) return;
    cores_[index(job_[task].rank)].ready.push_back(task);
    ask_for_turn(index(job_[task].rank));
  }

  void ask_for_turn(std::uint32_t rank) {
    Core& core = cores_[rank];
    if (!core.ready.empty() && !std::exchange(core.has_turn, true))
      post(std::max(core.free_at, now_), Kind::turn, {rank, 0});
  }

  void take_turn(std::uint32_t rank) {
    Core& core = cores_[rank];
    for (; core.free_at <= now_ && !core.ready.empty(); core.ready.pop_front()) {
      const std::uint32_t task = core.ready.front();
      tasks_[task].queued = false;
      if (const std::optional<std::size_t> bytes = movable(task)) move(task, *bytes, core);
    }
    core.has_turn = false;
    ask_for_turn(rank);
  }

  std::optional<std::size_t> movable(std::uint32_t task) {
    if (tasks_[task].done) return std::nullopt;
    const std::size_t cursor = tasks_[task].cursor;
    const std::size_t length = lengths_.of(job_[task].blocks);
    std::size_t limit = streams_ ? std::min(length, cursor + body_bytes) : length;
    const Blocks inlets = job_.inlets(task);
    for (std::uint32_t message = inlets.first; message < inlets.end(); ++message) {
      if (!opened_[message]) return std::nullopt;
      limit = std::min({limit, arrived_[message], streams_ ? cursor + fragment_of(message) : length});
    }
    for (const Job::Wait& wait : job_.waits(task)) {
      if (tasks_[wait.before].done) continue;
      if (wait.shared.count == 0) return std::nullopt;
      const std::size_t theirs = lengths_.between(wait.their_first, wait.shared.first);
      const std::size_t passed = std::max(tasks_[wait.before].cursor, theirs) - theirs;
      if (passed >= lengths_.of(wait.shared)) continue;
      if (job_[task].sends_a_collection && length <= chunk_bytes) return std::nullopt;
      limit = std::min(limit, lengths_.between(wait.my_first, wait.shared.first) + passed);
    }
    if (streams_) limit = within_windows(task, limit);
    if (limit == cursor && length != 0) return std::nullopt;
    return limit - cursor;
  }

  std::size_t within_windows(std::uint32_t task, std::size_t limit) {
    for (const std::uint32_t outlet : job_.outlets(task)) {
      const std::size_t window =
          is_remote(outlet) ? bodies_per_window * body_bytes : chunks_per_window * chunk_bytes;
      limit = std::min(limit, tasks_[task].cursor + fragment_of(outlet));
      if (limit > tasks_[job_.messages[outlet].receiver].cursor + window) {
        tasks_[task].held_by_window = true;
        return tasks_[task].cursor;
      }
    }
    return limit;
  }

  void move(std::uint32_t task, std::size_t bytes, Core& core) {
    core.free_at = now_ + cluster_.turn + static_cast<double>(bytes) * time_per_byte(task);
    send(task, bytes, core);

    Progress& progress = tasks_[task];
    progress.cursor += bytes;
    progress.done = progress.cursor == lengths_.of(job_[task].blocks);
    ended_ += progress.done ? 1 : 0;
    last_end_ = std::max(last_end_, core.free_at);
    for (const std::uint32_t successor : job_.successors(task)) wake(successor);
    const Blocks inlets = job_.inlets(task);
    for (std::uint32_t message = inlets.first; message < inlets.end(); ++message) {
      const std::uint32_t sender = job_.messages[message].sender;
      if (std::exchange(tasks_[sender].held_by_window, false)) wake(sender);
    }
    wake(task);
  }

  /// To read a task's sources, and to write its result everywhere but to the network.
  [[nodiscard]] Microseconds time_per_byte(std::uint32_t task) const {
    const auto outlets = job_.outlets(task);
    const Blocks inlets = job_.inlets(task);
    if (!streams_ && (!outlets.empty() || (inlets.count != 0 && is_remote(inlets.first)))) return 0;
    const bool fills_a_chunk =
        !std::all_of(outlets.begin(), outlets.end(), [&](auto outlet) { return is_remote(outlet); });
    const bool moves_only = job_[task].local_sources + inlets.count == 1;
    const bool lands_in_place =
        moves_only && inlets.count == 1 && job_[task].stores && is_hauled(inlets.first);
    const bool leaves_in_place = moves_only && inlets.count == 0 && !job_[task].stores &&
                                 job_[task].result_lasts && is_hauled(outlets.front());
    if (lands_in_place || leaves_in_place) return fills_a_chunk ? 2 / cluster_.memory : 0;
    Microseconds time =
        (job_[task].local_sources + (job_[task].stores ? 1 : 0) + (fills_a_chunk ? 1 : 0)) / cluster_.memory;
    for (std::uint32_t message = inlets.first; message < inlets.end(); ++message)
      time += 1 / cluster_.reading[index(job_.distances[message])];
    return time;
  }

  void send(std::uint32_t task, std::size_t bytes, Core& core) {
    for (const std::uint32_t message : job_.outlets(task)) {
      const std::size_t distance = index(job_.distances[message]);
      core.free_at += cluster_.overhead[distance];
      if (!is_remote(message)) {
        post(core.free_at + cluster_.latency[distance], Kind::arrival, {message, bytes});
        continue;
      }
      if (streams_ && !(is_hauled(message) && job_[task].result_lasts))
        core.free_at += static_cast<double>(bytes) / cluster_.memory;
      post(core.free_at, Kind::departure, {message, bytes});
    }
  }

  [[nodiscard]] bool is_remote(std::uint32_t message) const {
    return job_.distances[message] == Distance::network;
  }

  /// Such a message needs no staging at an end where it rests in a buffer.
  [[nodiscard]] bool is_hauled(std::uint32_t message) const {
    return is_remote(message) && lengths_.of(job_[job_.messages[message].sender].blocks) >= shortest_haul;
  }
  [[nodiscard]] std::size_t fragment_of(std::uint32_t message) const {
    return is_hauled(message) ? body_bytes : chunk_bytes;
  }

  const Job& job_;
  const Cell& cell_;
  const Cluster& cluster_;
  Fabric& fabric_;
  const BlockLengths lengths_ = lengths_of(job_.splits.back(), cell_.bytes);
  const bool streams_ = job_.runner == Runner::hnbc;

  std::priority_queue<Event> events_;
  std::uint64_t posted_ = 0;
  Microseconds now_ = 0;
  Microseconds last_end_ = 0;
  std::uint32_t ended_ = 0;
  std::vector<Core> cores_{cluster_.ranks()};
  std::vector<Progress> tasks_{job_.size()};
  std::vector<std::size_t> arrived_ = std::vector<std::size_t>(job_.messages.size());
  std::vector<bool> opened_ = std::vector<bool>(job_.messages.size());  ///< even an empty message must arrive
};

}  // namespace

Microseconds play(const Job& job, const Cell& cell, const Cluster& cluster, Fabric& fabric) {
  return Player{job, cell, cluster, fabric}.run();
}

Microseconds least_time(const Plan& plan, Rank rank, std::size_t bytes, const Cluster& cluster) {
  const BlockLengths lengths = lengths_of(plan.split, bytes);
  Microseconds time = 0;
  for (const Task& task : plan.tasks) {
    const Region& first = task.sources.front().region;
    // Only a fold is sure to read its bytes.
    const std::size_t operands = task.sources.size() > 1 ? task.sources.size() : 0;
    time += cluster.turn +
            static_cast<double>(operands * lengths.between(first.first, first.end())) / cluster.memory;
  }
  for (const std::vector<Port>* ports : {&plan.inlets, &plan.outlets}) {
    for (const Port& port : *ports)
      time += cluster.overhead[index(cluster.distance(rank, port.endpoint.peer))];
  }
  return time;
}

}  // namespace hnbc::simulation
