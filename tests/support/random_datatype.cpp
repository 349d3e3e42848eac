#include "random_datatype.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <utility>

namespace hnbc::test {
namespace {

using Entries = std::vector<MappedType::Entry>;

void append(Entries& entries, const Entries& more, std::ptrdiff_t displacement) {
  for (const auto& entry : more) entries.push_back({entry.displacement + displacement, entry.size});
}

Entries basic_entries(MPI_Datatype basic) {
  if (basic == MPI_SHORT_INT) return {{0, sizeof(short)}, {sizeof(int), sizeof(int)}};
  int size = 0;
  MPI_Type_size(basic, &size);
  return {{0, static_cast<std::size_t>(size)}};
}

/// One dimension of an array, and the indices that are selected in it.
struct Dimension {
  int size;
  std::vector<int> indices;
};

Entries array_entries(std::vector<Dimension> dimensions, int order, const MappedType& old) {
  if (order == MPI_ORDER_FORTRAN) std::ranges::reverse(dimensions);
  std::vector<std::ptrdiff_t> cells{0};
  for (const Dimension& dimension : dimensions) {
    std::vector<std::ptrdiff_t> refined;
    for (const std::ptrdiff_t cell : cells) {
      for (const int index : dimension.indices) refined.push_back(cell * dimension.size + index);
    }
    cells = std::move(refined);
  }
  Entries entries;
  const std::ptrdiff_t extent = old.extent();
  for (const std::ptrdiff_t cell : cells) append(entries, old.entries(), cell * extent);
  return entries;
}

MappedType resized(const MappedType& old, MPI_Aint lower_bound, MPI_Aint extent) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(old.handle(), lower_bound, extent, &type);
  return {type, old.entries()};
}

MappedType contiguous(const MappedType& old, int count) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(count, old.handle(), &type);
  return {type, old.entries_of(count)};
}

/// Every tree that it makes has an extent at least as wide as its data, so items side by side never overlap.
class Generator {
 public:
  Generator(std::mt19937_64& random, std::span<const MPI_Datatype> basics)
      : random_{random}, basics_{basics} {
    for (MPI_Datatype basic : basics) {
      unit_ =
          std::max(unit_, std::gcd(MappedType{basic}.extent(), std::ptrdiff_t{alignof(std::max_align_t)}));
    }
  }

  MappedType tree(int elements, int depth) {
    if (depth == 0 || (elements == 1 && one_in(3))) {
      const MappedType basic{basics_[between(0, static_cast<int>(basics_.size()) - 1)]};
      return elements == 1 ? basic : contiguous(basic, elements);
    }
    MappedType type = one_in(5) ? structure(elements, depth - 1) : uniform(elements, depth - 1);
    const auto [low, high] = type.bounds_of(1);
    if (std::abs(type.extent()) >= high - low && !one_in(5)) return type;
    const MPI_Aint extent = aligned(high - low) + gap() * unit_;
    return resized(type, low - gap() * unit_, one_in(3) ? -extent : extent);
  }

 private:
  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  bool one_in(int n) { return between(1, n) == 1; }
  int gap() { return one_in(2) ? 0 : between(1, 2); }
  [[nodiscard]] MPI_Aint aligned(MPI_Aint bytes) const { return (bytes + unit_ - 1) / unit_ * unit_; }

  int divisor_of(int n) {
    if (n == 0) return between(1, 3);
    std::vector<int> divisors;
    for (int d = 1; d <= n / d; ++d) {
      if (n % d == 0) divisors.insert(divisors.end(), {d, n / d});
    }
    return divisors[between(0, static_cast<int>(divisors.size()) - 1)];
  }

  /// A few numbers, maybe zero, that add up to `total`.
  std::vector<int> terms_of(int total) {
    std::vector<int> terms(between(1, 5));
    for (int& term : terms) {
      term = &term == &terms.back() ? total : between(0, total);
      total -= term;
    }
    return terms;
  }

  /// Up to three numbers whose product is `total`.
  std::vector<int> factors_of(int total) {
    std::vector<int> factors(between(1, 3));
    for (int& factor : factors) {
      factor = &factor == &factors.back() ? total : divisor_of(total);
      total /= factor;
    }
    return factors;
  }

  /// Places for things of these widths that do not overlap, in or out of order, starting near zero.
  std::vector<MPI_Aint> places_for(const std::vector<MPI_Aint>& widths, MPI_Aint gap_unit) {
    std::vector<std::size_t> order(widths.size());
    std::iota(order.begin(), order.end(), 0);
    if (one_in(2)) std::shuffle(order.begin(), order.end(), random_);
    std::vector<MPI_Aint> places(widths.size());
    MPI_Aint next = between(-3, 3) * gap_unit;
    for (const std::size_t i : order) {
      places[i] = next;
      next += widths[i] + gap() * gap_unit;
    }
    return places;
  }

  /// Some copies of one subtree.
  MappedType uniform(int elements, int depth) {
    const int old_elements = depth == 0 ? 1 : divisor_of(elements);
    const MappedType old = tree(old_elements, depth);
    const int copies = elements / old_elements;
    switch (between(0, copies == 0 ? 4 : 7)) {
      case 0:
        return copies == 1 ? duplicate(old) : contiguous(old, copies);
      case 1:
      case 2:
        return vector(old, copies);
      case 3:
      case 4:
        return indexed(old, copies);
      case 5:
        return transposed(old, copies);
      case 6:
        return subarray(old, copies);
      default:
        return darray(old, copies);
    }
  }

  static MappedType duplicate(const MappedType& old) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_dup(old.handle(), &type);
    return {type, old.entries()};
  }

  MappedType strided(const MappedType& old, int count, int length, int stride) {
    const MPI_Aint byte_stride = stride * old.extent();
    MPI_Datatype type = MPI_DATATYPE_NULL;
    if (one_in(2)) {
      MPI_Type_vector(count, length, stride, old.handle(), &type);
    } else {
      MPI_Type_create_hvector(count, length, byte_stride, old.handle(), &type);
    }
    const Entries block = old.entries_of(length);
    Entries entries;
    for (int i = 0; i < count; ++i) append(entries, block, i * byte_stride);
    return {type, std::move(entries)};
  }

  MappedType vector(const MappedType& old, int copies) {
    const int length = divisor_of(copies);
    const int stride = length + gap();
    return strided(old, copies / length, length, one_in(3) ? -stride : stride);
  }

  /// A matrix by columns, which interleave.
  MappedType transposed(const MappedType& old, int copies) {
    const int columns = divisor_of(copies);
    return contiguous(resized(strided(old, copies / columns, 1, columns), 0, old.extent()), columns);
  }

  MappedType indexed(const MappedType& old, int copies) {
    const bool one_length = one_in(2);
    const int length = divisor_of(copies);
    const std::vector<int> lengths =
        one_length ? std::vector<int>(copies / length, length) : terms_of(copies);
    const auto count = static_cast<int>(lengths.size());
    std::vector<MPI_Aint> places = places_for({lengths.begin(), lengths.end()}, 1);
    const std::vector<int> indices(places.begin(), places.end());
    Entries entries;
    for (int i = 0; i < count; ++i) {
      places[i] *= old.extent();
      append(entries, old.entries_of(lengths[i]), places[i]);
    }

    MPI_Datatype type = MPI_DATATYPE_NULL;
    const bool in_bytes = one_in(2);
    if (one_length && in_bytes) {
      MPI_Type_create_hindexed_block(count, length, places.data(), old.handle(), &type);
    } else if (one_length) {
      MPI_Type_create_indexed_block(count, length, indices.data(), old.handle(), &type);
    } else if (in_bytes) {
      MPI_Type_create_hindexed(count, lengths.data(), places.data(), old.handle(), &type);
    } else {
      MPI_Type_indexed(count, lengths.data(), indices.data(), old.handle(), &type);
    }
    return {type, std::move(entries)};
  }

  MappedType structure(int elements, int depth) {
    std::vector<MappedType> members;
    std::vector<MPI_Datatype> handles;
    std::vector<int> lengths;
    std::vector<MPI_Aint> widths;
    for (const int term : terms_of(elements)) {
      // An empty member is either no copies of something, or some copies of nothing.
      const int length = term == 0 && one_in(2) ? 0 : depth == 0 && term > 0 ? term : divisor_of(term);
      members.push_back(tree(length == 0 ? 1 : term / length, depth));
      handles.push_back(members.back().handle());
      lengths.push_back(length);
      const auto [low, high] = members.back().bounds_of(length);
      widths.push_back(aligned(high - low) + (low % unit_ != 0 ? unit_ : 0));
    }

    std::vector<MPI_Aint> places = places_for(widths, unit_);
    Entries entries;
    for (std::size_t i = 0; i < members.size(); ++i) {
      places[i] -= members[i].bounds_of(lengths[i]).low & -unit_;
      append(entries, members[i].entries_of(lengths[i]), places[i]);
    }
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_struct(static_cast<int>(members.size()), lengths.data(), places.data(), handles.data(),
                           &type);
    return {type, std::move(entries)};
  }

  MappedType subarray(const MappedType& old, int copies) {
    const std::vector<int> lengths = factors_of(copies);
    std::vector<int> sizes;
    std::vector<int> starts;
    std::vector<Dimension> dimensions;
    for (const int length : lengths) {
      const int spare = between(0, std::min(length, 2));
      sizes.push_back(length + spare);
      starts.push_back(between(0, spare));
      dimensions.push_back({sizes.back(), std::vector<int>(length)});
      std::iota(dimensions.back().indices.begin(), dimensions.back().indices.end(), starts.back());
    }
    const int order = one_in(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_subarray(static_cast<int>(lengths.size()), sizes.data(), lengths.data(), starts.data(),
                             order, old.handle(), &type);
    return {type, array_entries(dimensions, order, old)};
  }

  /// A dimension in which `process` is dealt exactly `share` indices, in blocks of `block`.
  Dimension dealt(int share, int block, int process, int processes) {
    Dimension dimension{0, {}};
    const auto next_is_mine = [&] { return dimension.size / block % processes == process; };
    for (; std::ssize(dimension.indices) < share; ++dimension.size) {
      if (next_is_mine()) dimension.indices.push_back(dimension.size);
    }
    while (!next_is_mine() && one_in(2)) ++dimension.size;
    return dimension;
  }

  MappedType darray(const MappedType& old, int copies) {
    std::vector<int> sizes;
    std::vector<int> kinds;
    std::vector<int> arguments;
    std::vector<int> grid;
    std::vector<Dimension> dimensions;
    int rank = 0;
    int ranks = 1;
    for (const int share : factors_of(copies)) {
      const int kind = one_in(4)   ? MPI_DISTRIBUTE_NONE
                       : one_in(3) ? MPI_DISTRIBUTE_BLOCK
                                   : MPI_DISTRIBUTE_CYCLIC;
      const bool cyclic = kind == MPI_DISTRIBUTE_CYCLIC;
      const int processes = kind == MPI_DISTRIBUTE_NONE || ranks > 2 ? 1 : between(1, 3);
      const int process = between(0, processes - 1);
      const int block = cyclic ? between(1, std::min(share, 3)) : share;
      dimensions.push_back(dealt(share, block, process, processes));

      int& size = dimensions.back().size;
      if (!cyclic) size = std::min(size, block * processes);
      const int default_block = cyclic ? 1 : (size + processes - 1) / processes;
      sizes.push_back(size);
      kinds.push_back(kind);
      arguments.push_back(block == default_block ? MPI_DISTRIBUTE_DFLT_DARG : block);
      grid.push_back(processes);
      rank = rank * processes + process;
      ranks *= processes;
    }
    const int order = one_in(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_darray(ranks, rank, static_cast<int>(sizes.size()), sizes.data(), kinds.data(),
                           arguments.data(), grid.data(), order, old.handle(), &type);
    return {type, array_entries(dimensions, order, old)};
  }

  std::mt19937_64& random_;
  std::span<const MPI_Datatype> basics_;
  std::ptrdiff_t unit_ = 1;  ///< the strictest alignment among the basic types
};

}  // namespace

MappedType::MappedType(MPI_Datatype basic)
    : handle_{std::make_shared<MPI_Datatype>(basic)}, entries_{basic_entries(basic)} {}

MappedType::MappedType(MPI_Datatype derived, std::vector<Entry> entries) : entries_{std::move(entries)} {
  MPI_Type_commit(&derived);
  handle_.reset(new MPI_Datatype{derived}, [](MPI_Datatype* type) {
    MPI_Type_free(type);
    delete type;
  });
}

std::size_t MappedType::size() const {
  std::size_t bytes = 0;
  for (const Entry& entry : entries_) bytes += entry.size;
  return bytes;
}

std::ptrdiff_t MappedType::extent() const {
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  MPI_Type_get_extent(handle(), &lower_bound, &extent);
  return extent;
}

std::vector<MappedType::Entry> MappedType::entries_of(std::size_t count) const {
  const std::ptrdiff_t step = extent();
  Entries entries;
  for (std::size_t i = 0; i < count; ++i) append(entries, entries_, static_cast<std::ptrdiff_t>(i) * step);
  return entries;
}

MappedType::Bounds MappedType::bounds_of(std::size_t count) const {
  const Entries entries = entries_of(count);
  if (entries.empty()) return {};
  Bounds bounds{entries.front().displacement, entries.front().displacement};
  for (const auto& [displacement, size] : entries) {
    bounds.low = std::min(bounds.low, displacement);
    bounds.high = std::max(bounds.high, displacement + static_cast<std::ptrdiff_t>(size));
  }
  return bounds;
}

TypedBuffer::TypedBuffer(const MappedType& type, std::size_t count) : entries_{type.entries_of(count)} {
  constexpr std::ptrdiff_t margin = 64;
  const auto [low, high] = type.bounds_of(count);
  base_offset_ = margin - (low & -margin);
  memory_.assign(base_offset_ + high + margin, guard);
}

std::byte* TypedBuffer::base() {
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(memory_.data()) + base_offset_);
}

void TypedBuffer::fill(std::span<const std::byte> packed) {
  for (const auto& [displacement, size] : entries_) {
    std::memcpy(&memory_[base_offset_ + displacement], packed.data(), size);
    packed = packed.subspan(size);
  }
}

MappedType random_datatype(std::mt19937_64& random, std::span<const MPI_Datatype> basics, int elements,
                           int depth) {
  return Generator{random, basics}.tree(elements, depth);
}

}  // namespace hnbc::test
