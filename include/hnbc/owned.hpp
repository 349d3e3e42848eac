#pragma once

#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>

namespace hnbc {

/// A container that lives for as long as any request that is given it, or any copy of this, does. It serves
/// as a buffer wherever a range does.
template <std::ranges::contiguous_range Container>
class Owned {
 public:
  explicit Owned(Container&& container) : keeper_{std::make_shared<Container>(std::move(container))} {}

  Container& operator*() const noexcept { return *static_cast<Container*>(keeper_.get()); }
  Container* operator->() const noexcept { return static_cast<Container*>(keeper_.get()); }
  [[nodiscard]] auto begin() const { return std::ranges::begin(**this); }
  [[nodiscard]] auto end() const { return std::ranges::end(**this); }

  [[nodiscard]] const std::shared_ptr<void>& keeper() const noexcept { return keeper_; }

 private:
  std::shared_ptr<void> keeper_;
};

/// Moves a container into the care of the requests that it is passed to.
template <std::ranges::contiguous_range Container>
requires(!std::ranges::borrowed_range<Container> && !std::ranges::view<Container>)
    [[nodiscard]] Owned<Container> owned(Container&& container) {
  return Owned<Container>{std::forward<Container>(container)};
}

}  // namespace hnbc

template <class Container>
inline constexpr bool std::ranges::enable_borrowed_range<hnbc::Owned<Container>> = true;
