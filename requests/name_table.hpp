#pragma once

#include <array>
#include <boost/intrusive/unordered_set.hpp>
#include <memory>
#include <new>

#include "requests/name.hpp"

namespace hnbc::detail {

/// The base of whatever a NameTable holds.
struct Named
    : boost::intrusive::unordered_set_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
  explicit Named(Name own) noexcept : name{own} {}
  Name name;
};

/// Finds objects by name in constant time. It owns none of them, and inserting never fails.
template <class T>
class NameTable {
 public:
  NameTable() = default;
  NameTable(const NameTable&) = delete;
  NameTable& operator=(const NameTable&) = delete;

  [[nodiscard]] bool empty() const noexcept { return set_.empty(); }

  [[nodiscard]] T* find(const Name& name) noexcept {
    const auto found = set_.find(name);
    return found == set_.end() ? nullptr : &*found;
  }

  void insert(T& item) noexcept {
    if (set_.size() == set_.bucket_count()) grow();
    set_.insert(item);
  }

  void erase(T& item) noexcept { set_.erase(set_.iterator_to(item)); }

  template <class Dispose>
  void clear(Dispose dispose) {
    set_.clear_and_dispose(dispose);
  }

 private:
  struct NameOf {
    using type = Name;
    const Name& operator()(const Named& item) const noexcept { return item.name; }
  };
  /// Consecutive serials land in consecutive buckets, which keeps a long backlog in order in memory.
  struct Hash {
    std::size_t operator()(const Name& name) const noexcept {
      const auto serial = static_cast<std::uint64_t>(name.serial);
      return serial + (serial >> 32) * 0x9e3779b1U + static_cast<std::size_t>(name.context) * 0x85ebca6bU;
    }
  };
  using Set =
      boost::intrusive::unordered_set<T, boost::intrusive::key_of_value<NameOf>, boost::intrusive::hash<Hash>,
                                      boost::intrusive::power_2_buckets<true>>;
  using Bucket = typename Set::bucket_type;

  /// Without the memory the chains just get longer.
  [[gnu::cold]] void grow() noexcept {
    const std::size_t count = 4 * set_.bucket_count();
    std::unique_ptr<Bucket[]> buckets{new (std::nothrow) Bucket[count]};
    if (!buckets) return;
    set_.rehash({buckets.get(), count});
    grown_ = std::move(buckets);
  }

  std::array<Bucket, 16> initial_;
  std::unique_ptr<Bucket[]> grown_;
  Set set_{typename Set::bucket_traits{initial_.data(), initial_.size()}};
};

}  // namespace hnbc::detail
