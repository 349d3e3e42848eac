#include "schedules/builder.hpp"

namespace hnbc::detail {

Region Builder::scratch_like(Region model) {
  model.buffer = scratch_buffer(schedule_.scratch_buffers++);
  return model;
}

Region Builder::scratch_row(Region block, std::uint32_t count) {
  return scratch_like(blocks_of(block.shape, count));
}

void Builder::send(Region data, Rank to) {
  add({.kind = StepKind::send, .reads = {data}, .peers = {next_message(sent_, to)}});
}

void Builder::send(Region data, const Group& group) {
  Step step{.kind = StepKind::send, .reads = {data}};
  for (const std::uint32_t member : group.others()) step.peers.push_back(next_message(sent_, group[member]));
  if (!step.peers.empty()) add(std::move(step));
}

Region Builder::recv(Region into, Rank from) {
  add({.kind = StepKind::recv, .write = into, .peers = {next_message(received_, from)}});
  return into;
}

Region Builder::op(std::vector<Region> operands, Region into, Completes completes) {
  if (operands.size() == 1) return copy(operands.front(), into);
  add({.kind = StepKind::op, .reads = std::move(operands), .write = into, .completes = completes});
  return into;
}

Region Builder::copy(Region data, Region into) {
  if (data != into) add({.kind = StepKind::copy, .reads = {data}, .write = into});
  return into;
}

void Builder::await_round(std::uint32_t ago) {
  if (ago == 0 || ago >= round_starts_.size()) return;
  const std::size_t round = round_starts_.size() - 1 - ago;
  await_steps(round_starts_[round], round_starts_[round + 1]);
}

void Builder::await_steps(std::uint32_t first, std::uint32_t end) {
  for (std::uint32_t step = first; step < end; ++step) awaited_.push_back(step);
}

void Builder::add(Step step) {
  step.round = round_starts_.size() - 1;
  step.dependencies = hazards_.add(step.reads, step.write);
  step.after = std::exchange(awaited_, {});
  schedule_.steps.push_back(std::move(step));
}

}  // namespace hnbc::detail
