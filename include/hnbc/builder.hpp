#pragma once

// How a user writes a schedule. Nothing here needs MPI.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "hnbc/element.hpp"
#include "hnbc/export.hpp"

namespace hnbc {

namespace detail {

class Recorder;
struct Recipe;

/// A user's update, with its types erased.
struct UpdateFunction {
  std::function<void(const void* from, void* into, std::size_t count, std::size_t first)> apply;
  std::size_t item_bytes;
  std::size_t alignment;
  Element element;
};

}  // namespace detail

/// Consecutive items of the input, the output or scratch. It is good only for the builder that gave it.
class HNBC_API Region {
 public:
  /// Stands for an argument that this rank ignores, such as the output of a reduce away from the root.
  Region() = default;

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  /// The position of its first item in its buffer.
  [[nodiscard]] std::size_t first() const noexcept { return first_; }

  /// `count` items, from its item `first` on.
  [[nodiscard]] Region slice(std::size_t first, std::size_t count) const;
  /// One of `parts` that differ by at most one item. The longer ones come first.
  [[nodiscard]] Region part(int which, int parts) const;

 private:
  friend class detail::Recorder;

  std::uint64_t builder_ = 0;
  std::uint32_t buffer_ = 0;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

/// Distinct ranks of the communicator, in any order.
using Group = std::vector<int>;

/// The optional last argument of a collective within a schedule.
struct Via {
  /// Who takes part, in the order of their parts and operands. By default, all ranks.
  std::optional<Group> group{};
  /// By default, the one that hnbc would choose for a call of its own.
  std::string_view algorithm{};
};

/// Takes one rank's steps. They mean what they would if they ran one after another, and then run in any order
/// that their regions allow, each streaming behind those that it needs. A step that writes a region returns
/// it. One that is wrong throws Error.
class HNBC_API Builder {
 public:
  explicit Builder(detail::Recorder& recorder) : recorder_{recorder} {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  [[nodiscard]] int rank() const;
  [[nodiscard]] int ranks() const;
  /// The ranks of each node.
  [[nodiscard]] std::vector<Group> nodes() const;

  /// The send buffer, which no step may write. In place it is the output.
  [[nodiscard]] Region input() const;
  /// The receive buffer. Steps may read what it holds at the start.
  [[nodiscard]] Region output() const;
  /// Items that last for one start. They take no memory if they only pass from a recv to an op, or from an op
  /// to a send.
  [[nodiscard]] Region scratch(std::size_t count);

  /// The nth send from one rank to another meets the nth recv there.
  void send(Region data, int to);
  /// To each member but this rank.
  void send(Region data, const Group& to);
  Region recv(Region into, int from);
  /// Folds `operands` from the left with the call's op. `into` may be one of them.
  Region op(const std::vector<Region>& operands, Region into);
  Region copy(Region data, Region into);

  /// Calls `function(from, into, first)` on runs of whole items, in order, as they become ready. `first` is
  /// the position of the run in the two regions. The function is kept, and runs after the builder is gone.
  template <class T, std::invocable<std::span<const T>, std::span<T>, std::size_t> F>
  Region update(Region from, Region into, F function) {
    static_assert(std::is_trivially_copyable_v<T>);
    const auto apply = [held = std::move(function)](const void* in, void* out, std::size_t count,
                                                    std::size_t first) mutable {
      held(std::span{static_cast<const T*>(in), count}, std::span{static_cast<T*>(out), count}, first);
    };
    return add_update(from, into, {apply, sizeof(T), alignof(T), detail::element_of<T>()});
  }
  /// The same for `function(items, first)` on one region.
  template <class T, std::invocable<std::span<T>, std::size_t> F>
  Region update(Region items, F function) {
    return update<T>(items, items,
                     [held = std::move(function)](std::span<const T> /*same*/, std::span<T> into,
                                                  std::size_t first) mutable { held(into, first); });
  }

  /// A round is no barrier.
  void next_round();
  /// Holds the next step back until this rank is done with the round `ago` before this one, if there was one.
  void await_round(int ago = 1);

  // The built-in collectives. Members make them in the same order, and a root is a rank of the communicator.
  // A member's part of a region is `region.part(its position, members)`. To work in place, pass the same
  // region twice, or this rank's part of it.

  Region bcast(Region data, int root, const Via& via = {});
  Region reduce(Region input, Region output, int root, const Via& via = {});
  Region allreduce(Region input, Region output, const Via& via = {});
  Region scan(Region input, Region output, const Via& via = {});
  /// The first member's output stays as it is.
  Region exscan(Region input, Region output, const Via& via = {});
  Region reduce_scatter(Region whole, Region part, const Via& via = {});
  Region allgather(Region part, Region whole, const Via& via = {});
  // The parts of these must be equal.
  Region gather(Region part, Region whole, int root, const Via& via = {});
  Region scatter(Region whole, Region part, int root, const Via& via = {});
  Region alltoall(Region input, Region output, const Via& via = {});

 private:
  Region add_update(Region from, Region into, detail::UpdateFunction function);

  detail::Recorder& recorder_;
};

/// A collective of the user's own, for irun(), run_init() and verify(). Copies are the same schedule.
class HNBC_API Schedule {
 public:
  /// hnbc calls `write` when it needs a rank's steps for a new communicator or shape of buffers, and keeps
  /// them. The name, which all ranks must share, has 1 to 64 printable ASCII characters.
  Schedule(std::string name, std::function<void(Builder&)> write);
  // Without a move, no schedule is ever empty.
  Schedule(const Schedule&) = default;
  Schedule& operator=(const Schedule&) = default;

  [[nodiscard]] const std::string& name() const noexcept;
  [[nodiscard]] const std::shared_ptr<detail::Recipe>& recipe() const noexcept { return recipe_; }

 private:
  std::shared_ptr<detail::Recipe> recipe_;
};

}  // namespace hnbc
