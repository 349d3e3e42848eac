#include "engine/transport/shared_heap.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <iterator>

namespace hnbc::detail {
namespace {

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

SharedHeap::SharedHeap()
    : reach_{static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page_bytes()},
      arena_{Arena::create_empty(reach_, "hnbc-heap")} {
  // An arena's data begins 4 KiB into a page that may be longer.
  const std::size_t first = -reinterpret_cast<std::uintptr_t>(arena_.data()) % page_bytes();
  blocks_.emplace(first, Block{reach_ - page_bytes(), false});
  unused_.emplace(reach_ - page_bytes(), first);
}

void* SharedHeap::allocate(std::size_t bytes) noexcept try {
  if (bytes < shortest_block) return nullptr;
  // Outside the lock, which the handlers take while the system holds its own.
  static const bool forks_safely =
      pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
  if (!forks_safely) return nullptr;
  const std::scoped_lock locked{mutex};
  if (if_made() == nullptr) made.store(new SharedHeap, std::memory_order_release);
  return made.load(std::memory_order_relaxed)->take(bytes);
} catch (const std::exception&) {
  return nullptr;
}

void* SharedHeap::take(std::size_t bytes) {
  if (inherited_ || bytes > reach_) return nullptr;
  bytes += -bytes % page_bytes();
  const auto best = unused_.lower_bound({bytes, 0});
  if (best == unused_.end()) return nullptr;
  const auto [room, offset] = *best;
  if (offset + bytes > length_) {
    arena_.resize(offset + bytes);
    length_ = offset + bytes;
  }
  if (room != bytes) {
    blocks_.emplace(offset + bytes, Block{room - bytes, false});
    auto rest = unused_.extract(best);
    rest.value() = {room - bytes, offset + bytes};
    unused_.insert(std::move(rest));
  } else {
    unused_.erase(best);
  }
  blocks_.at(offset) = {bytes, true};
  return arena_.data() + offset;
}

bool SharedHeap::free(void* block) noexcept {
  SharedHeap* const heap = made.load(std::memory_order_acquire);
  const std::optional<HeapOffset> offset = heap == nullptr ? std::nullopt : heap->offset_of(block);
  if (!offset) return false;
  const std::scoped_lock locked{mutex};
  const auto found = heap->blocks_.find(static_cast<std::size_t>(*offset));
  if (found != heap->blocks_.end() && found->second.used) heap->give_back(found);
  return true;
}

void SharedHeap::give_back(Blocks::iterator block) noexcept {
  madvise(arena_.data() + block->first, block->second.bytes, inherited_ ? MADV_DONTNEED : MADV_REMOVE);
  block->second.used = false;
  const auto join = [this](Blocks::iterator first, Blocks::iterator second) {
    for (const auto part : {first, second}) unused_.erase({part->second.bytes, part->first});
    first->second.bytes += second->second.bytes;
    blocks_.erase(second);
    return first;
  };
  if (const auto next = std::next(block); next != blocks_.end() && !next->second.used) join(block, next);
  if (block != blocks_.begin() && !std::prev(block)->second.used) block = join(std::prev(block), block);
  try {
    unused_.emplace(block->second.bytes, block->first);
  } catch (const std::bad_alloc&) {
    // Its addresses lie idle until a neighbour is freed.
  }
}

// A child would share the heap with its parent, where it expects a copy. So the parent makes it one.

void SharedHeap::before_fork() noexcept {
  mutex.lock();
  SharedHeap* const heap = made.load(std::memory_order_relaxed);
  if (heap == nullptr || heap->inherited_) return;
  heap->snapshot_ = mmap(nullptr, heap->length_, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (heap->snapshot_ == MAP_FAILED) return;
  const std::size_t first = heap->blocks_.begin()->first;
  for (const auto& [offset, block] : heap->blocks_) {
    if (block.used)
      std::memcpy(static_cast<std::byte*>(heap->snapshot_) + offset - first, heap->arena_.data() + offset,
                  block.bytes);
  }
}

void SharedHeap::after_fork_in_parent() noexcept {
  SharedHeap* const heap = made.load(std::memory_order_relaxed);
  if (heap != nullptr && !heap->inherited_ && heap->snapshot_ != MAP_FAILED)
    munmap(heap->snapshot_, heap->length_);
  mutex.unlock();
}

void SharedHeap::after_fork_in_child() noexcept {
  SharedHeap* const heap = made.load(std::memory_order_relaxed);
  if (heap != nullptr && !std::exchange(heap->inherited_, true)) {
    std::byte* const blocks = heap->arena_.data() + heap->blocks_.begin()->first;
    // Without a copy, a fault is better than a write to the parent's buffers. The call goes past libc, since
    // it fails under the hook that UCX puts there.
    if (heap->snapshot_ == MAP_FAILED || syscall(SYS_mremap, heap->snapshot_, heap->length_, heap->length_,
                                                 MREMAP_MAYMOVE | MREMAP_FIXED, blocks) == -1)
      mprotect(blocks, heap->length_, PROT_READ);
  }
  mutex.unlock();
}

}  // namespace hnbc::detail
