#include "schedules/selection.hpp"

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "schedules/algorithm_table.hpp"
#include "schedules/problem.hpp"

namespace hnbc::detail {
namespace {

using enum Collective;

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;

/// Collectives that are chosen for alike.
class Family {
 public:
  constexpr Family(Collective only) : members_{1U << index(only)} {}
  constexpr Family(std::initializer_list<Collective> members) {
    for (const Collective member : members) members_ |= 1U << index(member);
  }

  [[nodiscard]] constexpr bool has(Collective collective) const {
    return (members_ >> index(collective) & 1) != 0;
  }

 private:
  std::uint32_t members_ = 0;
};

constexpr Family reduce_scatters{reduce_scatter, reduce_scatter_block};
constexpr Family scans{scan, exscan};
constexpr Family gather_scatter{gather, scatter};
constexpr Family allgathers{allgather, allgatherv};
constexpr Family alltoalls{alltoall, alltoallv, alltoallw};
constexpr Family neighbors{neighbor_allgather, neighbor_allgatherv, neighbor_alltoall, neighbor_alltoallv,
                           neighbor_alltoallw};

struct Rule {
  Family family;
  std::string_view use;
  Conditions when{};
};

/// Two ranks gain more by folding half of the vector each than a second hop costs them.
constexpr Conditions halving_pays(OpCost cost) {
  return {.one_node = true,
          .crowded = false,
          .op_cost = cost,
          .min_bytes = (cost == OpCost::scalar ? 4 : 60) * kib,
          .max_ranks = 2};
}

/// The first rule wins whose conditions hold and whose algorithm applies to the op and the communicator.
///
/// Within a node a message is cheap and a hop is not, least of all where ranks wait for a core. A streamed
/// tree or chain pays off once the vector has more fragments than the tree has levels, and a fragment is
/// 64 KiB within a node and up to 1 MiB between nodes. An algorithm that keeps scratch gets a limit on
/// bytes.
constexpr Rule rules[] = {
    // Unfused, every message takes scratch, so these go by how little a rank receives.
    {{reduce, allreduce}, "direct_shares", {.long_elements = true, .min_bytes = 16 * kib}},
    {scans, "chain", {.long_elements = true, .min_bytes = 16 * kib}},
    {reduce_scatters, "direct", {.long_elements = true}},

    // As timed between a few hosts, where a message costs its sender more than a hop within a node does.
    {scans, "chain", {.one_node = false, .crowded = true, .max_ranks = 4}},
    {gather, "direct", {.one_node = false, .crowded = true, .max_ranks = 4}},

    // Where many ranks take turns on a few cores, the fewest messages win.
    {allreduce,
     "nodes_doubling",
     {.one_node = true, .crowded = true, .max_bytes = 64 * kib, .min_node_ranks = 6}},
    {barrier, "nodes_dissemination", {.one_node = true, .crowded = true, .min_node_ranks = 8}},
    {allgathers,
     "nodes_circulant",
     {.one_node = true, .crowded = true, .max_bytes = 1 * kib, .min_node_ranks = 8}},

    // The levels of a single node pay only for long data.
    {bcast, "rails_turned", {.one_node = true, .min_bytes = 256 * kib}},
    {reduce, "rails_binary", {.one_node = true, .min_bytes = 8 * kib}},
    {allreduce, "rails_doubling", {.one_node = true, .min_bytes = 8 * kib}},
    {reduce_scatters, "rails_direct", {.one_node = true, .min_bytes = 1 * kib}},
    {scans,
     "rails_doubling",
     {.one_node = true, .min_bytes = 32 * kib, .max_bytes = 2 * mib, .max_share = 16 * kib}},
    {allgathers, "rails_direct", {.one_node = true, .min_bytes = 1 * kib}},

    // Between nodes, rails take more messages than one leader does, and gain least where they have few cores
    // to spread over.
    {barrier, "nodes_dissemination"},

    {bcast, "nodes_knomial", {.max_bytes = 12 * kib}},
    {bcast, "nodes_knomial", {.max_bytes = 64 * kib, .max_nodes = 2}},
    {bcast, "nodes_knomial", {.crowded = true, .max_nodes = 2}},
    {bcast, "rails_turned"},

    {reduce, "nodes_knomial", {.max_bytes = 3 * kib}},
    {reduce, "nodes_knomial", {.max_bytes = 16 * kib, .max_node_ranks = 3}},
    {reduce, "nodes_knomial", {.crowded = true, .max_bytes = 64 * kib}},
    {reduce, "nodes_knomial", {.crowded = true, .max_nodes = 2}},
    {reduce, "rails_turned"},
    {reduce, "rails_binary"},

    {allreduce, "nodes_doubling", {.max_bytes = 1 * kib}},
    {allreduce, "nodes_doubling", {.max_bytes = 8 * kib, .max_node_ranks = 3}},
    {allreduce, "nodes_doubling", {.crowded = true, .max_bytes = 64 * kib}},
    {allreduce, "nodes_doubling", {.crowded = true, .max_nodes = 2}},
    {allreduce, "rails_doubling", {.max_bytes = 64 * kib}},
    {allreduce, "rails_doubling", {.max_bytes = 256 * kib, .max_nodes = 8}},
    {allreduce, "rails_doubling", {.max_nodes = 2}},
    {allreduce, "rails_circulant"},
    {allreduce, "rails_direct"},

    {reduce_scatters, "nodes_direct", {.max_bytes = 256, .min_nodes = 2, .max_nodes = 256}},
    {reduce_scatters, "nodes_direct", {.max_bytes = 1 * kib, .min_nodes = 8, .max_nodes = 256}},
    {reduce_scatters, "nodes_direct", {.crowded = true, .max_bytes = 16 * kib, .max_total = 1 * mib}},
    {reduce_scatters, "rails_direct", {.min_bytes = 257}},

    {scans, "nodes_chain", {.max_ranks = 4}},
    {scans, "nodes_doubling", {.max_bytes = 1 * kib}},
    {scans, "nodes_doubling", {.max_bytes = 3 * kib, .min_node_ranks = 17}},
    {scans, "nodes_doubling", {.max_bytes = 8 * kib, .max_node_ranks = 3}},
    {scans, "rails_doubling", {.max_bytes = 2 * mib, .max_share = 16 * kib, .min_node_ranks = 3}},
    {scans, "nodes_chain", {.max_share = 48 * kib, .min_nodes = 2, .min_node_ranks = 3}},
    {scans, "chain", {.min_bytes = 128 * kib, .min_nodes = 2, .min_node_ranks = 3}},

    {scatter, "nodes_knomial", {.max_total = 4 * mib, .max_node_total = 2 * kib}},
    {scatter, "nodes_direct", {.max_bytes = 4 * kib, .min_nodes = 2, .max_node_total = 2 * mib}},
    {scatter, "nodes_direct", {.crowded = true, .max_bytes = 16 * kib, .max_node_total = 2 * mib}},
    {gather_scatter, "nodes_knomial", {.max_bytes = 4 * kib, .max_total = 4 * mib, .min_nodes = 2}},
    {gather_scatter, "nodes_direct", {.max_bytes = 128 * kib, .min_nodes = 8, .max_node_total = 4 * mib}},

    {allgathers, "nodes_circulant", {.max_bytes = 256}},
    {allgathers, "nodes_circulant", {.crowded = true, .max_bytes = 32 * kib, .max_total = 1 * mib}},
    {allgathers, "rails_direct"},

    // A porter picks the square of a node's ranks in blocks, so there must be nodes enough to keep many busy.
    {alltoall, "nodes_direct", {.max_bytes = 512, .max_total = 1 * mib, .min_nodes = 2, .max_node_ranks = 8}},
    {alltoall, "nodes_direct", {.max_bytes = 256, .min_nodes = 8, .max_nodes = 256, .max_node_ranks = 16}},
    {alltoall,
     "nodes_direct",
     {.max_bytes = 256, .max_total = 1 * mib, .min_nodes = 32, .max_node_ranks = 32}},
    {alltoall, "nodes_direct", {.max_total = 1 * mib, .min_nodes = 128, .max_node_ranks = 128}},
    {alltoall,
     "nodes_direct",
     {.crowded = true, .max_bytes = 16 * kib, .max_total = 256 * kib, .max_node_ranks = 8}},
    {alltoall, "direct", {.min_bytes = 513, .max_bytes = 8 * kib, .min_nodes = 2, .min_node_ranks = 2}},

    {barrier, "direct", {.max_ranks = 4}},
    {barrier, "direct", {.one_node = true, .max_ranks = 16}},
    {barrier, "direct", {.one_node = true, .crowded = true, .max_ranks = 64}},
    {barrier, "dissemination"},
    {barrier, "leaders_knomial"},

    {bcast, "direct", {.max_ranks = 2}},
    {bcast, "direct", {.one_node = true, .max_ranks = 32}},
    {bcast, "knomial", {.one_node = true, .crowded = false, .max_bytes = 2 * kib}},
    {bcast, "direct", {.one_node = true}},
    {bcast, "knomial", {.max_bytes = 32 * kib}},
    {bcast, "knomial", {.max_bytes = 1 * mib, .max_share = 4 * kib}},
    {bcast, "binary", {.max_share = 4 * kib}},
    {bcast, "scatter_allgather", {.max_share = 2 * mib}},
    {bcast, "chain"},

    {reduce, "direct", {.max_ranks = 2}},
    {reduce, "chain", {.one_node = true, .crowded = true, .min_bytes = 2 * mib, .max_ranks = 16}},
    {reduce, "direct", {.one_node = true, .max_ranks = 32, .max_total = 64 * kib}},
    {reduce, "direct", {.one_node = true, .crowded = true, .max_ranks = 64}},
    {reduce, "knomial", {.one_node = true, .max_share = 1 * kib}},
    {reduce, "direct_shares", {.one_node = true}},
    {reduce, "knomial", {.max_bytes = 32 * kib}},
    {reduce, "circulant", {.max_bytes = 4 * mib}},
    {reduce, "binary", {.max_share = 2 * mib}},
    {reduce, "chain"},
    {reduce, "binary"},

    {allreduce, "direct_shares", halving_pays(OpCost::converting)},
    {allreduce, "direct_shares", halving_pays(OpCost::scalar)},
    {allreduce, "recursive_doubling", {.max_ranks = 2}},
    {allreduce, "direct", {.max_ranks = 2}},
    {allreduce, "direct", {.one_node = true, .max_ranks = 16, .max_total = 32 * kib}},
    {allreduce, "recursive_doubling", {.one_node = true, .max_bytes = 2 * kib}},
    {allreduce, "leaders_knomial", {.one_node = true, .max_bytes = 2 * kib}},
    {allreduce, "direct_shares", {.one_node = true}},
    {allreduce, "recursive_doubling", {.max_bytes = 16 * kib}},
    {allreduce, "leaders_knomial", {.max_bytes = 16 * kib}},
    {allreduce, "circulant", {.max_bytes = 16 * mib}},
    {allreduce, "circulant", {.max_share = 64 * kib}},
    {allreduce, "ring"},
    {allreduce, "direct_shares"},

    {reduce_scatters, "direct", {.max_ranks = 3}},
    {reduce_scatters, "direct", {.one_node = true, .max_ranks = 32}},
    {reduce_scatters, "circulant", {.one_node = true, .crowded = false, .max_bytes = 256}},
    {reduce_scatters, "direct", {.one_node = true}},
    {reduce_scatters, "circulant", {.max_bytes = 64 * kib}},
    {reduce_scatters, "ring"},
    {reduce_scatters, "knomial", {.max_bytes = 256, .max_total = 1 * mib}},
    {reduce_scatters, "direct"},
    {reduce_scatters, "leaders", {.max_ranks = 16}},
    {reduce_scatters, "leaders_binary"},

    {scans, "chain", {.max_ranks = 2}},
    {scans, "direct", {.one_node = true, .max_ranks = 16, .max_total = 32 * kib}},
    {scans, "direct", {.one_node = true, .crowded = true, .max_ranks = 64, .max_total = 256 * kib}},
    {scans, "doubling", {.one_node = true, .max_share = 16 * kib}},
    {scans, "doubling", {.one_node = false, .max_share = 256 * kib}},
    {scans, "chain"},

    {gather_scatter, "direct", {.max_ranks = 8}},
    {gather_scatter, "direct", {.one_node = true, .max_ranks = 64}},
    {gather_scatter, "knomial", {.one_node = true, .crowded = false, .max_bytes = 256, .max_total = 4 * mib}},
    {gather_scatter, "knomial", {.one_node = false, .max_bytes = 4 * kib, .max_total = 4 * mib}},
    {gather_scatter, "direct"},
    {{gatherv, scatterv}, "direct"},

    {allgathers, "direct", {.max_ranks = 3}},
    {allgathers, "direct", {.one_node = true, .max_ranks = 32}},
    {allgathers, "circulant", {.one_node = true, .crowded = false, .max_bytes = 256}},
    {allgathers, "direct", {.one_node = true}},
    {allgathers, "circulant", {.max_bytes = 64 * kib}},
    {allgathers, "ring"},
    {allgathers, "direct"},

    {alltoalls, "direct", {.max_ranks = 9}},
    {alltoalls, "direct", {.one_node = true}},
    {alltoall, "bruck", {.max_bytes = 512, .max_total = 1 * mib}},
    {alltoalls, "pairwise"},

    {neighbors, "direct"},

    // Only a call that needs the fixed association gets this far.
    {allreduce, "fixed_shares", halving_pays(OpCost::converting)},
    {allreduce, "fixed_shares", halving_pays(OpCost::scalar)},
    {{reduce, allreduce}, "fixed_tree", {.long_elements = false, .max_ranks = 2}},
    {{reduce, allreduce}, "fixed_tree", {.max_bytes = 8 * kib}},
    {{reduce, allreduce, reduce_scatter, reduce_scatter_block}, "fixed_shares"},
    {{reduce_scatter, reduce_scatter_block, scan, exscan}, "fixed_tree"},
};

constexpr bool has_a_row_for_each_collective(const Rule& rule) {
  for (std::size_t i = 0; i < collective_count; ++i) {
    const auto collective = static_cast<Collective>(i);
    const auto is_it = [&](const Algorithm& row) {
      return row.collective == collective && row.name == rule.use;
    };
    if (rule.family.has(collective) && std::none_of(std::begin(table::rows), std::end(table::rows), is_it))
      return false;
  }
  return true;
}
static_assert(std::all_of(std::begin(rules), std::end(rules), has_a_row_for_each_collective));

bool holds(const Conditions& when, const Situation& s) {
  // Comparing `bytes` alone first keeps a product that overflows from passing.
  const bool total_fits = s.bytes <= when.max_total && s.bytes * s.ranks <= when.max_total;
  return when.long_elements.value_or(s.long_elements) == s.long_elements && s.bytes >= when.min_bytes &&
         s.ranks <= when.max_ranks && s.bytes <= when.max_bytes && s.bytes / s.ranks <= when.max_share &&
         total_fits && when.one_node.value_or(s.one_node) == s.one_node &&
         when.crowded.value_or(s.crowded) == s.crowded && when.op_cost.value_or(s.op_cost) == s.op_cost;
}

bool holds_on(const Hierarchy* hierarchy, const Conditions& when, std::size_t bytes) {
  if (hierarchy == nullptr) return when.min_nodes == 0;
  const std::size_t nodes = hierarchy->nodes();
  const std::size_t node_ranks = hierarchy->largest_node();
  return nodes >= when.min_nodes && nodes <= when.max_nodes && node_ranks >= when.min_node_ranks &&
         node_ranks <= when.max_node_ranks &&
         (when.max_node_total == Conditions::unlimited || bytes <= when.max_node_total / node_ranks);
}

/// A rule that uses the hierarchy is for several nodes unless it says otherwise, and then for many ranks that
/// each have a core. It needs a hierarchy that groups something, except that one crowded node is itself a
/// group.
bool suits_the_hierarchy(const Algorithm& algorithm, const Conditions& when, const Situation& s) {
  if (algorithm.domains == Domains::none) return holds_on(s.hierarchy.get(), when, s.bytes);
  const HierarchyPtr seen = hierarchy_for(algorithm, s.hierarchy, s.commutative);
  if (when.one_node == true && when.crowded == true) return holds_on(seen.get(), when, s.bytes);
  if (s.one_node && (!when.one_node.value_or(false) || s.ranks <= 16 || s.crowded)) return false;
  return seen->depth() != 0 && holds_on(seen.get(), when, s.bytes);
}

const Algorithm* find_applicable(std::string_view name, const Situation& situation) {
  for (const Algorithm& algorithm : algorithms()) {
    if (applies(algorithm, situation) && algorithm.name == name) return &algorithm;
  }
  return nullptr;
}

}  // namespace

Choice choose(const Situation& situation, std::string_view forced, std::string_view tuned) {
  for (const auto& [name, ground] : {std::pair{forced, Ground::forced}, {tuned, Ground::tuned}}) {
    if (const Algorithm* algorithm = name.empty() ? nullptr : find_applicable(name, situation))
      return {algorithm, ground};
  }
  for (const Rule& rule : rules) {
    if (!rule.family.has(situation.collective) || !holds(rule.when, situation)) continue;
    const Algorithm* algorithm = find_applicable(rule.use, situation);
    if (algorithm != nullptr && suits_the_hierarchy(*algorithm, rule.when, situation))
      return {algorithm, Ground::built_in, &rule.when};
  }
  throw std::logic_error{"no rule selects an algorithm for this collective"};
}

}  // namespace hnbc::detail
