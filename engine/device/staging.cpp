#include "engine/device/staging.hpp"

#include <sched.h>

#include <algorithm>
#include <string>
#include <tuple>

namespace hnbc::detail {

Staging::Staging(GpuDriver& driver, GpuId of, GpuUse wanted, std::size_t chunk_bytes)
    : context{of},
      use{wanted},
      // Long enough to hide the microseconds that a call to the driver takes.
      slot_bytes{std::min<std::size_t>(16 * chunk_bytes, 4 << 20)},
      gpu{driver.enter(of, (2 * pieces_per_lane + 1) * slot_bytes + most_latches * sizeof(std::uint32_t),
                       wanted >= GpuUse::kernels ? Mover::kernel : Mover::driver)} {
  std::byte* next = gpu->pinned().data();
  const auto equip = [&](Piece& piece, Lane lane) {
    piece.lane = lane;
    piece.mark = gpu->new_mark();
    piece.slot = std::exchange(next, next + slot_bytes);
  };
  for (std::size_t number = 0; number < pieces_.size(); ++number) {
    equip(pieces_[number], number < pieces_per_lane ? Lane::fetch : Lane::store);
    give_back(pieces_[number]);
  }
  equip(spare_, Lane::fetch);
}

Piece* Staging::take(Lane lane, DeviceTask& task, std::size_t position) noexcept {
  Queue<Piece>& free = (*this)[lane].free;
  if (free.empty()) return nullptr;
  Piece& piece = free.front();
  piece.unlink();
  piece.task = &task;
  piece.begin = piece.end = position;
  piece.landed = false;
  piece.idle_polls = 0;
  return &piece;
}

void Staging::give_back(Piece& piece) noexcept {
  piece.unlink();
  // The latest is the likeliest to be in the cache.
  (*this)[piece.lane].free.push_front(piece);
}

void Staging::copy(Lane lane, Place to, Place from, std::size_t bytes, Mover mover) {
  if (to.dense() && from.dense()) {
    const Runs whole{to.address + to.offset, from.address + from.offset, bytes};
    if (whole.to != whole.from) gpu->copy(lane, {&whole, 1}, Mover::driver);
    return;
  }
  const auto& [scattered, dense] = to.dense() ? std::tie(from, to) : std::tie(to, from);
  runs_.clear();
  scattered.layout->list_runs(scattered.address, scattered.offset, {dense.data(), bytes}, runs_);
  if (!to.dense()) std::ranges::transform(runs_, runs_.begin(), &Runs::reversed);
  gpu->copy(lane, runs_, mover);
}

std::size_t Staging::affordable(Place place, std::size_t bytes, Mover mover) {
  constexpr std::size_t most_calls = 128;
  if (place.dense()) return bytes;
  const std::size_t sample = std::min({bytes, slot_bytes, std::size_t{16} << 10});
  runs_.clear();
  place.layout->list_runs(place.address, place.offset, {spare_.slot, sample}, runs_);
  std::size_t calls = runs_.size() / DeviceCopy::most_runs;
  if (mover == Mover::driver) {
    for (const Runs& each : runs_) calls += each.are_rows() ? 1 : each.count;
  }
  return std::min(bytes, sample * most_calls / std::max<std::size_t>(calls, 1));
}

void Staging::read_now(Place from, std::byte* to, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += slot_bytes) {
    const std::size_t length = std::min(slot_bytes, bytes - done);
    try {
      copy(Lane::fetch, Place::at(spare_.slot), from + done, length, Mover::driver);
      gpu->mark(Lane::fetch, spare_.mark);
      while (!gpu->passed(spare_.mark)) sched_yield();
    } catch (...) {
      gpu->drain(Lane::fetch);
      throw;
    }
    copy_bytes(to + done, spare_.slot, length);
  }
}

Latch Staging::take_latch() {
  if (!free_latches_.empty()) {
    const Latch latch = free_latches_.back();
    free_latches_.pop_back();
    return latch;
  }
  if (latches_ == most_latches) {
    throw Error{Fault::request,
                "at most " + std::to_string(most_latches) + " collectives may be pending on streams at once"};
  }
  // So that giving one back cannot fail.
  if (free_latches_.capacity() == latches_) free_latches_.reserve(2 * latches_ + 1);
  const Latch latch{gpu->new_mark(), reinterpret_cast<std::uint32_t*>(spare_.slot + slot_bytes) + latches_};
  *latch.word = 0;
  ++latches_;
  return latch;
}

}  // namespace hnbc::detail
