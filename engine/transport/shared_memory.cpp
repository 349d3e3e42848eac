#include "engine/transport/shared_memory.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "hnbc/op.hpp"

namespace hnbc::detail {
namespace {

/// How many chunks one peer may hold.
constexpr int chunks_per_peer = 24;
/// These last free chunks are kept for messages that have none, since the others may be waiting for those.
constexpr int reserved_chunks = 8;
/// How many one message may hold, and how many a sender goes round before it takes any other. With fewer it
/// would meet lines that their reader still holds, and ranks that share a core would switch more often.
constexpr int chunk_window = 16;
/// How long a sender waits for a chunk before it takes the ring instead.
constexpr std::chrono::milliseconds chunk_patience{1};

/// Added to the number of a chunk that stands for a loan, whose place in the heap follows the envelope.
constexpr std::uint8_t loan_mark = 0x40;
/// A loan may be longer than a chunk, since each costs both ends a contended cache line.
constexpr std::size_t chunks_per_loan = 2;

std::uint8_t chunk_of(const Envelope& envelope) { return envelope.chunk() % loan_mark; }
bool is_loan(const Envelope& envelope) { return envelope.chunk() >= loan_mark; }

constexpr std::size_t links_per_poll = 16;
constexpr int records_per_poll = 32;

/// For a counter with one writer, which needs no atomic read-modify-write.
std::uint64_t own_value(const std::atomic<std::uint64_t>& counter) {
  return counter.load(std::memory_order_relaxed);
}

}  // namespace

SharedMemoryLink::SharedMemoryLink(SharedMemory& transport, Neighbour neighbour)
    : Link{{.credit = chunks_per_peer * transport.map_.chunk_bytes(),
            .window = chunks_per_peer * transport.map_.chunk_bytes()}},
      transport_{transport},
      neighbour_{std::move(neighbour)},
      longest_inline_{std::min(transport.map_.longest_record(), transport.map_.chunk_bytes() / 4)},
      notice_reserve_{transport.map_.ring_cells() * cache_line / 8},
      out_{transport.arena_.data() + transport.map_.ring(neighbour_.slot), transport.map_.ring_cells()},
      their_receipts_{pair_state(transport.arena_, neighbour_.slot).receipts},
      writer_{neighbour_.distance, transport.tile_},
      lender_{pair_state(transport.arena_, neighbour_.slot).loans, their_receipts_},
      in_{neighbour_.arena.data() + transport.map_.ring(transport.self_), transport.map_.ring_cells()},
      my_receipts_{pair_state(neighbour_.arena, transport.self_).receipts},
      single_copy_{neighbour_.arena.address().process, pair_state(transport.arena_, neighbour_.slot).offers,
                   pair_state(neighbour_.arena, transport.self_).offers},
      borrower_{pair_state(neighbour_.arena, transport.self_).loans, my_receipts_} {
  single_copy = &single_copy_;
}

PairState& SharedMemoryLink::pair_state(const Arena& arena, Slot reader) const {
  return *reinterpret_cast<PairState*>(arena.data() + transport_.map_.pair_state(reader));
}

bool SharedMemoryLink::ring_fits(std::size_t payload) {
  return out_.fits(payload, cells_consumed_) ||
         out_.fits(payload, cells_consumed_ = their_receipts_.cells.load(std::memory_order_acquire));
}

std::size_t SharedMemoryLink::room(std::size_t wanted, OutletState& stream) {
  if (wanted > longest_inline_) return room_for_long(wanted, stream);
  return ring_has_room(wanted) ? wanted : no_room;
}

[[gnu::noinline]] std::size_t SharedMemoryLink::room_for_long(std::size_t wanted, OutletState& stream) {
  // Looking at the receipts costs a cache miss, so it is put off until a window's worth of chunks is out.
  if (std::popcount(chunks_lent_) >= chunk_window) collect_chunks();
  if (std::popcount(transport_.free_chunks_) <= reserved_chunks ||
      std::countr_zero(transport_.free_chunks_) >= chunk_window) {
    for (const auto& link : transport_.links_) link->collect_chunks();
  }
  const int held = chunks_held_by(stream);
  if (chunk_available(held)) {
    starved_since_.reset();
    const std::size_t most = (stream.loan ? chunks_per_loan : 1) * transport_.map_.chunk_bytes();
    return ring_has_room(0) ? std::min(wanted, most) : no_room;
  }
  // A message's own chunk comes back as soon as more of it would be of any use.
  if (held != 0) return no_room;
  // Half of the ring stays free for the notices of takeovers, which an absent peer must not hold up.
  const std::size_t spare = transport_.map_.ring_cells() * cache_line / 2;
  return out_of_patience() && ring_has_room(longest_inline_ + spare) ? longest_inline_ : no_room;
}

std::size_t SharedMemoryLink::room_for_notice() {
  if (room_for_control()) return longest_notice;
  constexpr std::size_t brief = 2 * cache_line - sizeof(Envelope);
  return ring_fits(brief) ? brief : no_room;
}

int SharedMemoryLink::chunks_held_by(OutletState& stream) const {
  stream.chunks &= chunks_lent_;
  for (std::uint64_t rest = stream.chunks; rest != 0; rest &= rest - 1) {
    if (borrowers_[std::countr_zero(rest)] != &stream) stream.chunks ^= rest & -rest;
  }
  return std::popcount(stream.chunks);
}

bool SharedMemoryLink::chunk_available(int held) const {
  return held < chunk_window && std::popcount(chunks_lent_) < chunks_per_peer &&
         std::popcount(transport_.free_chunks_) > (held == 0 ? 0 : reserved_chunks);
}

bool SharedMemoryLink::out_of_patience() {
  const Clock::time_point now = Clock::now();
  if (!starved_since_) starved_since_ = now;
  return now - *starved_since_ > chunk_patience;
}

bool SharedMemoryLink::lags() {
  // Tasks that wait for a full ring get no turns in which to lose their patience.
  if (!room_for_control()) return true;
  collect_chunks();
  // Chunks may be lacking because other peers hold them.
  if (chunks_lent_ == 0) return !has_credit(transport_.map_.chunk_bytes());
  const Clock::time_point now = Clock::now();
  if (!lagging_since_) lagging_since_ = now;
  return now - *lagging_since_ > transport_.lag_patience_;
}

void SharedMemoryLink::collect_chunks() {
  if (chunks_lent_ == 0) return;
  // The number of a loan stays taken until that has been settled.
  std::uint64_t returned =
      (chunks_flipped_ ^ their_receipts_.chunks.load(std::memory_order_acquire)) & ~lender_.out();
  if (returned != 0) lagging_since_.reset();
  chunks_flipped_ ^= returned;
  chunks_lent_ ^= returned;
  for (; returned != 0; returned &= returned - 1) {
    const int chunk = std::countr_zero(returned);
    if (--transport_.readers_[chunk] == 0) transport_.free_chunks_ |= std::uint64_t{1} << chunk;
  }
}

[[gnu::noinline]] bool SharedMemoryLink::settle_loans(Receiver& receiver) {
  return lender_.settle(chunks_flipped_ ^ their_receipts_.chunks.load(std::memory_order_acquire), receiver);
}

void SharedMemoryLink::send(const Label& label, Payload& payload) {
  if (payload.length > longest_inline_ && label.kind == Kind::data) return send_in_chunk(label, payload);
  out_.write(label, payload, no_chunk);
}

[[gnu::noinline]] void SharedMemoryLink::send_in_chunk(const Label& label, Payload& payload) {
  if (!payload.chunk) {
    // The lowest free chunk, so that a quiet node touches few pages.
    payload.chunk = static_cast<std::uint8_t>(std::countr_zero(transport_.free_chunks_));
    transport_.free_chunks_ &= transport_.free_chunks_ - 1;
  }
  const std::optional<HeapOffset> loan = payload.stream->loan;
  if (loan) {
    const HeapOffset offset{index(*loan) + payload.position};
    std::memcpy(out_.next_remark(), &offset, sizeof offset);
    lender_.lend(*payload.chunk, payload);
  } else if (!std::exchange(payload.chunk_is_filled, true)) {
    writer_.write(transport_.arena_.data() + transport_.map_.chunk(*payload.chunk), payload.from,
                  payload.length);
  }
  ++transport_.readers_[*payload.chunk];
  chunks_lent_ |= std::uint64_t{1} << *payload.chunk;
  payload.stream->chunks |= std::uint64_t{1} << *payload.chunk;
  borrowers_[*payload.chunk] = payload.stream;
  out_.write(label, payload, loan ? *payload.chunk + loan_mark : *payload.chunk);
}

[[gnu::noinline]] const std::byte* SharedMemoryLink::bytes_in_chunk(const Envelope& envelope) {
  if (is_loan(envelope))
    return borrower_.bytes_at(load<HeapOffset>(reinterpret_cast<const std::byte*>(&envelope + 1)));
  borrower_.look_for_heap();
  return neighbour_.arena.data() + transport_.map_.chunk(envelope.chunk());
}

bool SharedMemoryLink::claim(const Fragment& fragment) noexcept {
  return !is_loan(*fragment.envelope) || borrower_.claim(chunk_of(*fragment.envelope));
}

inline SharedMemoryLink::Polled SharedMemoryLink::poll(Receiver& receiver) {
  for (int taken = 0; taken < records_per_poll; ++taken) {
    const Envelope* envelope = in_.peek();
    if (envelope == nullptr) return taken == 0 ? Polled::nothing : Polled::something;

    const bool in_chunk = envelope->chunk() != no_chunk;
    const std::size_t length = envelope->length();
    const std::byte* data =
        in_chunk ? bytes_in_chunk(*envelope) : reinterpret_cast<const std::byte*>(envelope + 1);
    Fragment fragment{*this, *envelope, data, in_chunk};
    const bool go_on = receiver.accept(fragment);
    in_.pop(in_chunk ? 0 : length);
    my_receipts_.cells.store(in_.position(), std::memory_order_release);
    if (!go_on) return Polled::enough;
    // One chunk at a time, so that sending and receiving take turns.
    if (in_chunk) break;
  }
  return Polled::something;
}

void SharedMemoryLink::release(const Fragment& fragment) noexcept {
  my_receipts_.credit.store(own_value(my_receipts_.credit) + refund(*fragment.envelope),
                            std::memory_order_release);
  if (fragment.lent) {
    const std::uint64_t bit = std::uint64_t{1} << chunk_of(*fragment.envelope);
    my_receipts_.chunks.store(own_value(my_receipts_.chunks) ^ bit, std::memory_order_release);
  }
}

SharedMemory::SharedMemory(const ArenaMap& map, Slot self, Arena own, std::vector<Neighbour> neighbours,
                           Cores cores)
    : map_{map}, self_{self}, arena_{std::move(own)}, lag_patience_{cores == Cores::shared ? 1000 : 100} {
  // Their page faults would make each of the first long calls several times as slow.
  std::memset(arena_.data() + map_.chunk(0), 0, chunk_window * map_.chunk_bytes());
  for (Neighbour& neighbour : neighbours) {
    links_.push_back(std::make_unique<SharedMemoryLink>(*this, std::move(neighbour)));
  }
}

int SharedMemory::single_copy_refusal() const {
  int refusal = 0;
  for (const auto& link : links_) refusal = std::max(refusal, link->single_copy_.refusal());
  return refusal;
}

bool SharedMemory::poll(Receiver& receiver) {
  using Polled = SharedMemoryLink::Polled;
  bool worked = false;
  for (std::size_t turns = std::min(links_.size(), links_per_poll); turns != 0; --turns) {
    SharedMemoryLink& link = *links_[next_to_poll_];
    if (++next_to_poll_ == links_.size()) next_to_poll_ = 0;
    if (link.lender_.out() != 0) [[unlikely]]
      worked |= link.settle_loans(receiver);
    const Polled polled = link.poll(receiver);
    if (polled == Polled::enough) return true;
    worked |= polled == Polled::something;
  }
  return worked;
}

}  // namespace hnbc::detail
