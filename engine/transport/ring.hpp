#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "engine/transport/link.hpp"
#include "requests/fragment.hpp"
#include "requests/pool.hpp"

namespace hnbc::detail {

inline constexpr std::uint8_t no_chunk = 0xff;

/// One end of a queue of records in shared memory, with one writer and one reader.
///
/// A record is an envelope and the payload behind it, in whole cache-line cells, so a tiny payload
/// arrives with the line that the reader polls. It is published by stamping it with its position.
/// A record that starts near the end runs on into an overhang instead of wrapping round.
class RingEnd {
 public:
  /// `cells` is a power of two. The memory starts zeroed and ends with room for the longest record.
  RingEnd(std::byte* memory, std::size_t cells) : memory_{memory}, mask_{cells - 1} {}

  /// How many cells have passed this end.
  [[nodiscard]] std::uint64_t position() const { return position_; }

 protected:
  static constexpr std::size_t cells_for(std::size_t payload) {
    return (sizeof(Envelope) + payload + cache_line - 1) / cache_line;
  }
  /// Stamps wrap early, so that every run crosses the wrap and none begins at zero.
  static constexpr std::uint32_t stamp_for(std::uint64_t position) {
    return static_cast<std::uint32_t>(position) - 1000;
  }

  [[nodiscard]] std::byte* cell(std::uint64_t position) const {
    return memory_ + (position & mask_) * cache_line;
  }
  [[nodiscard]] std::atomic_ref<std::uint32_t> stamp_at(std::uint64_t position) const {
    return std::atomic_ref{*reinterpret_cast<std::uint32_t*>(cell(position))};
  }

  std::byte* memory_;
  std::size_t mask_;
  std::uint64_t position_ = 0;
};

class RingWriter : public RingEnd {
 public:
  /// The overhang is shorter than the ring.
  RingWriter(std::byte* memory, std::size_t cells) : RingEnd{memory, cells}, first_words_(2 * cells) {}

  /// Whether a record fits, and the cell after it, once the reader has passed `consumed` cells.
  [[nodiscard]] bool fits(std::size_t payload, std::uint64_t consumed) const {
    return position_ + cells_for(payload) - consumed <= mask_;
  }

  /// Where the next record may have a few bytes behind its envelope, if it is one with a chunk.
  [[nodiscard]] std::byte* next_remark() const { return cell(position_) + sizeof(Envelope); }

  /// With a chunk, the payload's bytes are there and not in the record.
  void write(const Label& label, const Payload& payload, std::uint8_t chunk) {
    const std::size_t inline_bytes = chunk == no_chunk ? payload.length : 0;
    const std::uint64_t position = position_;
    const std::uint64_t next = position + cells_for(inline_bytes);
    position_ = next;
    // The reader will poll the next cell, where an old payload may happen to look like its stamp.
    if (first_words_[next & mask_] == stamp_for(next)) [[unlikely]] {
      stamp_at(next).store(~stamp_for(next), std::memory_order_relaxed);
    }
    auto* envelope = reinterpret_cast<Envelope*>(cell(position));
    payload.from.read(reinterpret_cast<std::byte*>(envelope + 1), inline_bytes);
    std::uint32_t* const words = &first_words_[position & mask_];
    words[0] = stamp_for(position);
    for (std::size_t line = 1; line < next - position; ++line) {
      std::memcpy(words + line, cell(position) + line * cache_line, sizeof *words);
    }
    envelope->length_and_chunk = Envelope::pack(payload.length, chunk);
    envelope->serial = payload.serial;
    envelope->label = label;
    stamp_at(position).store(stamp_for(position), std::memory_order_release);  // pairs with RingReader::peek
    // Takes the lines of the next records out of the reader's cache ahead of time. Writing those then costs
    // no round trip between the cores.
    for (std::size_t ahead = 0; ahead < next - position + 2; ++ahead)
      __builtin_prefetch(cell(next + ahead), 1);
  }

 private:
  /// A copy of what each cell has where a stamp would be. Looking at the cell itself would be a cache miss.
  std::vector<std::uint32_t> first_words_;
};

class RingReader : public RingEnd {
 public:
  using RingEnd::RingEnd;

  /// The next record, if it has been published.
  [[nodiscard]] const Envelope* peek() const {
    if (stamp_at(position_).load(std::memory_order_acquire) != stamp_for(position_)) return nullptr;
    const auto* envelope = reinterpret_cast<const Envelope*>(cell(position_));
    // Here the processor, which guesses the length, asks for these lines while the first is still on its way.
    const std::size_t cells = envelope->chunk() == no_chunk ? cells_for(envelope->length()) : 1;
    for (std::size_t line = 1; line < cells; ++line) __builtin_prefetch(cell(position_) + line * cache_line);
    return envelope;
  }

  void pop(std::size_t payload) { position_ += cells_for(payload); }
};

}  // namespace hnbc::detail
