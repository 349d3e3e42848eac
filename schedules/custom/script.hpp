#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schedules/custom/recipe.hpp"
#include "schedules/schedule.hpp"
#include "schedules/selection.hpp"

namespace hnbc::detail {

/// Consecutive items of one buffer.
struct Stretch {
  BufferId buffer{};
  std::size_t first = 0;
  std::size_t count = 0;

  [[nodiscard]] std::size_t end() const { return first + count; }
  [[nodiscard]] bool overlaps(const Stretch& other) const {
    return buffer == other.buffer && std::max(first, other.first) < std::min(end(), other.end());
  }

  friend bool operator==(const Stretch&, const Stretch&) = default;
};

/// Which of the user's steps a line is, or is a part of.
struct Author {
  std::uint32_t step = 0;
  std::string_view verb{};
};

/// A step on items, which has yet to be put in blocks.
struct Line {
  Step step;  ///< without its regions and dependencies
  std::vector<Stretch> reads{};
  std::optional<Stretch> write{};
  Author author{};
  std::uint32_t members = 0;  ///< of the built-in collective that it is a part of, if any

  /// Any of its regions, which are all equally long.
  [[nodiscard]] const Stretch& model() const { return write ? *write : reads.front(); }
};

/// One rank's part of a user's schedule: checked, and with the built-in collectives written out.
struct Script {
  std::vector<Line> lines;
  std::uint32_t scratch_buffers = 0;
  UpdateFunctions updates;  ///< by UpdateId
};

enum class OpKind : std::uint8_t { none, plain, average };

/// All that a script depends on, apart from its recipe.
struct Premises {
  Rank self;
  /// Of the whole communicator. Each built-in collective enters its own kind, size and group.
  Situation situation;
  std::function<const Algorithm&(const Situation&)> select;
  std::optional<std::size_t> input_items;  ///< none in place
  std::size_t output_items;
  std::size_t item_bytes;
  std::optional<Element> element;  ///< none if the items have no type, so that an update may give them any
  OpKind op;
};

/// Throws Error, naming the rank and the step, and whatever the recipe's function throws.
[[nodiscard]] Script script_of(const Recipe& recipe, const Premises& premises);

/// For example "output[8, 16)".
[[nodiscard]] std::string text_of(const Stretch& items);
/// For example "rank 1, step 3 (recv)".
[[nodiscard]] std::string text_of(Rank rank, const Author& author);
/// What every error about a schedule begins with.
[[nodiscard]] inline std::string heading_of(const Recipe& recipe) {
  return "schedule \"" + recipe.name + "\": ";
}

}  // namespace hnbc::detail
