#pragma once

#include <mpi.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <type_traits>

#include "hnbc/element.hpp"
#include "hnbc/owned.hpp"

namespace hnbc {

/// In the place of one buffer, wherever MPI allows MPI_IN_PLACE: the other one serves for both.
struct InPlace {};
inline constexpr InPlace in_place;

/// Memory described in MPI's terms. `Void` is `void` or `const void`.
template <class Void>
struct Buffer {
  Void* address;
  std::int64_t count;
  MPI_Datatype type;
};

/// `count` items of `type` at `address`, which may be MPI_BOTTOM. The type may be freed once the call
/// returns.
[[nodiscard]] inline Buffer<void> buffer(void* address, std::int64_t count, MPI_Datatype type) {
  return {address, count, type};
}
[[nodiscard]] inline Buffer<const void> buffer(const void* address, std::int64_t count, MPI_Datatype type) {
  return {address, count, type};
}

enum class BlockTypes : bool { one, one_each };
template <class Void, BlockTypes types>
struct Blocks;

namespace detail {

/// What hnbc needs to know of a C++ type.
struct ItemType {
  std::size_t bytes;
  Element element;
};
template <class T>
inline constexpr ItemType item_type{sizeof(T), element_of<T>()};

struct Tables;

/// Any buffer, with its C++ type erased.
struct Memory {
  const void* address = nullptr;
  std::int64_t count = 0;
  const ItemType* item = nullptr;
  MPI_Datatype type{};                            ///< describes the items if `item` is null
  const Tables* tables = nullptr;                 ///< for the v and w collectives
  const std::shared_ptr<void>* keeper = nullptr;  ///< of one that the request is to own
};

template <class B>
concept Described = std::same_as<std::remove_cvref_t<B>, Buffer<void>> ||
    std::same_as<std::remove_cvref_t<B>, Buffer<const void>>;

template <class B>
concept IsInPlace = std::same_as<std::remove_cvref_t<B>, InPlace>;

template <class B>
concept Items = std::ranges::contiguous_range<B> && std::ranges::sized_range<B> &&
    std::is_trivially_copyable_v<std::ranges::range_value_t<B>>;

template <class B>
inline constexpr bool is_owned = false;
template <class Container>
inline constexpr bool is_owned<Owned<Container>> = true;

template <class B>
inline constexpr bool is_blocks = false;
template <class Void, BlockTypes types>
inline constexpr bool is_blocks<hnbc::Blocks<Void, types>> = true;

/// A pointer is left out: whoever passes one means what it points to.
template <class B>
concept Value =
    std::is_trivially_copyable_v<std::remove_cvref_t<B>> && !std::is_pointer_v<std::remove_cvref_t<B>> &&
    !std::ranges::range<B> && !Described<B> && !IsInPlace<B> && !is_blocks<std::remove_cvref_t<B>>;

/// A buffer that outlives the call's full expression. `B` is as a forwarding reference deduces it.
template <class B>
concept Lasting = Described<B> ||(Items<B>&& std::ranges::borrowed_range<B>) ||
                  (Value<B> && std::is_lvalue_reference_v<B>);

template <class B>
constexpr auto* address_of(B& buffer) {
  if constexpr (Described<B>) {
    return buffer.address;
  } else if constexpr (IsInPlace<B>) {
    return static_cast<const void*>(nullptr);
  } else if constexpr (Items<B>) {
    return std::ranges::data(buffer);
  } else {
    return std::addressof(buffer);
  }
}

template <class B>
using Pointee = std::remove_pointer_t<decltype(address_of(std::declval<B&>()))>;

/// The C++ type of a buffer's items; void if it has none.
template <class B>
using Item = std::remove_cv_t<Pointee<B>>;

template <class B>
requires(!is_blocks<std::remove_cv_t<B>>) Memory memory_of(B& buffer) {
  if constexpr (IsInPlace<B>) {
    return {.address = MPI_IN_PLACE};
  } else if constexpr (Described<B>) {
    return {.address = buffer.address, .count = buffer.count, .type = buffer.type};
  } else if constexpr (Items<B>) {
    Memory memory{address_of(buffer), std::ranges::ssize(buffer), &item_type<Item<B>>};
    if constexpr (is_owned<std::remove_cv_t<B>>) memory.keeper = &buffer.keeper();
    return memory;
  } else {
    return {address_of(buffer), 1, &item_type<Item<B>>};
  }
}

}  // namespace detail

/// A contiguous range or single value of a trivially copyable type, a buffer(), or in_place. Not a temporary,
/// unless it is owned().
template <class B>
concept SendBuffer = detail::IsInPlace<B> || detail::Lasting<B>;

/// The same, writable, and not in_place.
template <class B>
concept ReceiveBuffer = detail::Lasting<B> && !std::is_const_v<detail::Pointee<B>>;

/// What a scatter takes, whose root may receive in place.
template <class B>
concept ReceiveBufferOrInPlace = detail::IsInPlace<B> || ReceiveBuffer<B>;

}  // namespace hnbc
