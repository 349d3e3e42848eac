#include "schedules/builder.hpp"

namespace hnbc::detail {

Region Builder::scratch_like(Region model) {
  model.buffer = scratch_buffer(schedule_.scratch_buffers++);
  return model;
}

void Builder::send(Region data, Rank to) {
  add({.kind = StepKind::send, .reads = {data}, .peers = {next_message(sent_, to)}});
}

void Builder::send(Region data, const Group& group) {
  Step step{.kind = StepKind::send, .reads = {data}};
  // Each member begins with its successor, so that they do not all serve the same one first.
  for (std::uint32_t distance = 1; distance < group.size(); ++distance) {
    step.peers.push_back(next_message(sent_, group[group.ahead(distance)]));
  }
  if (!step.peers.empty()) add(std::move(step));
}

Region Builder::recv(Region into, Rank from) {
  add({.kind = StepKind::recv, .write = into, .peers = {next_message(received_, from)}});
  return into;
}

Region Builder::op(std::vector<Region> operands, Region into) {
  if (operands.size() == 1) return copy(operands.front(), into);
  add({.kind = StepKind::op, .reads = std::move(operands), .write = into});
  return into;
}

Region Builder::copy(Region data, Region into) {
  if (data != into) add({.kind = StepKind::copy, .reads = {data}, .write = into});
  return into;
}

void Builder::add(Step step) {
  step.round = round_;
  step.after = hazards_.add(step.reads, step.write);
  schedule_.steps.push_back(std::move(step));
}

}  // namespace hnbc::detail
