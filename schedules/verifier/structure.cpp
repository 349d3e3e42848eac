#include "schedules/verifier/structure.hpp"

#include <algorithm>
#include <vector>

#include "schedules/plan_queries.hpp"
#include "schedules/verifier/rejection.hpp"

namespace hnbc::detail {
inline namespace verifier {
namespace {

/// Whether two regions, each of some rank's buffers, are sure to be equally long.
bool equally_long(Region a, const Buffers& of_a, Region b, const Buffers& of_b) {
  if (of_a.pieces(a) != of_b.pieces(b)) return false;
  const SideShape& x = of_a.shape(a.shape);
  const SideShape& y = of_b.shape(b.shape);
  for (std::uint32_t i = 0; i < of_a.pieces(a); ++i) {
    if (x.length(x.first_piece(a.first) + i) != y.length(y.first_piece(b.first) + i)) return false;
  }
  return true;
}

/// Whether the task walks over `shared` with an access that begins at block `first`.
bool touches(const Task& task, Region shared, std::uint32_t first) {
  const auto fits = [&](Region region) { return region.first == first && region.contains(shared); };
  return (task.store && fits(*task.store)) ||
         std::any_of(task.sources.begin(), task.sources.end(),
                     [&](const Source& source) { return !source.inlet && fits(source.region); });
}

bool same_tasks(std::vector<TaskId> listed, const std::vector<TaskId>& ascending) {
  std::sort(listed.begin(), listed.end());
  return listed == ascending;
}

class StructureCheck {
 public:
  StructureCheck(Rank rank, const Plan& plan, const Buffers& buffers)
      : plan_{plan}, buffers_{buffers}, site_{rank}, successors_(plan.tasks.size()) {}

  void run() {
    if (plan_.split != buffers_.split)
      reject(Fault::unequal_lengths, site_, "it cuts the vector into other blocks than the call");
    for (const Region& extent : plan_.scratch) check_blocks(extent);
    for (std::uint32_t i = 0; i < plan_.tasks.size(); ++i) {
      site_.task = TaskId{i};
      check_regions(plan_.tasks[i]);
      check_predecessors(plan_.tasks[i]);
    }
    for (std::uint32_t i = 0; i < plan_.tasks.size(); ++i) {
      site_.task = TaskId{i};
      require(same_tasks(plan_.tasks[i].successors, successors_[i]),
              "its successors do not mirror the edges");
    }
    site_.task.reset();
    check_ports();
    check_receivers_differ();
    check_starters();
  }

 private:
  void require(bool holds, const char* otherwise) const {
    if (!holds) reject(Fault::malformed_plan, site_, otherwise);
  }

  void check_within_side(Region region) const {
    const std::size_t blocks = buffers_.shape(region.shape).blocks();
    if (region.first >= blocks || region.count > blocks - region.first) {
      reject(Fault::outside_buffer, site_, region, " lies outside its buffer of ", blocks, " blocks");
    }
  }

  /// That the rank knows the lengths of these blocks, wherever they are.
  void check_blocks(Region region) const {
    const SideShape& shape = buffers_.shape(region.shape);
    if (shape.blocks() == 0)
      reject(Fault::missing_buffer, site_, region, " needs a buffer that this rank lacks");
    if (shape.spacing != Spacing::regular) check_within_side(region);
    require(region.count > 0, "a region has no blocks");
  }

  void check_memory(Region region) const {
    check_blocks(region);
    if (!is_scratch(region.buffer)) {
      require(region.buffer == buffer_of(region.shape), "a region has the shape of the other side");
      check_within_side(region);
      if (region.count > 1 && buffers_.shape(region.shape).spacing == Spacing::scattered) {
        reject(Fault::across_a_hole, site_, region, " joins blocks that may lie apart");
      }
      return;
    }
    if (scratch_number(region.buffer) >= plan_.scratch.size()) {
      reject(Fault::missing_buffer, site_, region, " is in a scratch buffer that the plan lacks");
    }
    const Region extent = plan_.scratch[scratch_number(region.buffer)];
    if (!extent.contains(region) || extent.shape != region.shape) {
      reject(Fault::outside_buffer, site_, region, " lies outside ", extent);
    }
  }

  void check_regions(const Task& task) const {
    require(!task.sources.empty(), "it has no source");
    require(task.store || !task.outlets.empty(), "it neither stores nor sends its result");
    const Region first = task.sources.front().region;
    const auto check_length = [&](Region region) {
      if (region.count != first.count || !equally_long(region, buffers_, first, buffers_)) {
        reject(Fault::unequal_lengths, site_, region, " may differ in length from ", first);
      }
    };
    for (const Source& source : task.sources) {
      source.inlet ? check_blocks(source.region) : check_memory(source.region);
      check_length(source.region);
    }
    if (!task.store) return;

    check_memory(*task.store);
    check_length(*task.store);
    if (buffers_.read_only && task.store->buffer == buffer_of(*buffers_.read_only)) {
      reject(Fault::forbidden_write, site_, "it writes ", *task.store);
    }
    for (const Region& read : reads_of(task)) {
      if (read.overlaps(*task.store) && read != *task.store) {
        reject(Fault::race, site_, "its store ", *task.store, " overlaps its source ", read, " in part");
      }
    }
  }

  void check_predecessors(const Task& task) {
    for (const TaskId before : task.after) follow(before);
    for (const Edge& edge : task.edges) {
      follow(edge.before);
      require(touches(task, edge.shared, edge.my_first) &&
                  touches(plan_.tasks[index(edge.before)], edge.shared, edge.their_first),
              "an edge does not match the regions of its two tasks");
    }
  }

  void follow(TaskId before) {
    require(before < *site_.task, "an edge does not point to an earlier task");
    std::vector<TaskId>& successors = successors_[index(before)];
    if (successors.empty() || successors.back() != site_.task) successors.push_back(*site_.task);
  }

  void check_receivers_differ() const {
    std::vector<std::pair<TaskId, Rank>> sends;
    sends.reserve(plan_.outlets.size());
    for (const Port& outlet : plan_.outlets) sends.emplace_back(outlet.task, outlet.endpoint.peer);
    std::sort(sends.begin(), sends.end());
    require(std::adjacent_find(sends.begin(), sends.end()) == sends.end(),
            "a task has two outlets to one rank");
  }

  void check_ports() const {
    std::vector<std::pair<std::size_t, TaskId>> inlets;
    std::vector<std::pair<std::size_t, TaskId>> outlets;
    for (std::uint32_t i = 0; i < plan_.tasks.size(); ++i) {
      for (const Source& source : plan_.tasks[i].sources) {
        if (source.inlet) inlets.emplace_back(index(*source.inlet), TaskId{i});
      }
      for (const OutletId outlet : plan_.tasks[i].outlets) outlets.emplace_back(index(outlet), TaskId{i});
    }
    check_ports(plan_.inlets, std::move(inlets));
    check_ports(plan_.outlets, std::move(outlets));
  }

  void check_ports(const std::vector<Port>& ports, std::vector<std::pair<std::size_t, TaskId>> uses) const {
    require(uses.size() == ports.size(), "the tasks use more or fewer ports than the plan lists");
    std::sort(uses.begin(), uses.end());
    for (std::size_t i = 0; i < ports.size(); ++i) {
      require(uses[i] == std::pair{i, ports[i].task}, "a port does not name the one task that uses it");
      require(i == 0 || ports[i - 1].endpoint < ports[i].endpoint, "the ports are not sorted by endpoint");
    }
  }

  void check_starters() const {
    std::vector<TaskId> expected;
    for (std::uint32_t i = 0; i < plan_.tasks.size(); ++i) {
      if (!has_inlet(plan_.tasks[i])) expected.push_back(TaskId{i});
    }
    require(same_tasks(plan_.starters, expected), "the starters are not the tasks with no inlet");
    const auto sends = [&](TaskId id) { return !plan_.tasks[index(id)].outlets.empty(); };
    require(std::is_partitioned(plan_.starters.begin(), plan_.starters.end(), sends),
            "the starters that send do not come first");
  }

  const Plan& plan_;
  const Buffers& buffers_;
  Site site_;
  std::vector<std::vector<TaskId>> successors_;  ///< as the edges have them
};

}  // namespace

void check_structure(Rank rank, const Plan& plan, const Buffers& buffers) {
  StructureCheck{rank, plan, buffers}.run();
}

void check_messages(std::span<const Plan> plans, std::span<const Buffers> buffers) {
  const auto region_at = [&](Rank rank, const Port& port) {
    return plans[index(rank)].tasks[index(port.task)].sources.front().region;
  };
  const auto check = [&](Rank rank, std::vector<Port> Plan::*near, std::vector<Port> Plan::*far,
                         const char* way) {
    for (const Port& port : plans[index(rank)].*near) {
      const auto [peer, ordinal] = port.endpoint;
      const Site site{rank, port.task};
      const bool is_peer = peer != rank && index(peer) < plans.size();
      const auto other =
          is_peer ? find_port<std::size_t>(plans[index(peer)].*far, {rank, ordinal}) : std::nullopt;
      if (!other) reject(Fault::unmatched_message, site, ordinal, way, peer, " has no other end");
      const Region there = region_at(peer, (plans[index(peer)].*far)[*other]);
      if (!equally_long(region_at(rank, port), buffers[index(rank)], there, buffers[index(peer)])) {
        reject(Fault::unequal_lengths, site, ordinal, way, peer, " may have another length there");
      }
    }
  };
  for (std::uint32_t rank = 0; rank < plans.size(); ++rank) {
    check(Rank{rank}, &Plan::outlets, &Plan::inlets, " to ");
    check(Rank{rank}, &Plan::inlets, &Plan::outlets, " from ");
  }
}

}  // namespace verifier
}  // namespace hnbc::detail
