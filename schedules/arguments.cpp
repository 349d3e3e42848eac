#include "schedules/arguments.hpp"

#include <algorithm>

namespace hnbc::detail {
namespace {

constexpr Region inputs(std::size_t count) { return blocks_of(Side::input, count); }
constexpr Region outputs(std::size_t count) { return blocks_of(Side::output, count); }

Arguments groups_of(const Problem& problem) {
  const Group all{problem.ranks, problem.self};
  if (problem.first_group == 0) return {all, all};
  const Group first = all.slice({0, problem.first_group});
  const Group second = all.slice({problem.first_group, problem.ranks - problem.first_group});
  return first.has_self() ? Arguments{first, second} : Arguments{second, first};
}

/// A vector has a share for each rank that looks after one, which the root of a bcast does not.
Pieces shares_of(Collective collective, const Arguments& call) {
  if (collective == Collective::allreduce) return {call.peers.size(), call.group.size()};
  const Group& served = call.served();
  if (collective == Collective::reduce) return {served.size(), served.size()};
  return {1, std::max(served.size() - (served.position_of(call.root) ? 1 : 0), 1U)};
}

Pieces rails_of(const Algorithm& algorithm, const Hierarchy& hierarchy) {
  const std::uint32_t blocks = hierarchy.rails() * (algorithm.split == Split::rails ? 1 : hierarchy.nodes());
  return {algorithm.collective == Collective::bcast ? 1 : blocks, blocks};
}

void place_regions(Collective collective, bool in_place, Arguments& call) {
  using enum Collective;
  const std::uint32_t self = call.group.self();
  switch (collective) {
    case bcast:
      call.input = call.output = outputs(call.split[index(Side::output)]);
      return;
    case barrier:
    case reduce:
    case allreduce:
    case scan:
    case exscan:
      call.output = outputs(call.split[index(Side::output)]);
      call.input = in_place ? call.output : inputs(call.split[index(Side::input)]);
      return;
    case reduce_scatter:
    case reduce_scatter_block:
      // In place the output begins where the input does, so it is block 0 if it is as long as that.
      call.output_overlaps_input = in_place && collective == reduce_scatter && self != 0;
      call.input = inputs(call.group.size());
      call.output = in_place && !call.output_overlaps_input ? call.input.block(0) : outputs(1);
      return;
    case gather:
    case gatherv:
    case allgather:
    case allgatherv:
      call.output = outputs(call.peers.size());
      call.input = in_place ? call.output.block(self) : inputs(1);
      return;
    case scatter:
    case scatterv:
      call.input = inputs(call.peers.size());
      call.output = in_place ? call.input.block(self) : outputs(1);
      return;
    case alltoall:
    case alltoallv:
    case alltoallw:
      call.output = outputs(call.peers.size());
      call.input = in_place ? call.output : inputs(call.peers.size());
      return;
    case neighbor_allgather:
    case neighbor_allgatherv:
      call.input = inputs(1);
      call.output = outputs(call.neighbourhood->sources.size());
      return;
    case neighbor_alltoall:
    case neighbor_alltoallv:
    case neighbor_alltoallw:
      call.input = inputs(call.neighbourhood->destinations.size());
      call.output = outputs(call.neighbourhood->sources.size());
      return;
  }
}

}  // namespace

Arguments arguments_of(const Problem& problem) {
  const Algorithm& algorithm = *problem.algorithm;
  Arguments call = groups_of(problem);
  call.root = problem.root;
  call.neighbourhood = problem.neighbourhood.get();
  call.hierarchy = problem.hierarchy.get();
  if (algorithm.split == Split::shares) {
    call.split = shares_of(algorithm.collective, call);
  } else if (algorithm.split != Split::whole) {
    call.split = rails_of(algorithm, *call.hierarchy);
  }
  place_regions(algorithm.collective, problem.in_place, call);
  return call;
}

}  // namespace hnbc::detail
