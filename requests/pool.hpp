#pragma once

#include <array>
#include <bit>
#include <boost/pool/pool.hpp>
#include <cstddef>
#include <new>
#include <utility>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#endif

namespace hnbc::detail {

inline constexpr std::size_t cache_line = 64;

/// Cache-line aligned blocks of any size, from one Boost.Pool per power of two. Blocks are kept for
/// reuse, so a repeated collective never reaches the heap. Not thread-safe.
class Pool {
 public:
  /// How much a size class of a new pool takes from the heap at once. With 0, tests can make each block fail.
  static inline std::size_t batch_bytes = 16 << 10;

  Pool();

  /// A size with its class worked out, for those who use it many times.
  struct Size {
    Size(std::size_t wanted) : bytes{wanted}, size_class{class_of(wanted)} {}  // NOLINT: converts
    std::size_t bytes;
    std::size_t size_class;
  };

  /// Throws std::bad_alloc.
  [[nodiscard]] std::byte* allocate(const Size& size) {
    const std::size_t size_class = size.size_class;
    void* block = size_class < first_large_class ? classes_[size_class].malloc() : allocate_large(size_class);
    if (block == nullptr) throw std::bad_alloc{};
#if defined(__SANITIZE_ADDRESS__)
    ASAN_UNPOISON_MEMORY_REGION(block, size.bytes);
#endif
    return static_cast<std::byte*>(block);
  }

  /// `size` is the one that the block was allocated with.
  void free(void* block, const Size& size) noexcept {
    const std::size_t size_class = size.size_class;
    classes_[size_class].free(block);
    if (size_class >= first_large_class) --in_use_[size_class];
#if defined(__SANITIZE_ADDRESS__)
    // The first word links the free list.
    ASAN_POISON_MEMORY_REGION(static_cast<void**>(block) + 1, (cache_line << size_class) - sizeof(void*));
#endif
  }

 private:
  struct AlignedHeap {
    using size_type = std::size_t;
    using difference_type = std::ptrdiff_t;
    static char* malloc(std::size_t bytes) {
      return static_cast<char*>(::operator new (bytes, std::align_val_t{cache_line}, std::nothrow));
    }
    static void free(char* block) { ::operator delete (block, std::align_val_t{cache_line}); }
  };
  using SizeClass = boost::pool<AlignedHeap>;

  static constexpr std::size_t class_count = 48;
  static constexpr std::size_t first_large_class = 15;  // 2 MiB

  /// `bytes` is not zero.
  static std::size_t class_of(std::size_t bytes) { return std::bit_width((bytes - 1) / cache_line); }

  template <std::size_t... classes>
  static std::array<SizeClass, class_count> make_classes(std::index_sequence<classes...>);

  void* allocate_large(std::size_t size_class);

  std::array<SizeClass, class_count> classes_;
  std::array<std::size_t, class_count> in_use_{};  ///< counted for the large classes only
};

}  // namespace hnbc::detail
