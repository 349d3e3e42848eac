#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/transport/arena.hpp"
#include "engine/transport/arena_map.hpp"
#include "engine/transport/chunk_writer.hpp"
#include "engine/transport/link.hpp"
#include "engine/transport/loans.hpp"
#include "engine/transport/ring.hpp"

namespace hnbc::detail {

class SharedMemory;

/// A process whose arena this one has mapped, and the other way round.
struct Neighbour {
  PeerId peer;
  Slot slot;
  Arena arena;
  ChunkWriter::Reader distance;
};

/// Short fragments travel in the pair's ring. Long ones go in a chunk of the sender, and the ring
/// carries only their envelope. When chunks do not come back, long data too takes the ring, in pieces.
class SharedMemoryLink final : public Link {
 public:
  SharedMemoryLink(SharedMemory& transport, Neighbour neighbour);

  [[nodiscard]] PeerId peer() const { return neighbour_.peer; }

  std::size_t room(std::size_t wanted, OutletState& stream) override;
  bool room_for_control() override { return ring_has_room(longest_notice); }
  std::size_t room_for_notice() override;
  bool lags() override;
  void send(const Label& label, Payload& payload) override;
  void release(const Fragment& fragment) noexcept override;
  bool may_lend(const SharedHeap& heap) noexcept override { return lender_.may_lend(heap); }
  bool claim(const Fragment& fragment) noexcept override;

 private:
  friend class SharedMemory;
  using Clock = std::chrono::steady_clock;

  enum class Polled : std::uint8_t { nothing, something, enough };
  Polled poll(Receiver& receiver);

  std::uint64_t credit_returned() override { return their_receipts_.credit.load(std::memory_order_acquire); }
  bool ring_fits(std::size_t payload);
  bool ring_has_room(std::size_t payload) { return ring_fits(payload + notice_reserve_); }
  std::size_t room_for_long(std::size_t wanted, OutletState& stream);
  int chunks_held_by(OutletState& stream) const;
  [[nodiscard]] bool chunk_available(int held) const;
  [[nodiscard]] PairState& pair_state(const Arena& arena, Slot reader) const;
  bool out_of_patience();
  void collect_chunks();
  bool settle_loans(Receiver& receiver);
  [[nodiscard]] const std::byte* bytes_in_chunk(const Envelope& envelope);
  void send_in_chunk(const Label& label, Payload& payload);

  SharedMemory& transport_;
  Neighbour neighbour_;
  std::size_t longest_inline_;
  std::size_t notice_reserve_;  ///< bytes of the ring

  RingWriter out_;
  const Receipts& their_receipts_;
  std::uint64_t cells_consumed_ = 0;  ///< as last seen
  std::uint64_t chunks_lent_ = 0;     ///< the chunks that the peer holds, as last seen
  std::uint64_t chunks_flipped_ = 0;  ///< its receipts for chunks, as last seen
  std::optional<Clock::time_point> starved_since_;
  std::optional<Clock::time_point> lagging_since_;  ///< until the peer gives back a chunk
  ChunkWriter writer_;
  std::array<const OutletState*, ArenaMap::chunk_count> borrowers_{};  ///< which stream each chunk went to
  Lender lender_;

  RingReader in_;
  Receipts& my_receipts_;
  SingleCopy single_copy_;
  Borrower borrower_;
};

/// The links to the processes that share memory with this one.
class SharedMemory {
 public:
  SharedMemory(const ArenaMap& map, Slot self, Arena own, std::vector<Neighbour> neighbours, Cores cores);

  [[nodiscard]] const std::vector<std::unique_ptr<SharedMemoryLink>>& links() const { return links_; }
  /// Does a bounded amount of work, and answers whether there was any.
  bool poll(Receiver& receiver);
  /// The errno with which the system forbade a single copy, or 0.
  [[nodiscard]] int single_copy_refusal() const;

 private:
  friend class SharedMemoryLink;

  ArenaMap map_;
  Slot self_;
  Arena arena_;
  /// How long a reader may hold up the others of a message. Parting with it costs a second copy.
  std::chrono::microseconds lag_patience_;
  std::vector<std::unique_ptr<SharedMemoryLink>> links_;
  std::size_t next_to_poll_ = 0;
  std::uint64_t free_chunks_ = (std::uint64_t{1} << ArenaMap::chunk_count) - 1;
  std::array<std::uint32_t, ArenaMap::chunk_count> readers_{};
  alignas(cache_line) ChunkWriter::Tile tile_{};
};

}  // namespace hnbc::detail
