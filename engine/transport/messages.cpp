#include "engine/transport/messages.hpp"

#include <algorithm>

#include "engine/mpi_support.hpp"

namespace hnbc::detail {
namespace {

constexpr int message_tag = 0;
constexpr std::size_t fragments_of_credit = 8;
constexpr std::size_t fragments_in_flight = 4;  ///< per link, in bytes
constexpr std::size_t sends_in_flight = 64;     ///< per link
/// Beyond this in all, a link with nothing in flight may send one short fragment, and the others wait.
constexpr std::size_t staged_fragments = 16;
constexpr std::size_t transfers_per_poll = 8;

/// The payload starts right behind the envelope, so that one MPI message carries both.
std::byte* payload_of(Transfer& transfer) { return reinterpret_cast<std::byte*>(&transfer + 1); }

Transfer& transfer_of(const Fragment& fragment) {
  const std::byte* payload = fragment.data + fragment.left - fragment.envelope->length();
  return *(reinterpret_cast<Transfer*>(const_cast<std::byte*>(payload)) - 1);
}

bool has_ended(Transfer& transfer) {
  int ended = 0;
  check_mpi(PMPI_Test(&transfer.request, &ended, MPI_STATUS_IGNORE), "MPI_Test");
  return ended != 0;
}

}  // namespace

MessageLink::MessageLink(Messages& transport, PeerId peer)
    : Link{fragments_of_credit * transport.fragment_bytes_}, transport_{transport}, peer_{peer} {}

bool MessageLink::room_for_control() { return sends_ < sends_in_flight; }

std::size_t MessageLink::room(std::size_t wanted, OutletState& /*stream*/) {
  const std::size_t fragment = transport_.fragment_bytes_;
  if (!room_for_control()) return no_room;
  if (wanted <= fragment / 16) return wanted;
  if (transport_.bytes_in_flight_ >= staged_fragments * fragment)
    return sends_ == 0 ? fragment / 16 : no_room;
  return bytes_ < fragments_in_flight * fragment ? std::min(wanted, fragment) : no_room;
}

void MessageLink::send(const Label& label, Payload& payload) {
  Transfer& transfer = transport_.allocate(*this, payload.length);
  transfer.envelope = {0, Envelope::pack(payload.length), payload.serial, label};
  payload.from.read(payload_of(transfer), transfer.length);
  const int code =
      PMPI_Isend(&transfer.envelope, static_cast<int>(sizeof(Envelope) + transfer.length), MPI_BYTE,
                 static_cast<int>(peer_), message_tag, transport_.comm_, &transfer.request);
  if (code != MPI_SUCCESS) transport_.free(transfer);
  check_mpi(code, "MPI_Isend");

  transfer.owner = payload.owner;
  if (transfer.owner != nullptr) ++transfer.owner->unfinished;
  if (label.kind == Kind::data) transfer.number = data_sent_++;
  ++sends_;
  bytes_ += transfer.length;
  transport_.bytes_in_flight_ += transfer.length;
  ++transport_.sent_to_[index(peer_)];
  transport_.sending_.push_back(transfer);
}

void MessageLink::release(const Fragment& fragment) noexcept {
  credit_freed_ += refund(*fragment.envelope);
  transport_.free(transfer_of(fragment));
  if (credit_freed_ - credit_reported_ < credit() / 4 || !room_for_control()) return;
  try {
    Label report{};
    report.kind = Kind::credit;
    report.size = credit_freed_;
    Payload nothing;
    send(report, nothing);
    credit_reported_ = credit_freed_;
  } catch (const std::exception&) {
    // The next release tries again, and a sender without credit can still ask.
  }
}

Messages::Messages(MPI_Comm comm, std::size_t fragment_bytes)
    : comm_{comm}, fragment_bytes_{fragment_bytes}, links_(size_of(comm)), sent_to_(links_.size()) {
  arriving_.reserve(links_.size());
}

[[gnu::noinline]] Link& Messages::link(PeerId peer) {
  std::unique_ptr<MessageLink>& link = links_[index(peer)];
  if (!link) link = std::make_unique<MessageLink>(*this, peer);
  return *link;
}

Transfer& Messages::allocate(MessageLink& link, std::size_t length) {
  return *new (pool_.allocate(sizeof(Transfer) + length)) Transfer{{}, &link, length};
}

void Messages::free(Transfer& transfer) noexcept {
  const std::size_t length = transfer.length;
  transfer.~Transfer();
  pool_.free(&transfer, sizeof(Transfer) + length);
}

[[gnu::noinline]] bool Messages::poll(Receiver& receiver) {
  bool worked = poll_sends(receiver);
  worked |= poll_arrivals(receiver);
  for (std::size_t turn = 0; turn < transfers_per_poll && poll_probe(receiver); ++turn) worked = true;
  return worked;
}

bool Messages::poll_sends(Receiver& receiver) {
  bool worked = false;
  for (std::size_t turn = 0; turn < transfers_per_poll && !sending_.empty(); ++turn) {
    Transfer& transfer = sending_.front();
    // Data is delivered in order, so it still needs this rank for as long as any before it does.
    const bool is_data = transfer.envelope.label.kind == Kind::data;
    const bool must_wait = is_data && transfer.number != transfer.link->data_ended_;
    if (must_wait || !has_ended(transfer)) {
      transfer.unlink();
      sending_.push_back(transfer);
      if (must_wait) continue;
      break;
    }
    if (is_data) ++transfer.link->data_ended_;
    ScheduledRequest* owner = transfer.owner;
    --transfer.link->sends_;
    transfer.link->bytes_ -= transfer.length;
    bytes_in_flight_ -= transfer.length;
    free(transfer);
    if (owner != nullptr) receiver.sent(*owner);
    worked = true;
  }
  return worked;
}

bool Messages::poll_probe(Receiver& receiver) {
  if (!probed_) {
    Probed probed{};
    int found = 0;
    check_mpi(PMPI_Improbe(MPI_ANY_SOURCE, message_tag, comm_, &found, &probed.message, &probed.status),
              "MPI_Improbe");
    if (found == 0) return false;
    probed_ = probed;
  }
  int bytes = 0;
  check_mpi(PMPI_Get_count(&probed_->status, MPI_BYTE, &bytes), "MPI_Get_count");
  auto& from = static_cast<MessageLink&>(link(static_cast<PeerId>(probed_->status.MPI_SOURCE)));
  Transfer& transfer = allocate(from, static_cast<std::size_t>(bytes) - sizeof(Envelope));
  const int code = PMPI_Imrecv(&transfer.envelope, bytes, MPI_BYTE, &probed_->message, &transfer.request);
  probed_.reset();
  ++received_;
  if (code != MPI_SUCCESS) free(transfer);
  check_mpi(code, "MPI_Imrecv");

  if (!std::exchange(from.listed_, true)) arriving_.push_back(&from);
  from.arriving_.push_back(transfer);
  // Only data has an order. A notice of failure must overtake data whose sender has given up on it.
  if (has_ended(transfer) &&
      (transfer.envelope.label.kind != Kind::data || &from.arriving_.front() == &transfer)) {
    deliver(transfer, receiver);
  }
  return true;
}

bool Messages::poll_arrivals(Receiver& receiver) {
  bool worked = false;
  for (std::size_t turns = std::min(arriving_.size(), transfers_per_poll); turns != 0; --turns) {
    if (++next_arriving_ >= arriving_.size()) next_arriving_ = 0;
    MessageLink& from = *arriving_[next_arriving_];
    if (!from.arriving_.empty() && has_ended(from.arriving_.front())) {
      deliver(from.arriving_.front(), receiver);
      worked = true;
    }
    if (from.arriving_.empty()) {
      from.listed_ = false;
      arriving_[next_arriving_] = arriving_.back();
      arriving_.pop_back();
    }
  }
  return worked;
}

void Messages::deliver(Transfer& transfer, Receiver& receiver) {
  MessageLink& from = *transfer.link;
  if (transfer.envelope.label.kind == Kind::credit) {
    from.credit_returned_ = std::max(from.credit_returned_, transfer.envelope.label.size);
    return free(transfer);
  }
  const auto behind = std::next(from.arriving_.iterator_to(transfer));
  transfer.unlink();
  Fragment fragment{from, transfer.envelope, payload_of(transfer), true};
  try {
    receiver.accept(fragment);
  } catch (...) {
    from.arriving_.insert(behind, transfer);
    throw;
  }
}

void Messages::notify_without_memory(PeerId peer, const Label& label, const Payload& payload) noexcept {
  struct {
    Envelope envelope;
    std::byte reason[128];
  } notice{};
  const std::size_t length = std::min(payload.length, sizeof notice.reason);
  notice.envelope = {0, Envelope::pack(length), payload.serial, label};
  payload.from.read(notice.reason, length);
  const int code = PMPI_Send(&notice, static_cast<int>(sizeof(Envelope) + length), MPI_BYTE,
                             static_cast<int>(peer), message_tag, comm_);
  if (code == MPI_SUCCESS) ++sent_to_[index(peer)];
}

void Messages::disown(ScheduledRequest& owner) noexcept {
  for (Transfer& transfer : sending_) {
    if (transfer.owner == &owner) {
      transfer.owner = nullptr;
      --owner.unfinished;
    }
  }
}

void Messages::retire() {
  check_mpi(
      PMPI_Ireduce_scatter_block(sent_to_.data(), &expected_, 1, MPI_UINT64_T, MPI_SUM, comm_, &census_),
      "MPI_Ireduce_scatter_block");
}

bool Messages::drained() {
  struct Discard final : Receiver {
    explicit Discard(Messages& of) : transport{of} {}
    bool accept(Fragment& fragment) override {
      transport.free(transfer_of(fragment));
      return true;
    }
    void sent(ScheduledRequest& /*owner*/) noexcept override {}
    Messages& transport;
  } discard{*this};
  while (poll(discard)) {
  }
  int counted = 0;
  check_mpi(PMPI_Test(&census_, &counted, MPI_STATUS_IGNORE), "MPI_Test");
  return counted != 0 && received_ == expected_ && sending_.empty() && arriving_.empty();
}

}  // namespace hnbc::detail
