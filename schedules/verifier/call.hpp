#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "schedules/problem.hpp"

namespace hnbc::detail {
inline namespace verifier {

/// A call as all its ranks make it together. Ranks are numbered as in a Problem.
struct Call {
  std::uint32_t ranks = 1;
  Rank root{};
  bool in_place = false;  ///< on every rank that may say so
  std::uint32_t first_group = 0;
  /// By rank, if the collective has them.
  std::vector<std::shared_ptr<const Neighbourhood>> neighbourhoods{};
  HierarchyPtr hierarchy{};  ///< if the algorithm uses one
  bool commutative = true;

  [[nodiscard]] bool is_inter() const { return first_group != 0; }

  /// The ranks of the group that `rank` is in.
  [[nodiscard]] Blocks group_of(std::uint32_t rank) const {
    return rank < first_group ? Blocks{0, first_group} : Blocks{first_group, ranks - first_group};
  }

  /// The ranks whose data `rank` gets: those of the other group, if there is one.
  [[nodiscard]] Blocks peers_of(std::uint32_t rank) const {
    return group_of(rank < first_group ? first_group : 0);
  }
};

/// Whether the rank only stands by, as the root's own group does on an intercommunicator.
inline bool is_bystander(Collective collective, const Call& call, std::uint32_t rank) {
  return has_root(collective) && Rank{rank} != call.root && !call.peers_of(index(call.root)).contains(rank);
}

/// What one rank, no bystander, compiles for the call.
inline Problem problem_of(const Algorithm& algorithm, const Call& call, Rank self, Fusion fusion) {
  const bool in_place = call.in_place && (self == call.root || !has_root(algorithm.collective));
  return {.algorithm = &algorithm,
          .self = self,
          .ranks = call.ranks,
          .root = call.root,
          .in_place = in_place,
          .fusion = fusion,
          .first_group = call.first_group,
          .neighbourhood = call.neighbourhoods.empty() ? nullptr : call.neighbourhoods[index(self)],
          .hierarchy = hierarchy_for(algorithm, call.hierarchy, call.commutative)};
}

}  // namespace verifier
}  // namespace hnbc::detail
