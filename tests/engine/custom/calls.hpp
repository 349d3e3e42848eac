// The built-in collectives of a Builder, by their Computes.

#pragma once

#include <array>
#include <string>
#include <vector>

#include "hnbc/verify.hpp"

namespace hnbc::test {

inline constexpr std::array all_collectives{Computes::bcast,     Computes::reduce, Computes::allreduce,
                                            Computes::scan,      Computes::exscan, Computes::reduce_scatter,
                                            Computes::allgather, Computes::gather, Computes::scatter,
                                            Computes::alltoall};

[[nodiscard]] inline bool takes_a_part(Computes kind) {
  return kind == Computes::allgather || kind == Computes::gather;
}
[[nodiscard]] inline bool gives_a_part(Computes kind) {
  return kind == Computes::reduce_scatter || kind == Computes::scatter;
}
[[nodiscard]] inline bool needs_equal_parts(Computes kind) { return kind >= Computes::gather; }

/// Both regions are whole vectors. Where the collective has a part, that is the member's part of the region.
void call_on_vectors(Builder& b, Computes kind, Region from, Region into, int root, const Via& via);

enum class Parts : bool { unequal, equal };
enum class Order : bool { by_rank, any };

/// As the builder lists them when it is given an unknown one.
[[nodiscard]] std::vector<std::string> algorithms_of(Computes kind, Parts parts, Order order);

}  // namespace hnbc::test
