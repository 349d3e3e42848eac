#include "inspection/reasons.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace hnbc::inspection {
namespace {

constexpr std::size_t unlimited = Conditions::unlimited;

/// Adds "from 2 to 8 nodes" or the like, if there is a bound at all.
template <class Show>
void add_bounds(Words& words, std::size_t least, std::size_t most, Show show, const std::string& what) {
  if (least == 0 && most == unlimited) return;
  const std::string bounds = least == 0          ? "at most " + show(most)
                             : most == unlimited ? "at least " + show(least)
                                                 : show(least) + " to " + show(most);
  words.push_back((least == most ? show(least) : bounds) + what);
}

Words conditions_of(const Conditions& when, const Algorithm& algorithm) {
  const auto number = [](std::size_t count) { return std::to_string(count); };
  // The binding stops compiling when Conditions gains a member, which then needs its words here.
  const auto& [one_node, crowded, long_elements, op_cost, min_bytes, max_ranks, max_bytes, max_share,
               max_total, min_nodes, max_nodes, min_node_ranks, max_node_ranks, max_node_total] = when;
  Words words;
  // A hierarchical algorithm is for several nodes unless its rule says otherwise.
  const bool needs_nodes = min_nodes == 0 && algorithm.domains != Domains::none;
  if (one_node || (needs_nodes && max_nodes == unlimited))
    words.emplace_back(one_node == true ? "one node" : "several nodes");
  if (crowded) words.emplace_back(*crowded ? "more ranks than cores" : "a core for each rank");
  if (long_elements) words.emplace_back(*long_elements ? "long elements" : "short elements");
  constexpr std::array costs{"a cheap op", "arithmetic on 16-bit floats", "floats of over 64 bits"};
  if (op_cost) words.emplace_back(costs[index(*op_cost)]);
  add_bounds(words, 0, max_ranks, number, " ranks");
  add_bounds(words, needs_nodes && !one_node && max_nodes != unlimited ? 2 : min_nodes, max_nodes, number,
             " nodes");
  add_bounds(words, min_node_ranks, max_node_ranks, number, " ranks on the largest node");
  add_bounds(words, min_bytes, max_bytes, exact_bytes, "");
  add_bounds(words, 0, max_share, exact_bytes, " when divided by the ranks");
  add_bounds(words, 0, max_total, exact_bytes, " when multiplied by the ranks");
  add_bounds(words, 0, max_node_total, exact_bytes, " when multiplied by a node's ranks");
  return words;
}

std::string ground_of(const Scenario& scenario) {
  const Preferences& preferences = scenario.question.preferences;
  if (scenario.choice.ground == Ground::forced)
    return preferences.required.empty() ? "HNBC_ALGORITHM forces it" : "--algorithm asks for it";
  if (scenario.choice.ground == Ground::tuned) {
    const auto number =
        tuning_rule_for(preferences.tuning, scenario.situation) - preferences.tuning.data() + 1;
    return "rule " + std::to_string(number) + " of the tuning file " + preferences.tuning_file +
           " chooses it";
  }
  const Words conditions = conditions_of(*scenario.choice.rule, scenario.algorithm());
  return conditions.empty() ? "it is the built-in choice where no narrower rule holds"
                            : "the first built-in rule that holds is for " + joined(conditions);
}

/// Each choice by the least size that gets it. A rule holds for one range of sizes, so selection is asked at
/// every size where one may begin, and where one ends is found by bisection.
std::map<std::size_t, Choice> choices_by_size(const Scenario& scenario) {
  std::set<std::size_t> probes;
  for (std::size_t bytes = 1; bytes <= most_bytes; bytes *= 2) probes.insert({bytes, bytes + 1});
  for (const TuningRule& rule : scenario.question.preferences.tuning) {
    const Situation sized = scenario.situation_at(std::max<std::size_t>(rule.min_bytes, 1));
    if (tuning_rule_for({rule}, sized) != nullptr) probes.insert({rule.min_bytes, rule.max_bytes + 1});
  }
  std::map<std::size_t, Choice> choices{{1, scenario.choice_at(1)}};
  const auto is_as_before = [&](std::size_t bytes) {
    return scenario.choice_at(bytes) == choices.rbegin()->second;
  };
  std::size_t known = 1;
  for (const std::size_t probe : probes) {
    if (probe == 0 || probe > most_bytes) continue;
    while (!is_as_before(probe)) {
      std::size_t other = probe;
      while (other - known > 1) {
        const std::size_t middle = known + (other - known) / 2;
        (is_as_before(middle) ? known : other) = middle;
      }
      choices.emplace(other, scenario.choice_at(other));
      known = other;
    }
    known = probe;
  }
  return choices;
}

}  // namespace

Words reasons_of(const Scenario& scenario) {
  const Preferences& preferences = scenario.question.preferences;
  const Situation& situation = scenario.situation;
  const Ground ground = scenario.choice.ground;
  Words reasons{ground_of(scenario)};
  if (ground != Ground::forced && !preferences.forced.empty())
    reasons.push_back("HNBC_ALGORITHM is passed over: " + preferences.forced + ' ' +
                      obstacle_to(preferences.forced, situation).value());
  if (ground == Ground::built_in && !preferences.tuning_file.empty())
    reasons.push_back("no rule of the tuning file " + preferences.tuning_file + " is for this call");
  if (ground != Ground::built_in)
    reasons.push_back("the built-in rules would choose " + std::string{select(situation, "").name});
  if (situation.collective != Collective::barrier && !all_know_bytes(situation.collective, situation.inter))
    reasons.emplace_back("the size does not count, since not all ranks know it");
  if (situation.association == Association::fixed) {
    if (!scenario.question.reproducible)
      reasons.push_back(scenario.question.arithmetic + " is always reproducible, so that no sum overflows");
    reasons.emplace_back("only algorithms that group their operands in one fixed way are reproducible");
  } else if (scenario.question.reproducible) {
    reasons.emplace_back("nothing rounds, so every algorithm is reproducible");
  }
  if (situation.long_elements)
    reasons.push_back("elements of more than " + exact_bytes(preferences.longest_fused_element) +
                      " are long, and are folded in scratch");
  if (preferences.disabled)
    reasons.emplace_back("but by HNBC_DISABLE, the drop-in leaves this collective to the MPI library");
  return reasons;
}

Words sizes_of(const Scenario& scenario) {
  if (!all_know_bytes(scenario.question.collective, scenario.call.is_inter())) return {};
  Words lines;
  const Algorithm* last = scenario.choice_at(1).algorithm;
  std::size_t begun = 0;
  for (const auto& [bytes, choice] : choices_by_size(scenario)) {
    if (choice.algorithm == last) continue;
    lines.push_back(std::string{last->name} + " up to " + exact_bytes(bytes - 1));
    last = choice.algorithm;
    begun = bytes;
  }
  lines.push_back(std::string{last->name} + (begun == 0 ? " at any size" : " above that"));
  return lines;
}

Words others_of(const Scenario& scenario) {
  std::map<std::optional<std::string>, Words> by_obstacle;
  const Scope excluded = scenario.call.is_inter() ? Scope::intra : Scope::inter;
  for (const Algorithm* other : algorithms_of(scenario.question.collective)) {
    if (other != &scenario.algorithm() && other->scope != excluded)
      by_obstacle[obstacle_to(*other, scenario.situation)].emplace_back(other->name);
  }
  Words lines;
  for (const auto& [obstacle, names] : by_obstacle)
    lines.push_back(obstacle ? (lines.empty() ? "not " : "but not ") + joined(names) +
                                   (names.size() == 1 ? ": it " : ": each ") + *obstacle
                             : joined(names));
  return lines;
}

}  // namespace hnbc::inspection
