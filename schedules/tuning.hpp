#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "schedules/selection.hpp"

namespace hnbc::detail {

/// An algorithm that has been found best for some calls of its collective. What is left out matches any.
struct TuningRule {
  static constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

  const Algorithm* algorithm;
  std::optional<std::uint32_t> ranks{};
  std::optional<std::uint32_t> nodes{};
  std::size_t min_bytes = 0;
  std::size_t max_bytes = unlimited;

  friend bool operator==(const TuningRule&, const TuningRule&) = default;
};

using Tuning = std::vector<TuningRule>;

/// The first rule that matches and gives the right result, or null.
/// Intercommunicators and long elements behave unlike what is measured, so no rule matches them.
[[nodiscard]] inline const TuningRule* tuning_rule_for(const Tuning& tuning, const Situation& situation) {
  if (situation.inter || situation.long_elements || !situation.hierarchy) return nullptr;
  const auto nodes = static_cast<std::uint32_t>(situation.hierarchy->nodes());
  for (const TuningRule& rule : tuning) {
    if (applies(*rule.algorithm, situation) && rule.ranks.value_or(situation.ranks) == situation.ranks &&
        rule.nodes.value_or(nodes) == nodes && rule.min_bytes <= situation.bytes &&
        situation.bytes <= rule.max_bytes)
      return &rule;
  }
  return nullptr;
}

/// That rule's algorithm, for select(); empty if there is none.
[[nodiscard]] inline std::string_view tuned_choice(const Tuning& tuning, const Situation& situation) {
  const TuningRule* rule = tuning_rule_for(tuning, situation);
  return rule == nullptr ? std::string_view{} : rule->algorithm->name;
}

}  // namespace hnbc::detail
