#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace hnbc::detail {

enum class OfferId : std::uint8_t {};

/// Leave for the peer to read or write a buffer of this process.
struct Offer {
  std::uint64_t address;
  std::uint64_t length;
  std::uint64_t token;  ///< what the offer's word holds while it stands and nobody is copying
  OfferId id;
};

/// One word per offer of one process to another: 0 once it is withdrawn, and odd while the peer copies.
/// Every change acquires and releases, so that the buffer's owner and the peer take turns with it.
using OfferWords = std::array<std::atomic<std::uint64_t>, 64>;

/// Copies straight between the memory of two processes, within the buffers that each has offered.
class SingleCopy {
 public:
  SingleCopy(pid_t peer, OfferWords& mine, OfferWords& theirs) : peer_{peer}, mine_{mine}, theirs_{theirs} {}

  /// Nothing if too many offers stand already.
  [[nodiscard]] std::optional<Offer> offer(const std::byte* buffer, std::size_t length) noexcept;
  /// Returns once the peer cannot touch the buffer any more, which may take the end of one copy.
  void withdraw(OfferId id) noexcept;

  enum class Direction : bool { read, write };
  enum class Result : std::uint8_t { copied, withdrawn, refused };

  /// Copies between `local` and the bytes from `offset` on of a buffer that the peer has offered.
  [[nodiscard]] Result copy(Direction direction, const Offer& offer, std::size_t offset, std::byte* local,
                            std::size_t bytes) noexcept;

  /// The errno with which the system forbade copying, or 0.
  [[nodiscard]] int refusal() const { return refusal_; }

 private:
  pid_t peer_;
  OfferWords& mine_;
  OfferWords& theirs_;
  std::uint64_t standing_ = 0;  ///< a bit per word of mine_
  std::uint64_t last_token_ = 0;
  int refusal_ = 0;
};

}  // namespace hnbc::detail
