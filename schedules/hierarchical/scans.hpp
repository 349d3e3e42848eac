#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include "schedules/algorithms/chain_scan.hpp"
#include "schedules/algorithms/trees.hpp"
#include "schedules/builder.hpp"
#include "schedules/hierarchical/node_trees.hpp"

namespace hnbc::detail {

// Scans through a hierarchy whose domains are consecutive ranks.

enum class Prefix : bool { exclusive, inclusive };

/// Doubling in which a member keeps the sum before its own beside the one that it passes on. That saves the
/// hop of doubling_exscan(), for an op more in each round. The first member gets none.
inline std::optional<Region> sum_of_earlier_members(Builder& b, const Group& group, Region own) {
  const Region incoming = b.scratch_like(own);
  const Region before = b.scratch_like(own);
  for (std::uint32_t distance = 1; distance < group.size(); distance *= 2) {
    if (group.self() + distance < group.size())
      b.send(distance == 1 || group.self() == 0 ? own : b.op({before, own}, b.scratch_like(own)),
             group[group.ahead(distance)]);
    if (group.self() < distance) continue;
    b.recv(distance == 1 ? before : incoming, group[group.behind(distance)]);
    if (distance != 1) b.op({incoming, before}, before);
  }
  return group.self() != 0 ? std::optional{before} : std::nullopt;
}

/// Passes the sum of this rank's subtree up, and returns that of all ranks before the subtree, if any.
inline std::optional<Region> trade_sum_for_prefix(Builder& b, const Seat& seat, std::uint32_t rail,
                                                  const Tree& tree, Region sum) {
  if (!tree.parent) return sum_of_earlier_members(b, seat.leaders({rail}), sum);
  if (tree.members.end() != seat.all.size()) b.send(sum, *tree.parent);
  if (tree.members.first == 0) return std::nullopt;
  return b.recv(b.scratch_like(sum), *tree.parent);
}

inline std::vector<Region> those_present(std::initializer_list<std::optional<Region>> regions) {
  std::vector<Region> present;
  for (const std::optional<Region>& region : regions) {
    if (region) present.push_back(*region);
  }
  return present;
}

/// Blelloch's two sweeps within each node, and doubling between them. A leader keeps a running sum for each
/// of its children, so with rails every rank has about one vector of scratch.
template <Prefix Kind>
void nodes_doubling_scan(Builder& b, const Seat& seat, std::uint32_t rail, Region input, Region output) {
  const Tree tree = node_tree(seat, {rail});
  const std::vector<TreePart> parts = parts_in_order(tree);
  std::vector<std::optional<Region>> sums{std::nullopt};  // of the first 0, 1, 2, ... parts
  for (const TreePart& part : parts) {
    // No rank needs a sum that the last one is in.
    if (part.members.end() == seat.all.size()) break;
    const Region next = part.child ? b.recv(b.scratch_like(input), *part.child) : input;
    sums.emplace_back(sums.back() ? b.op({*sums.back(), next}, b.scratch_like(input)) : next);
  }

  const std::optional<Region> prefix = trade_sum_for_prefix(b, seat, rail, tree, sums.back().value_or(input));
  std::vector<Region> own;
  for (std::size_t i = parts.size(); i-- > 0;) {
    const std::vector<Region> before = those_present({prefix, sums[i]});
    if (!parts[i].child) {
      own = before;
    } else if (!before.empty()) {
      b.send(before.size() == 1 ? before.front() : b.op(before, b.scratch_like(input)), *parts[i].child);
    }
  }
  if (Kind == Prefix::inclusive) own.push_back(input);
  if (!own.empty()) b.op(own, output);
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
