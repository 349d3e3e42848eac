#include "requests/pool.hpp"

#include <algorithm>

namespace hnbc::detail {
namespace {

/// How many blocks a size class takes from the heap at once.
std::size_t batch(std::size_t block_bytes) {
  return std::max<std::size_t>(1, Pool::batch_bytes / block_bytes);
}

}  // namespace

template <std::size_t... classes>
auto Pool::make_classes(std::index_sequence<classes...>) -> std::array<SizeClass, class_count> {
  return {SizeClass{cache_line << classes, batch(cache_line << classes), batch(cache_line << classes)}...};
}

Pool::Pool() : classes_{make_classes(std::make_index_sequence<class_count>{})} {}

void* Pool::allocate_large(std::size_t size_class) {
  if (size_class >= class_count) return nullptr;
  // Idle large blocks go back to the heap once another size is wanted, so that they do not pile up.
  if (in_use_[size_class] == 0) {
    for (std::size_t other = first_large_class; other < class_count; ++other) {
      if (other != size_class && in_use_[other] == 0) classes_[other].purge_memory();
    }
  }
  void* block = classes_[size_class].malloc();
  if (block != nullptr) ++in_use_[size_class];
  return block;
}

}  // namespace hnbc::detail
