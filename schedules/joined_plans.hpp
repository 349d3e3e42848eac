#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "schedules/plan.hpp"

namespace hnbc::detail {

/// All ranks' plans, joined at their messages and packed, since there may be millions of tasks.
/// Tasks are numbered rank by rank, each in the order of its plan.
class JoinedPlans {
 public:
  struct Work {
    Rank rank;
    Blocks blocks{};
    std::uint16_t local_sources = 0;
    Side shape{};  ///< whose blocks those are
    bool stores = false;
    bool sends_a_collection = false;
    bool result_lasts = false;  ///< it rests in memory that no later task overwrites
    // Where its items begin in the lists. They end where those of the next begin.
    std::uint32_t inlets, outlets, waits, successors;
  };
  struct Message {
    std::uint32_t sender;
    std::uint32_t receiver;
  };
  /// An Edge, or with no shared blocks a wait for all of the earlier work.
  struct Wait {
    std::uint32_t before;
    Blocks shared;
    std::uint32_t my_first;
    std::uint32_t their_first;
  };

  JoinedPlans(std::uint32_t ranks, const std::function<Plan(Rank)>& plan_of);

  [[nodiscard]] std::uint32_t size() const { return work_.size() - 1; }
  [[nodiscard]] const Work& operator[](std::uint32_t task) const { return work_[task]; }
  /// Messages are numbered by their receivers.
  [[nodiscard]] Blocks inlets(std::uint32_t task) const {
    return {work_[task].inlets, work_[task + 1].inlets - work_[task].inlets};
  }
  [[nodiscard]] auto outlets(std::uint32_t task) const { return items(outlets_, &Work::outlets, task); }
  [[nodiscard]] auto waits(std::uint32_t task) const { return items(waits_, &Work::waits, task); }
  [[nodiscard]] auto successors(std::uint32_t task) const {
    return items(successors_, &Work::successors, task);
  }

  /// Calls `visit(later)` for each task that waits for this one, and for each that it sends a message.
  void for_each_follower(std::uint32_t task, const auto& visit) const {
    for (const std::uint32_t later : successors(task)) visit(later);
    for (const std::uint32_t message : outlets(task)) visit(messages[message].receiver);
  }

  std::vector<Pieces> splits;  ///< by rank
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

}  // namespace hnbc::detail
