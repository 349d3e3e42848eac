#pragma once

#include <array>
#include <boost/intrusive/list.hpp>
#include <memory>
#include <new>
#include <span>

#include "requests/name.hpp"

namespace hnbc::detail {

/// The base of whatever a NameTable holds.
struct Named {
  explicit Named(Name own) noexcept : name{own} {}

  Name name;
  boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> in_bucket;
};

/// Finds objects by name in constant time. It owns none of them, and inserting never fails.
/// Its buckets are doubly linked, so that erasing needs neither a hash nor a search.
template <class T>
class NameTable {
 public:
  NameTable() = default;
  NameTable(const NameTable&) = delete;
  NameTable& operator=(const NameTable&) = delete;

  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  [[nodiscard]] T* find(const Name& name) noexcept {
    for (Named& item : bucket_of(name)) {
      if (item.name == name) return static_cast<T*>(&item);
    }
    return nullptr;
  }

  void insert(T& item) noexcept {
    if (size_++ == mask_) [[unlikely]]
      grow();
    bucket_of(item.name).push_front(item);
  }

  void erase(T& item) noexcept {
    item.in_bucket.unlink();
    --size_;
  }

 private:
  using Bucket = boost::intrusive::list<
      Named, boost::intrusive::member_hook<Named, decltype(Named::in_bucket), &Named::in_bucket>,
      boost::intrusive::constant_time_size<false>>;

  /// Consecutive serials land in consecutive buckets, which keeps a long backlog in order in memory.
  Bucket& bucket_of(const Name& name) noexcept {
    const auto serial = static_cast<std::uint64_t>(name.serial);
    return buckets_[(serial + ((serial >> 30) + static_cast<std::size_t>(name.context)) * 0x61c88647) &
                    mask_];
  }

  /// Without the memory the chains just get longer.
  [[gnu::cold, gnu::noinline]] void grow() noexcept {
    const std::span<Bucket> old{buckets_, mask_ + 1};
    std::unique_ptr<Bucket[]> buckets{new (std::nothrow) Bucket[4 * old.size()]};
    if (!buckets) return;
    buckets_ = buckets.get();
    mask_ = 4 * old.size() - 1;
    for (Bucket& bucket : old) {
      bucket.clear_and_dispose([this](Named* item) { bucket_of(item->name).push_front(*item); });
    }
    grown_ = std::move(buckets);
  }

  std::array<Bucket, 16> initial_;
  std::unique_ptr<Bucket[]> grown_;
  Bucket* buckets_ = initial_.data();
  std::size_t mask_ = initial_.size() - 1;
  std::size_t size_ = 0;
};

}  // namespace hnbc::detail
