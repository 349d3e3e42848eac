#include "schedules/custom/built_in.hpp"

#include <boost/container_hash/hash.hpp>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "schedules/block_lengths.hpp"
#include "schedules/problem.hpp"

namespace hnbc::detail {
namespace {

HierarchyPtr hierarchy_among(const Hierarchy& all, const Group& members) {
  std::vector<Homes> levels(all.last_level(), Homes(members.size()));
  for (std::uint32_t level = 0; level < levels.size(); ++level) {
    for (std::uint32_t member = 0; member < members.size(); ++member)
      levels[level][member] = all.domain_of(members[member], level).number;
  }
  return std::make_shared<const Hierarchy>(levels);
}

/// The side that has a block for each member, or else the input.
const BuiltInCall::Cut& longer_side_of(const BuiltInCall& call) {
  const auto& [input, output] = call.sides;
  return output.blocks > input.blocks ? output : input;
}

Situation situation_of(const BuiltInCall& call, const Premises& premises) {
  const BuiltInCall::Cut& longer = longer_side_of(call);
  Situation situation = premises.situation;
  situation.collective = call.collective;
  situation.ranks = call.members.size();
  situation.bytes = longer.items.count * premises.item_bytes / longer.blocks.value_or(1);
  if (!is_reduction(call.collective)) {
    situation.commutative = true;
    situation.long_elements = false;
    situation.association = Association::any;
    situation.op_cost = OpCost::slight;
  }
  if (call.via.group) situation.hierarchy = hierarchy_among(*situation.hierarchy, call.members);
  situation.one_node = situation.hierarchy->nodes() == 1;
  return situation;
}

const Algorithm& algorithm_called(std::string_view name, const Situation& situation) {
  Algorithms suitable = algorithms_of(situation.collective);
  std::erase_if(suitable, [&](const Algorithm* algorithm) { return !applies(*algorithm, situation); });
  if (const Algorithm* algorithm = find_named(suitable, name)) return *algorithm;
  throw Error{hnbc::Fault::argument, "there is no " + std::string{name_of(situation.collective)} +
                                         " algorithm \"" + std::string{name} + "\"" +
                                         (is_reduction(situation.collective) ? " for this op" : "") +
                                         "; there are " + names_of(suitable)};
}

/// A hash of what the members must agree on.
std::size_t identity_of(const BuiltInCall& call, const Algorithm& algorithm) {
  std::size_t identity = number_of(algorithm);
  boost::hash_combine(identity, longer_side_of(call).items.count);
  boost::hash_combine(identity, index(call.root));
  for (std::uint32_t member = 0; member < call.members.size(); ++member)
    boost::hash_combine(identity, index(call.members[member]));
  return identity;
}

}  // namespace

void write_out(const BuiltInCall& call, Recorder& recorder) {
  const Situation situation = situation_of(call, recorder.premises);
  const Algorithm& algorithm = call.via.algorithm.empty() ? recorder.premises.select(situation)
                                                          : algorithm_called(call.via.algorithm, situation);
  Schedule schedule =
      schedule_of({.algorithm = &algorithm,
                   .self = Rank{call.members.self()},
                   .ranks = call.members.size(),
                   .root = call.root,
                   .in_place = call.in_place,
                   .fusion = situation.long_elements ? Fusion::off : Fusion::on,
                   .hierarchy = hierarchy_for(algorithm, situation.hierarchy, situation.commutative)});
  for (Step& step : schedule.steps) {
    for (Endpoint& end : step.peers) end.peer = call.members[index(end.peer)];
  }

  std::vector<BufferId> buffers{call.sides[0].items.buffer, call.sides[1].items.buffer};
  for (std::uint32_t i = 0; i < schedule.scratch_buffers; ++i) buffers.push_back(recorder.new_buffer());
  const auto place = [&, split = schedule.split](const Region& region) {
    const BuiltInCall::Cut& side = call.sides[index(region.shape)];
    const BlockLengths lengths{side.blocks.value_or(split[index(region.shape)]), side.items.count, 1};
    return Stretch{buffers[index(region.buffer)], side.items.first + lengths.between(0, region.first),
                   lengths.between(region.first, region.end())};
  };
  recorder.splice(std::move(schedule), place, call.members.size(), identity_of(call, algorithm));
}

}  // namespace hnbc::detail
