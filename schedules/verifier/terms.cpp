#include "schedules/verifier/terms.hpp"

namespace hnbc::detail {
inline namespace verifier {

Term Terms::input(Origin origin) {
  nodes_.emplace_back(origin);
  return static_cast<Term>(nodes_.size() - 1);
}

Term Terms::fold(Term left, Term right, Op op) {
  const std::uint64_t key = std::uint64_t{index(left)} << 32 | index(right) << 1 | index(op);
  const auto [entry, is_new] = folds_.try_emplace(key, static_cast<Term>(nodes_.size()));
  if (is_new) nodes_.emplace_back(Operands{left, right, op});
  return entry->second;
}

std::string Terms::association_of(Term term) const {
  const auto* operands = std::get_if<Operands>(&nodes_[index(term)]);
  if (operands == nullptr) return std::to_string(index(std::get<Origin>(nodes_[index(term)]).rank));
  std::string text = association_of(operands->first);
  if (operands->op == Op::same) text.pop_back();
  return (operands->op == Op::same ? "" : "(") + text + ' ' + association_of(operands->second) + ')';
}

std::vector<Origin> Terms::inputs_of(Term term, std::size_t limit) const {
  std::vector<Origin> inputs;
  std::vector<Term> pending{term};
  while (!pending.empty() && inputs.size() < limit) {
    const auto& node = nodes_[index(pending.back())];
    pending.pop_back();
    if (const auto* operands = std::get_if<Operands>(&node)) {
      pending.push_back(operands->second);
      pending.push_back(operands->first);
    } else {
      inputs.push_back(std::get<Origin>(node));
    }
  }
  return inputs;
}

std::vector<Origin> Terms::distinct_inputs_of(Term term) const {
  // A fold is younger than its operands, so one sweep from young to old reaches them all.
  std::vector<Origin> inputs;
  std::vector<bool> reached(index(term) + 1);
  reached.back() = true;
  for (std::size_t i = reached.size(); i-- > 0;) {
    if (!reached[i]) continue;
    if (const auto* operands = std::get_if<Operands>(&nodes_[i])) {
      reached[index(operands->first)] = reached[index(operands->second)] = true;
    } else {
      inputs.push_back(std::get<Origin>(nodes_[i]));
    }
  }
  return inputs;
}

}  // namespace verifier
}  // namespace hnbc::detail
