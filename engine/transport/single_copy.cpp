#include "engine/transport/single_copy.hpp"

#include <sched.h>
#include <sys/uio.h>

#include <bit>
#include <cerrno>

namespace hnbc::detail {

std::optional<Offer> SingleCopy::offer(const std::byte* buffer, std::size_t length) noexcept {
  const auto word = static_cast<std::size_t>(std::countr_one(standing_));
  if (word == mine_.size()) return std::nullopt;
  standing_ |= std::uint64_t{1} << word;
  last_token_ += 2;
  mine_[word].store(last_token_, std::memory_order_release);
  return Offer{reinterpret_cast<std::uintptr_t>(buffer), length, last_token_, static_cast<OfferId>(word)};
}

void SingleCopy::withdraw(OfferId id) noexcept {
  std::atomic<std::uint64_t>& word = mine_[static_cast<std::size_t>(id)];
  for (;; sched_yield()) {
    std::uint64_t idle = word.load(std::memory_order_relaxed) & ~std::uint64_t{1};
    if (word.compare_exchange_strong(idle, 0, std::memory_order_acq_rel)) break;
  }
  standing_ &= ~(std::uint64_t{1} << static_cast<unsigned>(id));
}

SingleCopy::Result SingleCopy::copy(Direction direction, const Offer& offer, std::size_t offset,
                                    std::byte* local, std::size_t bytes) noexcept {
  if (refusal_ != 0) return Result::refused;
  std::atomic<std::uint64_t>& word = theirs_[static_cast<std::size_t>(offer.id)];
  std::uint64_t expected = offer.token;
  if (!word.compare_exchange_strong(expected, offer.token + 1, std::memory_order_acq_rel))
    return Result::withdrawn;

  const iovec here{local, bytes};
  const iovec there{reinterpret_cast<void*>(offer.address + offset), bytes};
  const ssize_t copied =
      (direction == Direction::read ? process_vm_readv : process_vm_writev)(peer_, &here, 1, &there, 1, 0);
  // EFAULT is about this buffer alone, such as one that maps a device.
  if (copied < 0 && errno != EFAULT) refusal_ = errno;
  word.store(offer.token, std::memory_order_release);
  return copied == static_cast<ssize_t>(bytes) ? Result::copied : Result::refused;
}

}  // namespace hnbc::detail
