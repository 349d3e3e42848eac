#include "engine/transport/message_link.hpp"

#include <algorithm>
#include <cstring>

#include "engine/library/mpi_support.hpp"
#include "engine/transport/messages.hpp"

namespace hnbc::detail {
namespace {

// Per link.
constexpr std::size_t sends_in_flight = 64;
constexpr std::size_t fragments_in_flight = 16;  ///< in bytes
constexpr std::size_t bodies_in_flight = 4;
constexpr std::size_t long_bodies_in_flight = 2;
/// Beyond this in all, a link with nothing in flight may send one short fragment, and the others wait.
constexpr std::size_t staged_fragments = 64;

/// Up to this many, heads take less time than a grant and a rendezvous.
constexpr std::size_t fragments_without_body = 3;
/// A head fills the wait for a message's first grant, but costs two copies and an MPI message of its own. So
/// one of more fragments than this, to which the wait adds little, goes without.
constexpr std::size_t fragments_with_early_head = 8;

/// What the head of a body holds.
using BodyPosition = std::uint64_t;

BodyPosition position_of(Transfer& transfer) {
  BodyPosition position = 0;
  std::memcpy(&position, transfer.behind_envelope(), sizeof position);
  return position;
}

}  // namespace

MessageLink::MessageLink(Messages& transport, PeerId peer)
    : Link{{.credit = transport.sizes().credit,
            .window = bodies_in_flight * transport.sizes().body,
            .shortest_haul = transport.sizes().body / 4}},
      transport_{transport},
      sizes_{transport.sizes()},
      peer_{peer} {}

bool MessageLink::room_for_control() { return sends_ < sends_in_flight; }

std::size_t MessageLink::room(std::size_t wanted, OutletState& stream) {
  // Bytes that have gone ahead need no room. Their receiver may have finished, and would never make any.
  if (stream.haul != nullptr && stream.haul->position < stream.haul->dispatched)
    return std::min(wanted, stream.haul->dispatched - stream.haul->position);
  if (!room_for_control()) return no_room;
  if (stream.haul == nullptr) return room_in_head(wanted);
  const Haul& haul = *stream.haul;
  if (stream.granted == 0) {
    const bool is_worth_a_body = haul.length - haul.position > fragments_without_body * sizes_.fragment;
    const bool is_early = haul.heads == 0 && haul.length <= fragments_with_early_head * sizes_.fragment;
    return is_worth_a_body && !is_early ? 0 : room_in_head(wanted);
  }

  // Bodies spend no credit, so the grant alone bounds what the receiver parks.
  const std::size_t granted = std::max(stream.granted, haul.position) - haul.position;
  wanted = std::min({wanted, granted, body_capacity(stream)});
  if (has_room_in_body(wanted, stream)) return wanted;
  return bodies_ == 0 ? room_in_head(wanted) : no_room;
}

std::size_t MessageLink::room_in_head(std::size_t wanted) const {
  const std::size_t brief = (sizes_.fragment + 3) / 4;
  if (wanted <= brief) return wanted;
  if (transport_.staged_bytes_ >= staged_fragments * sizes_.fragment) return sends_ == 0 ? brief : no_room;
  return bytes_ < fragments_in_flight * sizes_.fragment ? std::min(wanted, sizes_.fragment) : no_room;
}

std::size_t MessageLink::body_capacity(const OutletState& stream) const {
  if (stream.haul->is_whole && stream.granted == grant_of_a_sink) return sizes_.long_body;
  // A body that is copied should still be in the cache when it is sent.
  return stream.haul->lasting != nullptr ? sizes_.body : sizes_.body / 2;
}

bool MessageLink::has_room_in_body(std::size_t bytes, const OutletState& stream) const {
  const Haul& haul = *stream.haul;
  const std::size_t capacity = body_capacity(stream);
  if (haul.position < haul.dispatched) return true;
  if (haul.filling != nullptr && haul.filling->envelope.length() + bytes <= capacity) return true;
  return bodies_ < (capacity > sizes_.body ? long_bodies_in_flight : bodies_in_flight) &&
         (haul.lasting != nullptr || transport_.staged_bytes_ < staged_fragments * sizes_.fragment);
}

void MessageLink::send(const Label& label, Payload& payload) {
  Haul* const haul = payload.stream == nullptr ? nullptr : payload.stream->haul;
  if (haul == nullptr) return send_in_head(label, payload);
  // Since room() answered, the task's other links may have used up the staging that it counted on.
  if (payload.stream->granted != 0 && (haul->filling != nullptr || payload.length > sizes_.fragment ||
                                       has_room_in_body(payload.length, *payload.stream))) {
    return send_in_body(label, payload, *haul);
  }
  send_in_head(label, payload);
  haul->position += payload.length;
  ++haul->heads;
}

void MessageLink::send_in_head(const Label& label, const Payload& payload) {
  Transfer& transfer = transport_.allocate(Transfer::Stage::sending, payload.length);
  transfer.link = this;
  transfer.envelope = {0, Envelope::pack(payload.length), payload.serial, label};
  payload.from.read(transfer.behind_envelope(), payload.length);
  try {
    start_head(transfer);
  } catch (...) {
    transport_.free(transfer);
    throw;
  }
  transfer.owner = payload.owner;
  if (transfer.owner != nullptr) ++transfer.owner->unfinished;
}

void MessageLink::start_head(Transfer& transfer) {
  transfer.envelope.stamp = data_sent_;
  check_mpi(PMPI_Isend(&transfer.envelope, static_cast<int>(sizeof(Envelope) + transfer.capacity), MPI_BYTE,
                       static_cast<int>(peer_), head_tag, transport_.comm_, &transfer.request),
            "MPI_Isend");
  if (transfer.envelope.label.kind == Kind::data) ++data_sent_;
  ++sends_;
  bytes_ += transfer.capacity;
  transport_.staged_bytes_ += transfer.capacity;
  ++transport_.sent_to_[index(peer_)];
  transport_.in_flight_.push_back(transfer);
}

void MessageLink::send_in_body(const Label& label, const Payload& payload, Haul& haul) {
  const std::size_t capacity = body_capacity(*payload.stream);
  if (haul.is_whole) {
    if (haul.position >= haul.dispatched) {
      begin_body(label, payload, haul);
      const std::size_t most = std::min(capacity, payload.stream->granted - haul.position);
      describe_payload(haul.filling->envelope, std::min(most - most % haul.unit, haul.length - haul.position),
                       Carried::in_body);
      dispatch(*haul.filling);
    }
    haul.position += payload.length;
    return waive_credit(payload.length);
  }
  if (haul.filling != nullptr && haul.filling->envelope.length() + payload.length > capacity)
    dispatch(*haul.filling);
  if (haul.filling == nullptr) begin_body(label, payload, haul);

  Transfer& transfer = *haul.filling;
  const std::size_t filled = transfer.envelope.length();
  if (transfer.staged != 0) payload.from.read(transfer.body + filled, payload.length);
  describe_payload(transfer.envelope, filled + payload.length, Carried::in_body);
  transfer.idle_polls = 0;
  haul.position += payload.length;
  waive_credit(payload.length);
  if (haul.position == haul.length || filled + payload.length == capacity) dispatch(transfer);
}

void MessageLink::begin_body(const Label& label, const Payload& payload, Haul& haul) {
  Transfer& transfer = transport_.allocate(Transfer::Stage::filling, sizeof(BodyPosition));
  if (haul.lasting != nullptr) {
    transfer.body = haul.lasting + haul.position;
  } else {
    try {
      transfer.body = transport_.pool_.allocate(body_capacity(*payload.stream));
    } catch (...) {
      transport_.free(transfer);
      throw;
    }
    transfer.staged = body_capacity(*payload.stream);
    transport_.staged_bytes_ += transfer.staged;
  }
  const BodyPosition position = haul.position;
  std::memcpy(transfer.behind_envelope(), &position, sizeof position);
  transfer.envelope = {0, 0, payload.serial, label};
  transfer.link = this;
  transfer.haul = &haul;
  transfer.owner = payload.owner;
  ++transfer.owner->unfinished;
  ++bodies_;
  haul.filling = &transfer;
  transport_.filling_.push_back(transfer);
}

void MessageLink::dispatch(Transfer& body) {
  // The receiver would take this body for one that is missing.
  transport_.check_no_loss();
  start_head(body);
  Haul& haul = *std::exchange(body.haul, nullptr);
  haul.filling = nullptr;
  body.unlink();
  body.stage = Transfer::Stage::sending;
  transport_.check(PMPI_Isend(body.body, static_cast<int>(body.envelope.length()), MPI_BYTE,
                              static_cast<int>(peer_), body_tag, transport_.comm_, &body.next_request),
                   "MPI_Isend", true);
  haul.dispatched = position_of(body) + body.envelope.length();
}

bool MessageLink::end_send(const Transfer& transfer) noexcept {
  // Data is delivered in order, so it still needs this rank for as long as any before it does.
  if (transfer.envelope.label.kind == Kind::data) {
    if (transfer.envelope.stamp != data_ended_) return false;
    ++data_ended_;
  }
  --sends_;
  bytes_ -= transfer.capacity;
  if (transfer.body != nullptr) --bodies_;
  transport_.staged_bytes_ -= transfer.capacity + transfer.staged;
  return true;
}

void MessageLink::cut_short(const Label& label, ScheduledRequest& request, OutletState& stream) noexcept {
  if (!stream.asked) return;
  if (stream.haul != nullptr && stream.haul->filling != nullptr) {
    Transfer& unsent = *std::exchange(stream.haul->filling, nullptr);
    --unsent.owner->unfinished;
    --bodies_;
    transport_.staged_bytes_ -= unsent.staged;
    transport_.free(unsent);
  }
  Label cut = label.as(Kind::cut);
  cut.size = stream.haul == nullptr ? 0 : stream.haul->dispatched;
  const Payload nothing{.serial = request.name.serial, .owner = &request};
  try {
    send_in_head(cut, nothing);
  } catch (const std::exception&) {
    transport_.notify_without_memory(peer_, cut, nothing);
  }
}

void MessageLink::release(const Fragment& fragment) noexcept {
  const Envelope& envelope = *fragment.envelope;
  if (carried(envelope) == Carried::in_body) {
    const std::byte* body = fragment.data + fragment.left - envelope.length();
    transport_.pool_.free(const_cast<std::byte*>(body), envelope.length());
  }
  if (carried(envelope) != Carried::in_head) return;
  credit_freed_ += refund(envelope);
  if (credit_freed_ - credit_reported_ < sizes_.credit / 2 || !room_for_control()) return;
  try {
    Label report{};
    report.kind = Kind::credit;
    report.size = credit_freed_;
    send_in_head(report, {});
    credit_reported_ = credit_freed_;
  } catch (const std::exception&) {
    // The next release tries again, and a sender without credit can still ask.
  }
}

bool MessageLink::take(Transfer& head, Receiver& receiver) {
  const Envelope& envelope = head.envelope;
  if (envelope.label.kind == Kind::credit) {
    credit_returned_ = std::max(credit_returned_, envelope.label.size);
    return true;
  }
  // Only data has an order. A notice of failure must overtake data whose sender has given up on it.
  if (envelope.label.kind == Kind::data &&
      (envelope.stamp != data_delivered_ || carried(envelope) != Carried::in_head)) {
    queue(head);
    return true;
  }
  const bool go_on = deliver(head, receiver);
  if (!arriving_.empty()) transport_.note_behind(*this);
  return go_on;
}

void MessageLink::queue(Transfer& head) {
  const bool has_body = carried(head.envelope) == Carried::in_body;
  Transfer& copy = transport_.allocate(has_body ? Transfer::Stage::heard : Transfer::Stage::whole,
                                       has_body ? sizeof(BodyPosition) : head.envelope.length());
  copy.link = this;
  copy.envelope = head.envelope;
  std::memcpy(copy.behind_envelope(), head.behind_envelope(), copy.capacity);
  const auto is_earlier = [&](const Transfer& other) {
    return other.envelope.stamp - data_delivered_ < copy.envelope.stamp - data_delivered_;
  };
  arriving_.insert(std::find_if(arriving_.rbegin(), arriving_.rend(), is_earlier).base(), copy);
  transport_.note_behind(*this);
}

bool MessageLink::catch_up(Receiver& receiver) {
  bool go_on = true;
  std::uint32_t turn = data_delivered_;
  for (auto next = arriving_.begin(); next != arriving_.end() && next->envelope.stamp == turn++;) {
    Transfer& transfer = *next++;
    // Bodies share a tag, so their receives must be posted in the order of their heads.
    if (transfer.stage == Transfer::Stage::heard) receive_body(transfer, receiver);
    if (transfer.stage != Transfer::Stage::whole || transfer.envelope.stamp != data_delivered_) continue;
    go_on = deliver(transfer, receiver);
    transfer.staged = 0;  // the fragment's now
    transport_.free(transfer);
  }
  return go_on;
}

void MessageLink::receive_body(Transfer& transfer, Receiver& receiver) {
  const std::size_t length = transfer.envelope.length();
  const Landing landing = receiver.landing_for(transfer.envelope, position_of(transfer));
  if (landing.owner == nullptr && transfer.staged == 0) {
    transfer.body = transport_.pool_.allocate(length);
    transfer.staged = length;
  }
  const bool in_place = transfer.staged == 0;
  if (in_place) transfer.body = landing.address;
  check_mpi(PMPI_Irecv(transfer.body, static_cast<int>(length), MPI_BYTE, static_cast<int>(peer_), body_tag,
                       transport_.comm_, &transfer.request),
            "MPI_Irecv");
  if (in_place) {
    describe_payload(transfer.envelope, length, Carried::in_place);
    transfer.owner = landing.owner;
    ++transfer.owner->unfinished;
  }
  transfer.stage = Transfer::Stage::receiving;
  transport_.in_flight_.push_back(transfer);
}

bool MessageLink::deliver(Transfer& transfer, Receiver& receiver) {
  const bool in_head = carried(transfer.envelope) == Carried::in_head;
  Fragment fragment{*this, transfer.envelope, in_head ? transfer.behind_envelope() : transfer.body, !in_head};
  const bool go_on = receiver.accept(fragment);
  if (transfer.envelope.label.kind == Kind::data) ++data_delivered_;
  return go_on;
}

}  // namespace hnbc::detail
