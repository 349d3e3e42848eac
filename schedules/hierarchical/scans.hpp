#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedules/algorithms/chain_scan.hpp"
#include "schedules/algorithms/doubling_scan.hpp"
#include "schedules/algorithms/trees.hpp"
#include "schedules/builder.hpp"
#include "schedules/hierarchical/node_trees.hpp"

namespace hnbc::detail {

// Scans through a hierarchy whose domains are consecutive ranks.

enum class Prefix : bool { exclusive, inclusive };

/// Passes the sum of this rank's subtree up, and returns that of all ranks before the subtree, if any.
/// `sums` are those of its parts. No rank needs a sum that the last rank is in.
inline std::optional<Region> trade_sum_for_prefix(Builder& b, const Seat& seat, std::uint32_t rail,
                                                  const Tree& tree, const std::vector<Region>& sums,
                                                  Region input) {
  const bool is_needed = tree.members.end() != seat.all.size();
  const Region sum = is_needed && sums.size() > 1 ? b.op(sums, b.scratch_like(input)) : input;
  const Region prefix = b.scratch_like(input);
  if (!tree.parent) {
    doubling_exscan(b, seat.leaders({rail}), sum, prefix);
  } else {
    if (is_needed) b.send(sum, *tree.parent);
    if (tree.members.first != 0) b.recv(prefix, *tree.parent);
  }
  return tree.members.first != 0 ? std::optional{prefix} : std::nullopt;
}

/// Blelloch's two sweeps within each node, and doubling between them. A leader keeps its children's sums, so
/// with rails every rank has about one vector of scratch.
template <Prefix Kind>
void nodes_doubling_scan(Builder& b, const Seat& seat, std::uint32_t rail, Region input, Region output) {
  const Tree tree = node_tree(seat, {rail});
  const std::vector<TreePart> parts = parts_in_order(tree);
  std::vector<Region> sums;
  for (const TreePart& part : parts) {
    if (part.members.end() != seat.all.size())
      sums.push_back(part.child ? b.recv(b.scratch_like(input), *part.child) : input);
  }

  std::optional<Region> prefix = trade_sum_for_prefix(b, seat, rail, tree, sums, input);
  std::optional<Region> own_prefix;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::optional<Rank>& child = parts[i].child;
    if (!child) own_prefix = prefix;
    if (child && prefix) b.send(*prefix, *child);
    if (i + 1 == parts.size()) break;
    prefix = prefix ? b.op({*prefix, sums[i]}, child ? sums[i] : b.scratch_like(input)) : sums[i];
  }

  std::vector<Region> operands;
  if (own_prefix) operands.push_back(*own_prefix);
  if (Kind == Prefix::inclusive) operands.push_back(input);
  if (!operands.empty()) b.op(operands, output);
}

/// A chain that passes through just the first and the last rank of each node. All but the first have a chain
/// of their own meanwhile, and put what the first tells them in front. For long vectors: it keeps no scratch.
template <Prefix Kind>
void nodes_chain_scan(Builder& b, const Seat& seat, std::uint32_t /*rail*/, Region input, Region output) {
  constexpr bool inclusive = Kind == Prefix::inclusive;
  const Group all{seat.all.size(), seat.self};
  const Blocks node = seat.all.positions({0, seat.node});
  const Group rest = all.slice({node.first + 1, node.count - 1});
  const bool is_last = all.self() + 1 == node.end();
  const bool passes_on = is_last ? node.end() != all.size() : !rest.has_self();
  if (!inclusive && passes_on && all.self() != 0 && input == output)
    input = b.copy(input, b.scratch_like(input));

  std::vector<Region> operands;
  if (all.self() != 0) {
    const std::uint32_t source = rest.has_self() ? node.first : node.first - 1;
    operands.push_back(b.recv(b.scratch_like(input), all[source]));
  }
  if (rest.size() > 1 && rest.has_self()) {
    (inclusive ? chain_scan : chain_exscan)(b, rest, input, output);
    if (inclusive || rest.self() != 0) operands.push_back(output);
  } else if (inclusive) {
    operands.push_back(input);
  }
  if (!operands.empty()) b.op(operands, output);

  if (!passes_on) return;
  const Region sum = inclusive          ? output
                     : operands.empty() ? input
                                        : b.op({output, input}, b.scratch_like(input));
  b.send(sum, is_last ? all.slice({node.end(), 1}) : rest);
}

}  // namespace hnbc::detail
