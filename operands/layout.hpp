#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cstddef>
#include <span>
#include <vector>

#include "hnbc/element.hpp"
#include "operands/runs.hpp"
#include "operands/type_map.hpp"

namespace hnbc::detail {

/// A datatype, flattened once. It is immutable and needs neither the datatype nor MPI afterwards.
class Layout : public boost::intrusive_ref_counter<Layout> {
 public:
  enum class Origin : bool { derived, predefined };

  Layout(const TypeMap& item, std::ptrdiff_t extent, Origin origin);

  /// The packed bytes of one item.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::ptrdiff_t extent() const noexcept { return extent_; }
  [[nodiscard]] std::ptrdiff_t true_lower_bound() const noexcept { return summary_.low; }
  [[nodiscard]] std::ptrdiff_t true_extent() const noexcept { return summary_.high - summary_.low; }

  /// The one basic type that the whole signature is made of. Opaque if it is mixed or empty.
  [[nodiscard]] Element element() const noexcept { return summary_.element; }

  /// Whether any number of items is one run of bytes, in type-map order, from base + true_lower_bound().
  [[nodiscard]] bool dense() const noexcept { return items_.is_one_run(); }
  [[nodiscard]] bool predefined() const noexcept { return origin_ == Origin::predefined; }

  /// How far past an aligned address a base must lie for the item's strictest element to be aligned.
  [[nodiscard]] std::size_t base_phase() const noexcept { return -summary_.anchor % summary_.alignment; }

  /// Copies out the bytes from `offset` on of the packed stream of the items at `base`. A piece may begin
  /// and end anywhere, also inside a basic element. `base` may be MPI_BOTTOM.
  void pack(const std::byte* base, std::size_t offset, std::span<std::byte> out) const noexcept;

  /// The reverse of pack().
  void unpack(std::byte* base, std::size_t offset, std::span<const std::byte> in) const noexcept;

  /// Where the packed byte at `offset` lies.
  [[nodiscard]] Address address_of(Address base, std::size_t offset) const noexcept;

  /// Appends the copies that pack() would make, for memory that the host cannot touch. Throws std::bad_alloc.
  void list_runs(Address base, std::size_t offset, std::span<const std::byte> packed,
                 std::vector<Runs>& runs) const;

 private:
  std::size_t size_;
  std::ptrdiff_t extent_;
  Origin origin_;
  Summary summary_;
  Pattern items_;  ///< repeats without end, whatever its count says
};

using LayoutPtr = boost::intrusive_ptr<const Layout>;

}  // namespace hnbc::detail
