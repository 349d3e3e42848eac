#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "schedules/algorithm.hpp"
#include "schedules/hierarchy.hpp"

namespace hnbc::detail {

/// All that selection may look at. Every rank of a call must see the same values, or they choose differently.
struct Situation {
  Collective collective;
  std::uint32_t ranks;  ///< of both groups, on an intercommunicator
  /// The vector of a bcast, reduce, allreduce or scan; else one block, or the mean of them. 0 where not all
  /// ranks know it: in gatherv, scatterv, alltoallv and w, in a neighbourhood, and for blocks on an
  /// intercommunicator.
  std::size_t bytes;
  bool commutative;
  bool one_node;
  bool crowded;  ///< ranks outnumber cores
  bool inter = false;
  bool long_elements = false;  ///< too long to be folded as they arrive, so that every operand takes scratch
  HierarchyPtr hierarchy{};    ///< of the communicator; without it, only flat algorithms apply
  Association association = Association::any;
  OpCost op_cost = OpCost::slight;
};

/// Whether `algorithm` gives the right result in `situation`, however slowly.
inline bool applies(const Algorithm& algorithm, const Situation& situation) {
  return algorithm.collective == situation.collective &&
         algorithm.scope != (situation.inter ? Scope::intra : Scope::inter) &&
         (situation.commutative || algorithm.needs != Needs::commutative_op) &&
         (situation.association == Association::any || algorithm.association == Association::fixed) &&
         (situation.hierarchy || algorithm.domains == Domains::none);
}

/// When a built-in rule holds. A condition that is left out always does.
struct Conditions {
  static constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

  std::optional<bool> one_node{};
  std::optional<bool> crowded{};
  std::optional<bool> long_elements{};
  std::optional<OpCost> op_cost{};
  std::size_t min_bytes = 0;
  std::size_t max_ranks = unlimited;
  std::size_t max_bytes = unlimited;
  std::size_t max_share = unlimited;  ///< of the bytes divided by the ranks
  std::size_t max_total = unlimited;  ///< of the bytes times the ranks
  // On the hierarchy, as the algorithm sees it. A rule for a flat one needs `min_nodes` to use them.
  std::size_t min_nodes = 0;
  std::size_t max_nodes = unlimited;
  std::size_t min_node_ranks = 0;  ///< of the largest node
  std::size_t max_node_ranks = unlimited;
  std::size_t max_node_total = unlimited;  ///< of the bytes times those ranks
};

enum class Ground : std::uint8_t { forced, tuned, built_in };

/// An algorithm, and why it is the one.
struct Choice {
  const Algorithm* algorithm;
  Ground ground;
  const Conditions* rule = nullptr;  ///< if a built-in one decided

  friend bool operator==(const Choice&, const Choice&) = default;
};

/// The algorithm named `forced`, or else `tuned`, if there is one that applies. Otherwise the one expected to
/// be fastest.
Choice choose(const Situation& situation, std::string_view forced, std::string_view tuned);

inline const Algorithm& select(const Situation& situation, std::string_view forced,
                               std::string_view tuned = {}) {
  return *choose(situation, forced, tuned).algorithm;
}

}  // namespace hnbc::detail
