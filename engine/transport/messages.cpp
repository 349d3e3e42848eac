#include "engine/transport/messages.hpp"

#include <algorithm>
#include <array>

#include "engine/library/mpi_hook.hpp"
#include "engine/library/mpi_support.hpp"
#include "engine/library/tests_in_poll.hpp"

namespace hnbc::detail {
namespace {

constexpr std::size_t usual_listeners = 4;
constexpr std::size_t transfers_per_poll = 16;
/// A body whose message has not grown for this many polls is sent as it is.
constexpr std::uint8_t patience_for_more = 2;
/// How many polls may hear nothing before the oldest listener is suspected of being stuck.
constexpr std::uint32_t patience_for_oldest = 64;
/// A receiver that polls takes word of a failure well within this, and then needs no more of its sender.
constexpr std::chrono::seconds patience_for_notice{1};

std::size_t longest_head(const MessageSizes& sizes) { return std::max(sizes.fragment, longest_notice); }

}  // namespace

Messages::Messages(MPI_Comm comm, std::size_t chunk_bytes, Cores cores)
    : comm_{comm}, sizes_{chunk_bytes}, cores_{cores}, links_(size_of(comm)), sent_to_(links_.size()) {
  // The first poll posts them, since an engine that could not be made is never drained.
  for (std::size_t made = 0; made < usual_listeners; ++made)
    unposted_.push_back(allocate(Transfer::Stage::listening, longest_head(sizes_)));
}

[[gnu::noinline]] MessageLink& Messages::link(PeerId peer) {
  std::unique_ptr<MessageLink>& link = links_[index(peer)];
  if (!link) link = std::make_unique<MessageLink>(*this, peer);
  return *link;
}

void Messages::check(int code, const char* call, bool message_is_gone) {
  if (code == MPI_SUCCESS) [[likely]]
    return;
  if (message_is_gone && !has_lost_one()) loss_ = {code, call};
  throw_mpi_failure(code, call);
}

void Messages::check_no_loss() const { check_mpi(loss_.code, loss_.call); }

Transfer& Messages::allocate(Transfer::Stage stage, std::size_t capacity) {
  return *new (pool_.allocate(sizeof(Transfer) + capacity)) Transfer{stage, capacity};
}

void Messages::free(Transfer& transfer) noexcept {
  if (transfer.staged != 0) pool_.free(transfer.body, transfer.staged);
  const std::size_t capacity = transfer.capacity;
  transfer.~Transfer();
  pool_.free(&transfer, sizeof(Transfer) + capacity);
}

/// A test that finds nothing makes MPI poll its devices. So there are at most two, and
/// none once the receiver has all that it wants.
[[gnu::noinline]] bool Messages::poll(Receiver& receiver) {
  const KeepCore keep{cores_};
  check_no_loss();
  go_on_ = true;
  listen();
  bool worked = dispatch_idle_bodies();
  worked |= poll_transfers(receiver);
  worked |= catch_up(receiver);
  if (!go_on_) return true;

  if (hear(listeners_.front(), receiver)) {
    silent_polls_ = 0;
  } else if (++silent_polls_ < patience_for_oldest) {
    return worked;
  } else if (!hear_past_the_oldest(receiver)) {
    silent_polls_ = 0;
    return worked;
  }
  catch_up(receiver);
  listen();
  return true;
}

bool Messages::dispatch_idle_bodies() {
  // A body that is filling counts as work, so that a caller who tests does not leave it unsent.
  const bool any = !filling_.empty();
  for (auto next = filling_.begin(); next != filling_.end();) {
    Transfer& body = *next++;
    if (++body.idle_polls > patience_for_more) body.link->dispatch(body);
  }
  return any;
}

bool Messages::poll_transfers(Receiver& receiver) {
  std::array<Transfer*, transfers_per_poll> transfers;   // NOLINT: these are filled as far as they are read
  std::array<MPI_Request, transfers_per_poll> requests;  // NOLINT
  std::array<int, transfers_per_poll> indices;           // NOLINT
  std::size_t count = 0;
  auto next = in_flight_.begin();
  for (; next != in_flight_.end() && count < transfers_per_poll; ++next, ++count) {
    transfers[count] = &*next;
    requests[count] = next->request;
  }
  if (count == 0) return false;
  int ended = 0;
  const int code = test_some_in_poll({requests.data(), count}, &ended, indices.data());
  bool any_gone = false;
  for (std::size_t which = 0; which < count; ++which)
    any_gone |= std::exchange(transfers[which]->request, requests[which]) != requests[which];
  check(code, "MPI_Testsome", any_gone);

  // The others' turn is next.
  if (next != in_flight_.end()) in_flight_.splice(in_flight_.end(), in_flight_, in_flight_.begin(), next);
  bool worked = ended > 0;
  for (std::size_t which = 0; which < count; ++which) {
    Transfer& transfer = *transfers[which];
    if (transfer.request == MPI_REQUEST_NULL) std::swap(transfer.request, transfer.next_request);
    worked |=
        transfer.request == MPI_REQUEST_NULL ? end(transfer, receiver) : lose_patience(transfer, receiver);
  }
  return worked;
}

/// For a transfer that MPI is done with. It answers whether that has ended it.
bool Messages::end(Transfer& transfer, Receiver& receiver) noexcept {
  ScheduledRequest* const owner = transfer.owner;
  if (transfer.stage == Transfer::Stage::receiving) {
    transfer.stage = Transfer::Stage::whole;
    transfer.in_flight.unlink();
    note_behind(*transfer.link);
  } else {
    if (!transfer.link->end_send(transfer)) return false;
    free(transfer);
  }
  if (owner != nullptr) go_on_ = receiver.let_go(*owner);
  return true;
}

/// Word of a failure may go to a rank that has finished. If MPI's queue to that rank is full, even so short a
/// send ends only in its next call. So the request ends without it, and MPI sends it when it can. The answer
/// is whether that has happened now.
bool Messages::lose_patience(Transfer& transfer, Receiver& receiver) noexcept {
  const Kind kind = transfer.envelope.label.kind;
  if ((kind != Kind::failure && kind != Kind::cut) || transfer.owner == nullptr) return false;
  const auto now = std::chrono::steady_clock::now();
  if (!transfer.awaited_since) transfer.awaited_since = now;
  if (now - *transfer.awaited_since < patience_for_notice) return false;
  go_on_ = receiver.let_go(*std::exchange(transfer.owner, nullptr));
  return true;
}

bool Messages::catch_up(Receiver& receiver) {
  const bool any = !behind_.empty();
  for (; !behind_.empty(); behind_.pop_front()) go_on_ &= behind_.front().catch_up(receiver);
  return any;
}

void Messages::listen() {
  while (!unposted_.empty()) {
    Transfer& listener = unposted_.front();
    check_mpi(PMPI_Irecv(&listener.envelope, static_cast<int>(sizeof(Envelope) + listener.capacity), MPI_BYTE,
                         MPI_ANY_SOURCE, head_tag, comm_, &listener.request),
              "MPI_Irecv");
    listener.unlink();
    listeners_.push_back(listener);
  }
}

/// Answers whether the listener had a head. If it throws, the listener keeps that for the next time.
bool Messages::hear(Transfer& listener, Receiver& receiver) {
  if (listener.stage == Transfer::Stage::listening) {
    int heard = 0;
    MPI_Status status;
    const int code = test_in_poll(&listener.request, &heard, &status);
    check(code, "MPI_Test", listener.request == MPI_REQUEST_NULL);
    if (heard == 0) return false;
    listener.stage = Transfer::Stage::heard;
    listener.sender = static_cast<PeerId>(status.MPI_SOURCE);
  }
  go_on_ &= link(listener.sender).take(listener, receiver);
  ++received_;
  listener.stage = Transfer::Stage::listening;
  listener.unlink();
  if (surplus_listeners_ == 0) {
    unposted_.push_back(listener);
  } else {
    --surplus_listeners_;
    free(listener);
  }
  return true;
}

/// Beyond its eager limit, MPI may need a head's sender to finish the receive. An absent one must not keep
/// the others from being heard, however many listeners it has taken.
[[gnu::noinline]] bool Messages::hear_past_the_oldest(Receiver& receiver) {
  for (Transfer& listener : listeners_) {
    if (hear(listener, receiver)) return true;
  }
  if (probed_ == MPI_MESSAGE_NULL) {
    if (!may_probe()) return false;
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    check_mpi(PMPI_Improbe(MPI_ANY_SOURCE, head_tag, comm_, &found, &message, MPI_STATUS_IGNORE),
              "MPI_Improbe");
    if (found == 0) return false;
    probed_ = message;
  }
  Transfer& listener = allocate(Transfer::Stage::listening, longest_head(sizes_));
  const int code = PMPI_Imrecv(&listener.envelope, static_cast<int>(sizeof(Envelope) + listener.capacity),
                               MPI_BYTE, &probed_, &listener.request);
  if (code != MPI_SUCCESS) free(listener);
  check(code, "MPI_Imrecv", probed_ == MPI_MESSAGE_NULL);
  probed_ = MPI_MESSAGE_NULL;
  listeners_.push_back(listener);
  ++surplus_listeners_;
  hear(listener, receiver);
  return true;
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
                             static_cast<int>(peer), head_tag, comm_);
  if (code == MPI_SUCCESS) ++sent_to_[index(peer)];
}

void Messages::disown(ScheduledRequest& owner, Part part) noexcept {
  for (Transfer& transfer : in_flight_) {
    if (transfer.owner == &owner &&
        (transfer.body == nullptr || (part == Part::heads_and_bodies && transfer.staged != 0))) {
      transfer.owner = nullptr;
      --owner.unfinished;
    }
  }
}

std::vector<PeerId> Messages::receivers_of(const ScheduledRequest& owner) const {
  std::vector<PeerId> peers;
  for (const Transfer& transfer : in_flight_) {
    if (transfer.owner == &owner) peers.push_back(transfer.link->peer());
  }
  return peers;
}

bool Messages::drained() {
  if (stage_ == Stage::open) {
    check_mpi(
        PMPI_Ireduce_scatter_block(sent_to_.data(), &expected_, 1, MPI_UINT64_T, MPI_SUM, comm_, &census_),
        "MPI_Ireduce_scatter_block");
    stage_ = Stage::counting;
  }
  if (stage_ == Stage::counting && !counted_in()) return false;
  stage_ = Stage::empty;
  for (Transfer& listener : listeners_) {
    if (listener.request == MPI_REQUEST_NULL) continue;
    check_mpi(PMPI_Cancel(&listener.request), "MPI_Cancel");
    check_mpi(PMPI_Wait(&listener.request, MPI_STATUS_IGNORE), "MPI_Wait");
  }
  return true;
}

/// Whether all that any rank has sent to this one has come, and all that this one has sent has gone.
bool Messages::counted_in() {
  struct Discard final : Receiver {
    bool accept(Fragment& fragment) override {
      // Releasing a head might report credit, after the census.
      if (fragment.lent) fragment.link->release(fragment);
      return true;
    }
    Landing landing_for(const Envelope& /*envelope*/, std::size_t /*position*/) noexcept override {
      return {};
    }
    bool let_go(ScheduledRequest& /*owner*/) noexcept override { return true; }
  } discard;
  while (poll(discard)) {
  }
  int counted = 0;
  const bool was_pending = census_ != MPI_REQUEST_NULL;
  const int code = PMPI_Test(&census_, &counted, MPI_STATUS_IGNORE);
  check(code, "MPI_Test", was_pending && census_ == MPI_REQUEST_NULL);
  return counted != 0 && received_ == expected_ && in_flight_.empty();
}

}  // namespace hnbc::detail
