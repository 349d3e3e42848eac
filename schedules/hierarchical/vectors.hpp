#pragma once

#include <cstdint>
#include <vector>

#include "schedules/algorithms/trees.hpp"
#include "schedules/builder.hpp"
#include "schedules/hierarchical/node_trees.hpp"

namespace hnbc::detail {

// Bcast, reduce and allreduce through a hierarchy. Each function serves one rail: the whole of a short
// vector, or one part of a long one, whose parts have different leaders and so share the work on every node.
// A rank folds what all its levels send it in one op and passes that on, so the levels stream and keep no
// scratch.

/// The vector enters each node, socket and cache once. Where the root does not lead the rail, the neighbour
/// who does reads it from shared memory and sends it on.
template <Forest Between>
void nodes_bcast(Builder& b, const Seat& seat, const Lead& lead, Rank root, Region /*input*/, Region vector) {
  Tree tree = node_tree(seat, {lead.rail, root});
  if (seat.leader_of(seat.node, lead) == seat.self)
    graft(seat.all, Between(seat.leaders(lead), seat.all.node_of(root), lead.rail), tree);
  bcast_down(b, tree, vector);
}

/// Where the root does not lead the rail, the neighbour who does hands it the result.
template <Forest Between>
void nodes_reduce(Builder& b, const Seat& seat, const Lead& lead, Rank root, Region input, Region output) {
  const std::uint32_t top_node = seat.all.node_of(root);
  Tree tree = node_tree(seat, lead);
  if (!tree.parent) graft(seat.all, Between(seat.leaders(lead), top_node, lead.rail), tree);
  const Completes completes = completes_at_top(tree);
  if (!tree.parent && seat.self != root) tree.parent = root;
  reduce_up(b, tree, input, output, completes);
  if (seat.self == root && tree.parent) b.recv(output, seat.leader_of(top_node, lead));
}

/// A rail that has a block for each node goes through a node in two halves at once: the one that a circulant
/// exchange sends first and receives last, and the other. That keeps the network busy from start to end.
inline std::vector<Blocks> halves_of(const Seat& seat, Region rail) {
  if (rail.count == 1) return {{0, 1}};
  const Group nodes = seat.node_numbers();
  const std::uint32_t near = nodes.size() - nodes.size() / 2;
  std::vector<Blocks> halves = nodes.arc(nodes.ahead(near), nodes.size() / 2);
  for (const Blocks piece : nodes.arc(nodes.self(), near)) halves.push_back(piece);
  return halves;
}

/// Up to each node's leader, any flat allreduce among those, and down again.
template <Rootless Between>
void nodes_allreduce(Builder& b, const Seat& seat, std::uint32_t rail, Region input, Region output) {
  const Tree tree = node_tree(seat, {rail});
  if (!tree.parent && tree.branches.empty()) return Between(b, seat.leaders({rail}), input, output);
  const std::vector<Blocks> halves = halves_of(seat, input);
  const Completes completes = seat.all.nodes() == 1 ? completes_at_top(tree) : Completes::nothing;
  for (const Blocks half : halves) reduce_up(b, tree, input.slice(half), output.slice(half), completes);
  if (!tree.parent) Between(b, seat.leaders({rail}), output, output);
  for (const Blocks half : halves) bcast_down(b, tree, output.slice(half));
}

}  // namespace hnbc::detail
