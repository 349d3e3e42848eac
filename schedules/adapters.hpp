#pragma once

#include <algorithm>
#include <cstdint>

#include "schedules/arguments.hpp"
#include "schedules/builder.hpp"
#include "schedules/hierarchical/node_trees.hpp"

// An algorithm takes just the groups and regions that it needs, so that others can build on it. These fit
// each kind of signature to a row of the table.

namespace hnbc::detail {

template <Rootless Build>
void rootless(Builder& b, const Arguments& call) {
  Build(b, call.peers, call.input, call.output);
}

template <Rooted Build>
void rooted(Builder& b, const Arguments& call) {
  Build(b, call.served(), call.root, call.input, call.output);
}

template <void (*Build)(Builder&, const Group&, Rank root, Region vector)>
void broadcast(Builder& b, const Arguments& call) {
  Build(b, call.served(), call.root, call.output);
}

template <void (*Build)(Builder&, const Group& group, const Group& peers, Region input, Region output)>
void two_groups(Builder& b, const Arguments& call) {
  Build(b, call.group, call.peers, call.input, call.output);
}

template <void (*Build)(Builder&, const Neighbourhood&, Rank self, Region input, Region output)>
void neighbourly(Builder& b, const Arguments& call) {
  Build(b, *call.neighbourhood, call.group.own_rank(), call.input, call.output);
}

/// Where the output overlaps input blocks in unknown ways, the result waits aside until all have been read.
template <void (*Build)(Builder&, const Arguments&)>
void overlap_safe(Builder& b, const Arguments& call) {
  if (!call.output_overlaps_input) return Build(b, call);
  Arguments aside = call;
  aside.output = b.scratch_like(call.output);
  Build(b, aside);
  b.await_all();
  b.copy(aside.output, call.output);
}

inline Seat seat_of(const Arguments& call) { return {*call.hierarchy, call.group.own_rank()}; }

template <void (*Build)(Builder&, const Seat&, Region input, Region output)>
void seated(Builder& b, const Arguments& call) {
  Build(b, seat_of(call), call.input, call.output);
}

template <void (*Build)(Builder&, const Seat&, Rank root, Region input, Region output)>
void seated_rooted(Builder& b, const Arguments& call) {
  Build(b, seat_of(call), call.root, call.input, call.output);
}

/// Calls `build(seat, rail, input, output)` for each rail of the vector. One that is whole is a single rail.
void for_each_rail(const Arguments& call, auto build) {
  const Seat seat = seat_of(call);
  const std::uint32_t rails = std::min(call.output.count, seat.all.rails());
  const std::uint32_t width = call.output.count / rails;
  for (std::uint32_t rail = 0; rail < rails; ++rail)
    build(seat, rail, call.input.slice({rail * width, width}), call.output.slice({rail * width, width}));
}

template <void (*Build)(Builder&, const Seat&, std::uint32_t rail, Region input, Region output)>
void by_rail(Builder& b, const Arguments& call) {
  for_each_rail(call, [&](const Seat& seat, std::uint32_t rail, Region input, Region output) {
    Build(b, seat, rail, input, output);
  });
}

/// A single rail is led by the root.
template <void (*Build)(Builder&, const Seat&, const Lead&, Rank root, Region input, Region output)>
void by_rail_rooted(Builder& b, const Arguments& call) {
  for_each_rail(call, [&](const Seat& seat, std::uint32_t rail, Region input, Region output) {
    Build(b, seat, output == call.output ? Lead{rail, call.root} : Lead{rail}, call.root, input, output);
  });
}

}  // namespace hnbc::detail
