#include "engine/device/devices.hpp"

#include <algorithm>

#include "engine/collectives/description.hpp"
#include "engine/errors.hpp"
#include "schedules/algorithm.hpp"

namespace hnbc::detail {
namespace {

constexpr int pieces_per_poll = 4;
/// A store that has stopped growing goes after this many polls. Behind others it would only wait, so there it
/// is given longer.
constexpr std::uint32_t polls_before_flush = 4;
constexpr std::uint32_t polls_before_late_flush = 64;
/// How long a fetch may lie unused while other tasks have none.
constexpr std::chrono::microseconds fetch_patience{200};

/// Each block of a w collective may lie anywhere.
bool has_blocks_apart(const Program& program) {
  const Description& description = description_of(algorithm_numbered(program.signature.algorithm).collective);
  return description.send.lengths == Lengths::typed;
}

}  // namespace

Devices::Devices(Queue<TaskState>& ready, GpuUse use, std::size_t chunk_bytes)
    : work_{ready, chunk_bytes}, use_{use}, chunk_bytes_{chunk_bytes} {
  std::ignore = has_driver();
}

bool Devices::has_driver() {
  if (driver_ || !watch_.catch_up()) return driver_ != nullptr;
  try {
    driver_ = GpuDriver::find();
  } catch (...) {
    watch_.give_up();
    throw;
  }
  if (driver_) watch_.give_up();
  return driver_ != nullptr;
}

void Devices::close() noexcept {
  stagings_.clear();
  driver_.reset();
  watch_.give_up();
}

/// That of its first byte stands for all.
std::optional<GpuId> Devices::owner_of(Place place) {
  return driver_->owner_of(place.dense() ? place.address + place.offset
                                         : place.layout->address_of(place.address, place.offset));
}

Staging& Devices::staging_for(GpuId context) {
  const auto found =
      std::ranges::find(stagings_, context, [](const auto& staging) { return staging->context; });
  if (found != stagings_.end() && (*found)->gpu->alive()) return **found;
  // The program has reset the device. What is pending may still refer to the old one.
  if (found != stagings_.end() && !busy()) stagings_.erase(found);
  auto made = std::make_unique<Staging>(*driver_, context, use_, chunk_bytes_);
  return **stagings_.insert(stagings_.begin(), std::move(made));
}

void Devices::check(Stream stream) {
  try {
    std::ignore = driver_->owner_of(stream);
  } catch (const Error& error) {
    // CUDA's own errors are the request's.
    if (error.fault() == Fault::argument) throw;
  }
}

void Devices::equip(ScheduledRequest& request, Stream stream) {
  if (request.tasks().empty()) return;
  Staging* staging = stream ? &staging_for(driver_->owner_of(stream)) : nullptr;

  // Asking takes a tenth of a microsecond, so it is done once for each buffer.
  const bool apart = has_blocks_apart(*request.program);
  std::array<std::optional<Residence>, 2> known;
  const auto residence_of = [&](const Spot& spot, const BoundTask& task) {
    if (spot.base == Base::scratch || task.length == 0) return Residence::host;
    const bool aliased =
        request.base(Base::input) == request.base(Base::output) && request.base(Base::input) != 0;
    std::optional<Residence>& residence = known[aliased ? 0 : index(spot.base)];
    if (residence && !apart) return *residence;
    const std::optional<GpuId> owner = owner_of(request.place(spot, 0));
    if (owner && staging == nullptr) staging = &staging_for(*owner);
    residence = !owner                       ? Residence::host
                : *owner == staging->context ? Residence::device
                                             : Residence::foreign;
    return *residence;
  };
  for (TaskState& state : request.tasks()) {
    const BoundTask& task = *state.task;
    residences_.clear();
    for (const BoundSource& source : task.sources)
      residences_.push_back(source.inlet == BoundSource::no_inlet ? residence_of(source.spot, task)
                                                                  : Residence::host);
    const DeviceTask::Whereabouts where{
        residences_, task.store != nullptr ? residence_of(*task.store, task) : Residence::host};
    const auto is_host = [](Residence residence) { return residence == Residence::host; };
    if (stream || !is_host(where.store) || !std::ranges::all_of(where.sources, is_host))
      request.holdings().make<DeviceTask>(work_, *staging, state, where).attach(where);
  }
  if (stream) hold(request, *staging, stream);
}

void Devices::hold(ScheduledRequest& request, Staging& staging, Stream stream) {
  const GateQueue::Key key{stream.handle(), &staging,
                           stream.is_default() ? std::this_thread::get_id() : std::thread::id{}};
  auto queue = std::ranges::find(gate_queues_, key, &GateQueue::key);
  if (queue == gate_queues_.end()) queue = gate_queues_.insert(queue, GateQueue{key, {}});
  auto& gate = request.holdings().make<Gate>(request, staging);
  gate.latch = staging.take_latch();
  request.gate = &gate;
  held_streams.fetch_add(1, std::memory_order_relaxed);
  staging.gpu->hold(stream, gate.latch.mark, gate.latch.word, *gate.latch.word + 1);
  queue->gates.push_back(gate);
}

void Devices::release_stream(ScheduledRequest& request) noexcept {
  Gate& gate = *std::exchange(request.gate, nullptr);
  gate.unlink();
  // The word only counts up, so a stream that reads it late still goes on. Results in pinned memory are
  // published by this store, which pairs with the device's wait.
  std::atomic_ref{*gate.latch.word}.store(*gate.latch.word + 1, std::memory_order_release);
  held_streams.fetch_sub(1, std::memory_order_relaxed);
  gate.staging.give_back(gate.latch);
}

void Devices::read_now(Place from, std::byte* to, std::size_t bytes) {
  const std::optional<GpuId> owner =
      bytes != 0 && may_matter() && has_driver() ? owner_of(from) : std::nullopt;
  owner ? staging_for(*owner).read_now(from, to, bytes) : from.read(to, bytes);
}

bool Devices::poll(Listener& listener) noexcept {
  bool worked = false;
  for (const std::unique_ptr<Staging>& staging : stagings_) {
    for (const Lane lane : {Lane::fetch, Lane::store}) {
      worked |= retire(*staging, lane, listener);
      worked |= feed_starved(*staging, lane);
    }
    worked |= flush_idle(*staging, listener);
  }
  worked |= pay_owing(listener);
  worked |= open_gates(listener);
  return worked;
}

bool Devices::retire(Staging& staging, Lane lane, Listener& listener) noexcept {
  Queue<Piece>& in_flight = staging[lane].in_flight;
  int retired = 0;
  for (; retired < pieces_per_poll && !in_flight.empty(); ++retired) {
    Piece& piece = in_flight.front();
    ScheduledRequest& request = piece.task->request();
    try {
      if (!staging.gpu->passed(piece.mark)) break;
    } catch (...) {
      staging.gpu->drain(lane);
      listener.fail(request, current_error());
    }
    piece.task->retire(piece);
    listener.review(request);
  }
  return retired != 0;
}

/// Successors, and through them other ranks, may be waiting for the bytes that a store has so far.
bool Devices::flush_idle(Staging& staging, Listener& listener) noexcept {
  Staging::Queues& stores = staging[Lane::store];
  const bool is_urgent = stores.in_flight.empty() || !stores.starved.empty();
  for (Piece& piece : stores.resting) {
    if (++piece.idle_polls < (is_urgent ? polls_before_flush : polls_before_late_flush)) continue;
    ScheduledRequest& request = piece.task->request();
    try {
      piece.task->flush();
    } catch (...) {
      listener.fail(request, current_error());
    }
    return true;
  }
  return is_urgent && !stores.resting.empty();
}

bool Devices::feed_starved(Staging& staging, Lane lane) noexcept {
  Staging::Queues& queues = staging[lane];
  if (queues.starved.empty()) return false;
  if (queues.free.empty() && lane == Lane::fetch && !queues.resting.empty()) {
    const Piece& oldest = queues.resting.front();
    if (std::chrono::steady_clock::now() - oldest.used > fetch_patience) oldest.task->evict();
  }
  if (queues.free.empty()) return false;
  Waiting& first = queues.starved.front();
  first.unlink();
  first.task.wake();
  return true;
}

bool Devices::pay_owing(Listener& listener) noexcept {
  if (work_.owing.empty()) return false;
  const Waiting& first = work_.owing.front();
  first.task.settle_up();
  const bool paid = !first.is_linked();
  listener.review(first.task.request());
  return paid;
}

bool Devices::open_gates(Listener& listener) noexcept {
  if (gate_queues_.empty()) return false;
  GateQueue& queue = gate_queues_[++next_queue_ % gate_queues_.size()];
  if (!queue.gates.empty()) return try_to_open(queue.gates.front(), listener);
  std::swap(queue, gate_queues_.back());
  gate_queues_.pop_back();
  return true;
}

bool Devices::try_to_open(Gate& gate, Listener& listener) noexcept {
  try {
    if (!gate.staging.gpu->passed(gate.latch.mark)) return false;
    gate.open = true;
    for (TaskState& state : gate.request.tasks()) state.device->wake();
  } catch (...) {
    listener.fail(gate.request, current_error());
  }
  gate.unlink();
  return true;
}

}  // namespace hnbc::detail
