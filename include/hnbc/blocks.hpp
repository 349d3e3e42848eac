#pragma once

#include <mpi.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <span>
#include <type_traits>

#include "hnbc/buffer.hpp"

namespace hnbc {
namespace detail {

template <class R>
concept IntegerRange = std::ranges::contiguous_range<R> && std::ranges::sized_range<R> &&
    std::integral<std::ranges::range_value_t<R>> &&
    (sizeof(std::ranges::range_value_t<R>) == 4 || sizeof(std::ranges::range_value_t<R>) == 8);

/// The user's counts or offsets, of any 32- or 64-bit integer type.
struct Integers {
  Integers() = default;
  template <IntegerRange R>
  explicit Integers(const R& range)
      : data{std::ranges::data(range)},
        size{std::ranges::size(range)},
        element{element_of<std::ranges::range_value_t<R>>()} {}

  const void* data = nullptr;
  std::size_t size = 0;
  Element element = Element::opaque;  ///< opaque if the call gives none
};

struct Tables {
  Integers counts;
  Integers offsets{};
  std::span<const MPI_Datatype> types{};
  bool typed = false;  ///< whether the call gives types, even if it has no blocks
};

/// Those of a w collective.
inline Tables typed_tables(const Integers& counts, const Integers& byte_offsets,
                           std::span<const MPI_Datatype> types) {
  return {.counts = counts, .offsets = byte_offsets, .types = types, .typed = true};
}

using IntegerList = std::initializer_list<std::int64_t>;

/// The count of a buffer that was given by its address alone.
inline constexpr std::int64_t unknown_count = INT64_MAX;

}  // namespace detail

/// A buffer cut into one block per rank or neighbour. It refers to its counts, offsets and types, which
/// the collective copies when it is called. `Void` is `void` or `const void`.
template <class Void, BlockTypes types>
struct Blocks {
  detail::Memory memory;
  detail::Tables tables;
};

namespace detail {
template <class B>
using VoidFor = std::conditional_t<std::is_const_v<Pointee<B>>, const void, void>;
}

/// Blocks of `counts[i]` items that follow each other.
template <detail::Lasting B, detail::IntegerRange Counts = detail::IntegerList>
[[nodiscard]] Blocks<detail::VoidFor<B>, BlockTypes::one> blocks(B&& buffer, const Counts& counts) {
  return {detail::memory_of(buffer), {detail::Integers{counts}}};
}

/// Blocks of `counts[i]` items that begin at item `offsets[i]`.
template <detail::Lasting B, detail::IntegerRange Counts = detail::IntegerList,
          detail::IntegerRange Offsets = detail::IntegerList>
[[nodiscard]] Blocks<detail::VoidFor<B>, BlockTypes::one> blocks(B&& buffer, const Counts& counts,
                                                                 const Offsets& offsets) {
  return {detail::memory_of(buffer), {detail::Integers{counts}, detail::Integers{offsets}}};
}

/// For the w collectives: `counts[i]` items of `types[i]` that begin `byte_offsets[i]` bytes into the buffer.
template <detail::Lasting B, detail::IntegerRange Counts = detail::IntegerList,
          detail::IntegerRange Offsets = detail::IntegerList>
requires detail::Items<B>
[[nodiscard]] Blocks<detail::VoidFor<B>, BlockTypes::one_each> blocks(B&& buffer, const Counts& counts,
                                                                      const Offsets& byte_offsets,
                                                                      std::span<const MPI_Datatype> types) {
  return {detail::memory_of(buffer),
          detail::typed_tables(detail::Integers{counts}, detail::Integers{byte_offsets}, types)};
}

/// The same from an address, which may be MPI_BOTTOM. No bounds can be checked.
template <class T, detail::IntegerRange Counts = detail::IntegerList,
          detail::IntegerRange Offsets = detail::IntegerList>
[[nodiscard]] Blocks<std::conditional_t<std::is_const_v<T>, const void, void>, BlockTypes::one_each> blocks(
    T* const& address, const Counts& counts, const Offsets& byte_offsets,
    std::span<const MPI_Datatype> types) {
  return {{address, detail::unknown_count, &detail::item_type<std::byte>},
          detail::typed_tables(detail::Integers{counts}, detail::Integers{byte_offsets}, types)};
}

namespace detail {

template <class B, class Void, BlockTypes types>
concept BlocksOf = std::same_as<std::remove_cvref_t<B>, hnbc::Blocks<Void, types>>;

template <class Void, BlockTypes types>
Memory memory_of(const hnbc::Blocks<Void, types>& cut) {
  Memory memory = cut.memory;
  memory.tables = &cut.tables;
  return memory;
}

}  // namespace detail

/// blocks() with one type, or in_place.
template <class B>
concept SendBlocks = detail::IsInPlace<B> || detail::BlocksOf<B, void, BlockTypes::one> ||
    detail::BlocksOf<B, const void, BlockTypes::one>;
using ReceiveBlocks = Blocks<void, BlockTypes::one>;

/// blocks() with a type for each, or in_place.
template <class B>
concept TypedSendBlocks = detail::IsInPlace<B> || detail::BlocksOf<B, void, BlockTypes::one_each> ||
    detail::BlocksOf<B, const void, BlockTypes::one_each>;
using TypedReceiveBlocks = Blocks<void, BlockTypes::one_each>;

}  // namespace hnbc
