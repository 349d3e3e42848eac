#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <exception>
#include <utility>

#include "engine/transport/arena_map.hpp"
#include "engine/transport/link.hpp"
#include "engine/transport/shared_heap.hpp"

namespace hnbc::detail {

// A loan is a fragment that stays in its sender's buffer, in the shared heap. It holds the number of a chunk,
// though none of its bytes, and comes back as chunks do. Until then it keeps the sender's request unfinished.
//
// The receiver may never look at it, if either request has failed or it has got the bytes by other means. So
// it claims a loan once its request is running, and the sender can recall those that are not claimed.

/// The sender's end of one link's loans.
class Lender {
 public:
  Lender(LoanState& state, const Receipts& theirs) : state_{state}, theirs_{theirs} {}

  /// Whether the peer has mapped the heap. If not, it is asked to, and will do so with the next chunk.
  [[nodiscard]] bool may_lend(const SharedHeap& heap) {
    if (state_.reach.load(std::memory_order_relaxed) == 0) {
      state_.heap = heap.address();
      state_.reach.store(heap.reach(), std::memory_order_release);  // pairs with Borrower::look_for_heap
    }
    return theirs_.maps_heap.load(std::memory_order_acquire);
  }

  /// Before the loan's record is published, which orders this too.
  void lend(std::uint8_t chunk, const Payload& payload) {
    loans_[chunk] = {payload.owner, payload.stream};
    ++payload.owner->unfinished;
    out_ |= std::uint64_t{1} << chunk;
    state_.unclaimed.fetch_or(std::uint64_t{1} << chunk, std::memory_order_relaxed);
  }

  /// A bit for the chunk of each loan that keeps its request unfinished.
  [[nodiscard]] std::uint64_t out() const { return out_; }

  /// Ends the loans that have `returned`, and those that can be recalled. It answers whether there were any.
  bool settle(std::uint64_t returned, Receiver& receiver) {
    std::uint64_t unwanted = 0;
    for (std::uint64_t rest = out_; rest != 0; rest &= rest - 1) {
      const Loan& loan = loans_[std::countr_zero(rest)];
      if (loan.owner->error || loan.stream->taken) unwanted |= rest & -rest;
    }
    if (unwanted != 0) unwanted &= state_.unclaimed.fetch_and(~unwanted, std::memory_order_relaxed);
    const std::uint64_t ended = out_ & (returned | unwanted);
    out_ ^= ended;
    for (std::uint64_t rest = ended; rest != 0; rest &= rest - 1)
      receiver.let_go(*loans_[std::countr_zero(rest)].owner);
    return ended != 0;
  }

 private:
  struct Loan {
    ScheduledRequest* owner;
    const OutletState* stream;
  };

  std::uint64_t out_ = 0;
  LoanState& state_;
  const Receipts& theirs_;
  std::array<Loan, ArenaMap::chunk_count> loans_{};
};

/// The receiver's end.
class Borrower {
 public:
  Borrower(LoanState& state, Receipts& mine) : state_{state}, mine_{mine} {}

  /// Maps the peer's heap if it has asked for that. If the system refuses, the peer goes on with chunks.
  void look_for_heap() noexcept {
    if (has_tried_ || state_.reach.load(std::memory_order_acquire) == 0) return;
    has_tried_ = true;
    try {
      heap_ = Arena::open(state_.heap, state_.reach.load(std::memory_order_relaxed));
      mine_.maps_heap.store(true, std::memory_order_release);
    } catch (const std::exception&) {
      // Only speed is lost.
    }
  }

  [[nodiscard]] const std::byte* bytes_at(HeapOffset offset) const {
    return heap_.data() + static_cast<std::size_t>(offset);
  }

  /// Answers false if it has been recalled. The one word decides that race, so no ordering is needed.
  [[nodiscard]] bool claim(std::uint8_t chunk) {
    const std::uint64_t bit = std::uint64_t{1} << chunk;
    return (state_.unclaimed.fetch_and(~bit, std::memory_order_relaxed) & bit) != 0;
  }

 private:
  LoanState& state_;
  Receipts& mine_;
  bool has_tried_ = false;
  Arena heap_;
};

}  // namespace hnbc::detail
