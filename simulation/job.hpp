#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "schedules/problem.hpp"
#include "simulation/cluster.hpp"

namespace hnbc::simulation {

/// Whose engine runs the plans.
enum class Runner : std::uint8_t {
  hnbc,     ///< fused tasks stream, and most messages are copied at both ends
  library,  ///< whole steps run round by round, and only a receiver on the same node copies a message
};

/// One rank's plan for a call whose root is rank 0.
Plan plan_for(const Algorithm& algorithm, Runner runner, const HierarchyPtr& hierarchy, Rank rank);

/// How many bytes a call's blocks have. `bytes` are those of its vector, or else of one block.
class Lengths {
 public:
  Lengths(const Pieces& split, std::size_t bytes)
      : blocks_{std::max(split[0], split[1])},
        unit_{std::min(bytes, sizeof(double))},
        units_{bytes / unit_} {}

  [[nodiscard]] std::size_t between(std::uint32_t first, std::uint32_t end) const {
    return position(end) - position(first);
  }
  [[nodiscard]] std::size_t of(Blocks blocks) const { return between(blocks.first, blocks.end()); }

 private:
  [[nodiscard]] std::size_t position(std::size_t block) const {
    return unit_ * (block * (units_ / blocks_) + std::min(block, units_ % blocks_));
  }

  std::size_t blocks_;
  std::size_t unit_;
  std::size_t units_;
};

/// All ranks' plans, joined at their messages and packed, since there may be millions of tasks.
class Job {
 public:
  struct Work {
    Rank rank;
    Blocks blocks;
    std::uint16_t local_sources;
    bool stores;
    bool sends_a_collection;
    bool result_lasts;  ///< it rests in memory that no later task overwrites
    // Where its items begin in the job's lists. They end where those of the next begin.
    std::uint32_t inlets, outlets, edges, successors;
  };
  struct Message {
    std::uint32_t sender;
    std::uint32_t receiver;
    Distance distance;
  };
  /// An Edge, or with no shared blocks a wait for all of the earlier work.
  struct Wait {
    std::uint32_t before;
    Blocks shared;
    std::uint32_t my_first;
    std::uint32_t their_first;
  };

  Job(const Algorithm& algorithm, Runner by, const Cluster& cluster);

  [[nodiscard]] std::uint32_t size() const { return work_.size() - 1; }
  [[nodiscard]] const Work& operator[](std::uint32_t task) const { return work_[task]; }
  /// Messages are numbered by their receivers.
  [[nodiscard]] Blocks inlets(std::uint32_t task) const {
    return {work_[task].inlets, work_[task + 1].inlets - work_[task].inlets};
  }
  [[nodiscard]] auto outlets(std::uint32_t task) const { return items(outlets_, &Work::outlets, task); }
  [[nodiscard]] auto waits(std::uint32_t task) const { return items(waits_, &Work::edges, task); }
  [[nodiscard]] auto successors(std::uint32_t task) const {
    return items(successors_, &Work::successors, task);
  }

  Runner runner;
  Pieces split = uncut;
  std::vector<Message> messages;
  std::vector<std::uint32_t> starters;

 private:
  template <class T>
  [[nodiscard]] std::span<const T> items(const std::vector<T>& list, std::uint32_t Work::*begin,
                                         std::uint32_t task) const {
    return {list.data() + work_[task].*begin, list.data() + work_[task + 1].*begin};
  }

  struct Ports;
  Work& add_work(Rank rank);
  void add(Rank rank, const Plan& plan, Ports& ports);

  std::vector<Work> work_;
  std::vector<std::uint32_t> outlets_;
  std::vector<Wait> waits_;
  std::vector<std::uint32_t> successors_;
};

}  // namespace hnbc::simulation
