// How ranks of a node read each other's device memory.
//
// A sender offers, and waits for the answer as it would for a grant. If all its receivers borrow, it tells
// them how far they may read as its bytes settle. It lends only bytes that stay as they are until its request
// ends, from a stash if need be, so its cursor never waits for a borrower. Its request does, even if it
// fails, until each has given the loan back.

#include <algorithm>

#include "engine/device/device_task.hpp"
#include "engine/diagnosis/observation.hpp"
#include "engine/progress/lasting_bytes.hpp"
#include "engine/progress/task_runner.hpp"

namespace hnbc::detail {

bool DeviceTask::make_offer() {
  const auto is_on_node = [](const BoundOutlet& outlet) { return outlet.link->single_copy != nullptr; };
  if (staging_.use != GpuUse::ipc || !lends_buffers(request()) || !has_kernels_ || state_.follows ||
      planned_.length < work_.shortest_loan || !std::ranges::all_of(planned_.outlets, is_on_node)) {
    return false;
  }
  const auto offer = [&](Address first) {
    const std::optional<SharedAllocation> allocation = staging_.gpu->share(first, planned_.length);
    if (allocation) offer_ = {*allocation, first, planned_.length};
    return allocation.has_value();
  };
  const Spot* const lasting = lasting_spot(state_);
  if (lasting == nullptr || is_on_host(*lasting) || !lasting->relative.dense() ||
      !offer(reinterpret_cast<Address>(request().place(*lasting, 0).data()))) {
    stash_ = staging_.shared.stash(planned_.length);
    if (stash_ == nullptr || !offer(stash_->start)) return false;
  }
  loans_ = request().holdings().make_array<Loan>(planned_.outlets.size());
  mode_ = Mode::offering;
  settle_up();
  return true;
}

void DeviceTask::give_up_stash() noexcept {
  if (stash_ != nullptr) std::exchange(stash_, nullptr)->in_use = false;
}

/// Answers whether there was room for all that they need to know.
bool DeviceTask::tell_borrowers() noexcept {
  if (request().error || mode_ == Mode::host) return true;
  bool all_know = true;
  for (std::size_t which = 0; which < loans_.size(); ++which) {
    Loan& loan = loans_[which];
    const BoundOutlet& outlet = planned_.outlets.begin()[which];
    if (loan.offered && (loan.returned || loan.told == settled(state_))) continue;
    if (!outlet.link->room_for_control()) {
      all_know = false;
    } else if (!std::exchange(loan.offered, true)) {
      Payload payload{request().name.serial, Place::at(&offer_), sizeof offer_};
      outlet.link->send(outlet.label.as(Kind::ipc_offer), payload);
    } else {
      Label lent = outlet.label.as(Kind::ipc_lent);
      lent.size = loan.told = settled(state_);
      tell(*outlet.link, state_, lent);
    }
  }
  return all_know;
}

void DeviceTask::hear_borrower(OutletId outlet, Kind kind) noexcept {
  for (std::size_t which = 0; which < loans_.size(); ++which) {
    if (planned_.outlets.begin()[which].id == outlet)
      (kind == Kind::ipc_borrow ? loans_[which].borrowed : loans_[which].returned) = true;
  }
  wake();
  settle_up();
}

bool DeviceTask::awaits_returns() const {
  return std::ranges::any_of(loans_, [](const Loan& loan) { return loan.told != 0 && !loan.returned; });
}

auto DeviceTask::operand_of(InletId inlet) -> Operand& {
  return operands_[std::ranges::find(planned_.sources, inlet, &BoundSource::inlet) -
                   planned_.sources.begin()];
}

bool DeviceTask::hear_offer(InletId inlet, const Fragment& offer) noexcept {
  const auto theirs = load<LoanOffer>(offer.data);
  if (staging_.use != GpuUse::ipc || state_.done || theirs.length != planned_.length ||
      !communicator_of(request()).ready() || communicator_of(request()).broken) {
    return false;
  }
  Operand& operand = operand_of(inlet);
  operand.mapping = staging_.shared.open(*offer.link, theirs.allocation);
  if (operand.mapping == nullptr) return false;
  operand.lender = offer.link;
  settle_up();
  // The bytes may still come in fragments, if another receiver declines.
  operand.borrowed = operand.mapping->here + (theirs.first - theirs.allocation.start);
  return true;
}

void DeviceTask::hear_lent(InletId inlet, std::size_t position) noexcept {
  Operand& operand = operand_of(inlet);
  if (std::exchange(operand.lent, position) == 0) {
    operand.residence = Residence::device;
    operand.place = {operand.borrowed};
    --state_.empty_inlets;
  }
  request().state(inlet).arrived = position;
  wake();
}

/// Answers like tell_borrowers().
bool DeviceTask::tell_lenders(bool finished) noexcept {
  const bool failed = request().error.has_value();
  bool all_know = true;
  for (std::size_t which = 0; which < operands_.size(); ++which) {
    Operand& operand = operands_[which];
    if (operand.lender == nullptr || operand.told_return) continue;
    // One that fails cannot know whether word of a loan is on its way, nor whether the lender still polls.
    const bool returns = finished && operand.told_borrow && (failed || operand.lent != 0);
    if (!returns && (operand.told_borrow || finished || failed)) continue;
    if (failed ? operand.lender->room_for_notice() == no_room : !operand.lender->room_for_control()) {
      all_know = false;
      continue;
    }
    tell(*operand.lender, state_,
         label_for(state_, returns ? Kind::ipc_return : Kind::ipc_borrow, planned_.sources[which].inlet));
    (returns ? operand.told_return : operand.told_borrow) = true;
  }
  return all_know;
}

}  // namespace hnbc::detail
