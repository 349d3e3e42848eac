#pragma once

#include <cstddef>
#include <list>
#include <unordered_map>

#include "schedules/problem.hpp"

namespace hnbc::detail {

/// The most recently used plans. One that drops out lives on for as long as a request holds it.
/// Not thread-safe: its engine's lock guards it.
class PlanCache {
 public:
  explicit PlanCache(std::size_t capacity = 256) : capacity_{capacity} {}
  PlanCache(const PlanCache&) = delete;
  PlanCache& operator=(const PlanCache&) = delete;

  /// A hit allocates nothing. A miss that throws leaves the cache as it was.
  PlanPtr get(const Problem& problem);

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    Problem problem;
    PlanPtr plan;
  };
  struct Hash {
    std::size_t operator()(const Problem& problem) const noexcept;
  };

  PlanPtr add(const Problem& problem);

  std::size_t capacity_;
  std::list<Entry> entries_;  ///< the most recently used first
  std::unordered_map<Problem, std::list<Entry>::iterator, Hash> places_;
};

}  // namespace hnbc::detail
