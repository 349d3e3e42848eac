// How a task's bytes are staged between the host and a device.

#include "engine/device/device_task.hpp"

#include <algorithm>
#include <functional>

#include "engine/progress/task_runner.hpp"

namespace hnbc::detail {
namespace {

/// Of one task. More would only keep the pieces from other tasks.
constexpr std::size_t most_stores = 4;
/// A piece that needs no pinned memory is this many slots long, so that its successors can begin.
constexpr std::size_t slots_per_bare_piece = 16;
/// The most that any element needs.
constexpr std::size_t share_alignment = 16;

}  // namespace

DeviceTask::DeviceTask(DeviceWork& work, Staging& staging, TaskState& state, const Whereabouts& where)
    : work_{work},
      staging_{staging},
      state_{state},
      planned_{*state.task},
      has_kernels_{staging.use >= GpuUse::kernels && where.store != Residence::foreign &&
                   std::ranges::count(where.sources, Residence::foreign) == 0},
      view_{planned_} {}

void DeviceTask::attach(const Whereabouts& where) {
  Holdings& holdings = request().holdings();
  operands_ = holdings.make_array<Operand>(planned_.sources.size());
  view_sources_ = holdings.make_array<BoundSource>(planned_.sources.size());
  view_inlets_ = holdings.make_array<InletId>(planned_.inlets.size());
  for (std::size_t which = 0; which < operands_.size(); ++which)
    operands_[which] = {where.sources[which], request().place(planned_.sources[which].spot, 0)};
  if (planned_.store != nullptr) store_ = {where.store, request().place(*planned_.store, 0)};
  state_.device = this;
  attached_ = true;
  ++request().unfinished;
  ++work_.tasks;
}

void DeviceTask::adopt(TaskState& follower, const Spot& spot) {
  const Residence source = (&spot == planned_.store ? store_ : operands_.front()).residence;
  const Whereabouts where{{&source, 1}, Residence::host};
  request().holdings().make<DeviceTask>(work_, staging_, follower, where).attach(where);
}

bool DeviceTask::is_on_host(const Spot& spot) const {
  return !(&spot == planned_.store ? store_ : operands_.front()).on_device();
}

std::size_t DeviceTask::settled(const TaskState& state) {
  return state.device != nullptr && state.device->stores_ != 0 ? state.device->stored_ : state.cursor;
}

std::size_t DeviceTask::within_loans(std::size_t limit) const {
  for (const Operand& operand : operands_) {
    if (operand.lent != 0) limit = std::min(limit, operand.lent);
  }
  return limit;
}

std::size_t DeviceTask::limit() const { return within_loans(TaskRunner::limit_of(state_, settled)); }

void DeviceTask::wake(TaskState& state) noexcept {
  if (!state.done && state.empty_inlets == 0 && !state.is_linked()) work_.ready.push_back(state);
}

/// By now each inlet has brought a fragment or a loan, so it is known where all operands are.
bool DeviceTask::may_move() {
  if (request().gate != nullptr && !request().gate->open) return false;
  if (mode_ == Mode::undecided) {
    if (!suits_device()) {
      decide(Mode::host);
    } else if (planned_.outlets.empty()) {
      decide(Mode::device);
    } else if (!make_offer()) {
      give_up_stash();
      decide(Mode::host);
    }
  }
  if (mode_ != Mode::offering) return true;
  // A receiver declines by granting, as if it had been asked. The task has one cursor, so it lends to all or
  // none.
  const auto declines = [&](const BoundOutlet& outlet) { return request().state(outlet.id).granted != 0; };
  if (std::ranges::any_of(planned_.outlets, declines)) {
    give_up_stash();
    decide(Mode::host);
  } else if (std::ranges::all_of(loans_, &Loan::borrowed)) {
    decide(Mode::device);
  }
  return mode_ != Mode::offering;
}

bool DeviceTask::suits_device() const {
  if (planned_.store != nullptr ? !store_.on_device() : std::ranges::none_of(operands_, &Operand::on_device))
    return false;
  if (operands_.size() == 1) {
    const Operand& source = operands_.front();
    const int scattered = (source.place.dense() ? 0 : 1) + (store_.place.dense() ? 0 : 1);
    // Within a device, the driver copies only rows whose pitch it has chosen itself.
    return !source.on_device() || scattered <= (has_kernels_ ? 1 : 0);
  }
  const Signature& signature = request().program->signature;
  if (!has_kernels_ || signature.op == Signature::no_predefined_op || planned_.update != nullptr ||
      operands_.size() > DeviceFold::most_operands) {
    return false;
  }
  const std::size_t alignment = device_alignment(static_cast<Predefined>(signature.op), signature.element);
  const auto is_array = [&](const Operand& operand) {
    return !operand.on_device() ||
           (operand.place.dense() && (operand.place.address + operand.place.offset) % alignment == 0);
  };
  return alignment != 0 && is_array(store_) && std::ranges::all_of(operands_, is_array);
}

Mover DeviceTask::mover(const Cut& cut) const {
  return has_kernels_ && cut.oversize == nullptr ? Mover::kernel : Mover::driver;
}

/// Shares a slot among the operands for which `shares` holds, and `besides` more.
template <class Shares>
auto DeviceTask::cut(std::size_t besides, Shares shares) -> Cut {
  const std::size_t unit = planned_.unit;
  const std::size_t count = besides + static_cast<std::size_t>(std::ranges::count_if(operands_, shares));
  Cut made;
  std::size_t share = slots_per_bare_piece * staging_.slot_bytes;
  if (count != 0) share = staging_.slot_bytes / count / share_alignment * share_alignment;
  if (share < unit) {
    share = (unit + share_alignment - 1) / share_alignment * share_alignment;
    made.oversize = request().holdings().allocate(count * share);
  }
  made.capacity = share;
  std::size_t offset = 0;
  for (Operand& operand : operands_) {
    if (shares(operand)) operand.offset = std::exchange(offset, offset + share);
  }
  const auto afford = [&](const Operand& operand) {
    if (operand.on_device() && made.capacity > unit) {
      const std::size_t most = std::min(made.capacity, planned_.length);
      const std::size_t affordable = staging_.affordable(operand.place, most, mover(made));
      if (affordable < most) made.capacity = affordable;
    }
  };
  std::ranges::for_each(operands_, afford);
  afford(store_);
  made.capacity = std::max(unit, made.capacity - made.capacity % unit);
  return made;
}

void DeviceTask::decide(Mode mode) {
  if (mode == Mode::device) {
    if (store_.on_device() || stash_ != nullptr)
      storing_ = cut(0, [](const Operand& operand) { return !operand.on_device(); });
  } else {
    if (std::ranges::any_of(operands_, &Operand::on_device))
      fetching_ = cut(0, std::mem_fn(&Operand::on_device));
    if (store_.on_device()) storing_ = cut(1, [](const Operand& /*operand*/) { return false; });
  }
  std::size_t streamed = 0;
  for (std::size_t which = 0; which < operands_.size(); ++which) {
    const BoundSource& source = view_sources_[which] = planned_.sources[which];
    if (source.inlet != BoundSource::no_inlet && !operands_[which].on_device())
      view_inlets_[streamed++] = source.inlet;
  }
  view_.sources = view_sources_;
  view_.inlets = std::span<const InletId>{view_inlets_.first(streamed)};
  if (store_.on_device()) view_.store = &view_store_;
  if (store_.on_device() || fetching_.capacity != 0) view_.stores = Stores::ordinary;
  // The host has nothing to do for such a turn, however long it is.
  if (mode == Mode::device && std::ranges::all_of(operands_, &Operand::on_device))
    view_.grain = planned_.length;
  mode_ = mode;
}

std::size_t DeviceTask::staged() const {
  std::size_t end = SIZE_MAX;
  if (fetching_.capacity != 0) {
    if (fetches_.empty() || !fetches_.front()->landed) return 0;
    end = fetches_.front()->end;
  }
  if (storing_.capacity != 0) {
    if (filling_ == nullptr) return 0;
    end = std::min(end, filling_->begin + storing_.capacity);
  }
  return end - state_.cursor;
}

bool DeviceTask::stage() {
  const auto starve = [&](Lane lane) {
    starved_.unlink();
    staging_[lane].starved.push_back(starved_);
    return false;
  };
  if (fetching_.capacity != 0) {
    if (fetches_.empty() && !fetch()) return starve(Lane::fetch);
    if (!fetches_.front()->landed) return false;
  }
  if (storing_.capacity == 0 || filling_ != nullptr) return true;
  if (stores_ >= (storing_.oversize != nullptr ? 1 : most_stores)) return false;
  filling_ = staging_.take(Lane::store, *this, state_.cursor);
  if (filling_ == nullptr) return starve(Lane::store);
  staging_[Lane::store].resting.push_back(*filling_);
  if (stores_++ == 0) stored_ = state_.cursor;
  return true;
}

/// Answers whether it has begun one.
bool DeviceTask::fetch() {
  // A predecessor that stores nothing changes no operand. A follower's stands for all of its own, though.
  const std::size_t readable = within_loans(TaskRunner::limit_of(state_, [&](const TaskState& before) {
    return before.task->store != nullptr || state_.follows ? settled(before) : before.task->length;
  }));
  const std::size_t begin = fetches_.empty() ? state_.cursor : fetches_.back()->end;
  // The first pieces are short, so that the links get work early.
  const std::size_t wanted =
      std::min(planned_.length - begin,
               std::clamp(begin, std::max(fetching_.capacity / 8, planned_.unit), fetching_.capacity));
  std::size_t bytes = std::min(wanted, std::max(readable, begin) - begin);
  if (bytes < wanted && !fetches_.empty()) return false;
  if (begin + bytes != planned_.length) bytes -= bytes % planned_.unit;
  Piece* const piece = bytes == 0 ? nullptr : staging_.take(Lane::fetch, *this, begin);
  if (piece == nullptr) return false;
  piece->end = begin + bytes;
  try {
    staging_.launch(*piece, [&] {
      for (const Operand& operand : operands_) {
        if (!operand.on_device()) continue;
        staging_.copy(Lane::fetch, Place::at(fetching_.memory_of(*piece) + operand.offset),
                      operand.place + begin, bytes, mover(fetching_));
      }
    });
  } catch (...) {
    staging_.give_back(*piece);
    throw;
  }
  fetches_.push_back(piece);
  return true;
}

const BoundTask& DeviceTask::view() {
  // A spot whose byte at the piece's beginning is the first of that share.
  const auto spot_in = [&](const Cut& cut, const Piece& piece, std::size_t offset) {
    const Place share = Place::at(cut.memory_of(piece) + offset);
    return Spot{Base::scratch, {share.address - piece.begin - request().base(Base::scratch)}};
  };
  view_.outlets = state_.task->outlets;
  if (mode_ == Mode::device || staged() == 0) return view_;
  for (std::size_t which = 0; which < operands_.size(); ++which) {
    if (operands_[which].on_device())
      view_sources_[which] = {BoundSource::no_inlet,
                              spot_in(fetching_, *fetches_.front(), operands_[which].offset)};
  }
  if (filling_ != nullptr) view_store_ = spot_in(storing_, *filling_, 0);
  return view_;
}

void DeviceTask::gather(std::size_t bytes) {
  for (std::size_t which = 0; which < operands_.size(); ++which) {
    const Operand& operand = operands_[which];
    if (operand.on_device()) continue;
    const InletId inlet = planned_.sources[which].inlet;
    const Place from = inlet == BoundSource::no_inlet ? operand.place + state_.cursor
                                                      : Place::at(request().state(inlet).current->data);
    from.read(storing_.memory_of(*filling_) + operand.offset + (state_.cursor - filling_->begin), bytes);
  }
}

void DeviceTask::moved() {
  if (filling_ != nullptr) {
    filling_->end = state_.cursor;
    filling_->idle_polls = 0;
    if (state_.done || state_.cursor == filling_->begin + storing_.capacity) flush();
  }
  if (!fetches_.empty()) {
    Piece& oldest = *fetches_.front();
    if (oldest.end == state_.cursor) {
      staging_.give_back(oldest);
      fetches_.erase(fetches_.begin());
    } else {
      oldest.used = std::chrono::steady_clock::now();
      oldest.unlink();
      staging_[Lane::fetch].resting.push_back(oldest);
    }
    if (fetches_.size() == 1 && fetching_.oversize == nullptr && staging_[Lane::fetch].starved.empty())
      fetch();
  }
  settle_up();
}

void DeviceTask::drop_filling() noexcept {
  --stores_;
  staging_.give_back(*std::exchange(filling_, nullptr));
}

void DeviceTask::flush() {
  if (filling_->end == filling_->begin) return drop_filling();
  staging_.launch(*filling_, [&] { enqueue_store(*filling_); });
  filling_ = nullptr;
}

void DeviceTask::enqueue_store(const Piece& piece) {
  const std::size_t bytes = piece.end - piece.begin;
  const Place memory = Place::at(storing_.memory_of(piece));
  const auto copy = [&](Place to, Place from) {
    staging_.copy(Lane::store, to, from, bytes, mover(storing_));
  };
  const auto place_of = [&](const Operand& operand) {
    return operand.on_device() ? operand.place + piece.begin : memory + operand.offset;
  };
  const Place store = store_.place + piece.begin;
  if (mode_ == Mode::host) return copy(store, memory);

  const Place result = stash_ != nullptr ? Place{stash_->start + piece.begin} : store;
  if (operands_.size() == 1) {
    copy(result, place_of(operands_.front()));
  } else {
    const Signature& signature = request().program->signature;
    DeviceFold fold{.result = result.address + result.offset,
                    .bytes = bytes,
                    .divisor = planned_.stages != nullptr ? planned_.stages->divisor : 1,
                    .op = static_cast<Predefined>(signature.op),
                    .element = signature.element,
                    .count = static_cast<std::uint32_t>(operands_.size()),
                    .operands = {}};
    std::ranges::transform(operands_, fold.operands, [&](const Operand& operand) {
      return reinterpret_cast<std::uintptr_t>(place_of(operand).data());
    });
    staging_.gpu->fold(fold);
  }
  if (stash_ != nullptr && store_.on_device()) copy(store, result);
}

void DeviceTask::retire(Piece& piece) noexcept {
  piece.unlink();
  if (piece.lane == Lane::fetch) {
    piece.landed = true;
    piece.used = std::chrono::steady_clock::now();
    staging_[Lane::fetch].resting.push_back(piece);
    if (request().error) drop_landed();
  } else {
    stored_ = piece.end;
    --stores_;
    staging_.give_back(piece);
    for (const TaskId successor : planned_.successors) wake(request().state(successor));
    for (TaskState* follower = state_.follower; follower != nullptr; follower = follower->follower)
      wake(*follower);
  }
  wake();
  settle_up();
}

void DeviceTask::drop_landed() noexcept {
  while (!fetches_.empty() && fetches_.front()->landed) {
    staging_.give_back(*fetches_.front());
    fetches_.erase(fetches_.begin());
  }
}

bool DeviceTask::evict() noexcept {
  if (!fetches_.back()->landed) return false;
  drop_landed();
  return true;
}

void DeviceTask::abandon() noexcept {
  drop_landed();
  if (filling_ != nullptr) drop_filling();
  settle_up();
}

void DeviceTask::settle_up() noexcept {
  if (!attached_) return;
  owing_.unlink();
  const bool finished = state_.done && fetches_.empty() && stores_ == 0;
  const bool lenders_know = tell_lenders(finished);
  if (!tell_borrowers() || !lenders_know) return work_.owing.push_back(owing_);
  if (!finished || awaits_returns()) return;
  starved_.unlink();
  give_up_stash();
  for (Operand& operand : operands_) {
    if (operand.mapping != nullptr) --operand.mapping->users;
  }
  attached_ = false;
  --request().unfinished;
  --work_.tasks;
}

}  // namespace hnbc::detail
