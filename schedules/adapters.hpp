#pragma once

#include "schedules/arguments.hpp"
#include "schedules/builder.hpp"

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
template <Rootless Build>
void overlap_safe(Builder& b, const Arguments& call) {
  if (!call.output_overlaps_input) return rootless<Build>(b, call);
  const Region aside = b.scratch_like(call.output);
  Build(b, call.group, call.input, aside);
  b.await_all();
  b.copy(aside, call.output);
}

}  // namespace hnbc::detail
