#include "hnbc/allocator.hpp"

#include "engine/transport/shared_heap.hpp"
#include "requests/pool.hpp"

namespace hnbc::detail {

void* allocate_for_collectives(std::size_t bytes) {
  if (void* shared = SharedHeap::allocate(bytes)) return shared;
  return ::operator new (bytes, std::align_val_t{cache_line});
}

void free_for_collectives(void* memory) noexcept {
  if (!SharedHeap::free(memory)) ::operator delete (memory, std::align_val_t{cache_line});
}

}  // namespace hnbc::detail
