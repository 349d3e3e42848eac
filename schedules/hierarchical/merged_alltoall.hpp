#pragma once

#include <cstdint>
#include <vector>

#include "schedules/algorithms/direct_moves.hpp"
#include "schedules/builder.hpp"
#include "schedules/hierarchical/line_up.hpp"
#include "schedules/hierarchical/node_trees.hpp"

namespace hnbc::detail {

// An alltoall of short blocks with one message from each node to each other. A node's ranks take turns at
// being its porter for another node: the one who sends and receives that message.

/// The message to `node` has a row of blocks from each rank here. `row` is this rank's.
inline void export_rows(Builder& b, const Seat& seat, const Group& mates, std::uint32_t node, Region row) {
  const Rank porter = seat.leader_of(seat.node, {node});
  if (porter != seat.self) return b.send(row, porter);
  const Region rows = b.scratch_row(row, mates.size() * row.count);
  const auto row_of = [&](std::uint32_t mate) { return rows.slice({mate * row.count, row.count}); };
  for (const std::uint32_t mate : mates.others()) b.recv(row_of(mate), mates[mate]);
  b.copy(row, row_of(mates.self()));
  b.send(rows, seat.leader_of(node, {seat.node}));
}

/// The message from `node` has a column for each rank here. This rank's belongs in `column`.
inline void import_columns(Builder& b, const Seat& seat, const Group& mates, std::uint32_t node,
                           Region column) {
  const Rank porter = seat.leader_of(seat.node, {node});
  if (porter != seat.self) {
    b.recv(column, porter);
    return;
  }
  const Region rows =
      b.recv(b.scratch_row(column, column.count * mates.size()), seat.leader_of(node, {seat.node}));
  const auto pick = [&](std::uint32_t mate, Region into) {
    for (std::uint32_t row = 0; row < into.count; ++row)
      b.copy(rows.block(row * mates.size() + mate), into.block(row));
    return into;
  };
  for (const std::uint32_t mate : mates.others()) b.send(pick(mate, b.scratch_like(column)), mates[mate]);
  pick(mates.self(), column);
}

inline void nodes_alltoall(Builder& b, const Seat& seat, Region input, Region output) {
  const Group mates = seat.mates();
  const Region outgoing = line_up(b, seat.all, input);
  const Region incoming = room_to_line_up(b, seat.all, output);
  const auto part = [&](Region blocks, std::uint32_t node) {
    return blocks.slice(seat.all.positions({0, node}));
  };

  const std::vector<std::uint32_t> other_nodes = seat.node_numbers().others();
  for (const std::uint32_t node : other_nodes) export_rows(b, seat, mates, node, part(outgoing, node));
  direct_alltoall(b, mates, part(outgoing, seat.node), part(incoming, seat.node));
  for (const std::uint32_t node : other_nodes) import_columns(b, seat, mates, node, part(incoming, node));
  put_in_rank_order(b, seat.all, incoming, output);
}

}  // namespace hnbc::detail
