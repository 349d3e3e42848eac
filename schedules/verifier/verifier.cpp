#include "schedules/verifier/verifier.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

#include "schedules/lowering.hpp"
#include "schedules/verifier/races.hpp"
#include "schedules/verifier/structure.hpp"

namespace hnbc::detail {
inline namespace verifier {
namespace {

/// One cell of one rank's result, and what it should be.
struct ResultCell {
  Site site;
  Region block;
  std::uint32_t cell;
  Fold expected;

  [[nodiscard]] Origin operand(std::uint32_t i) const {
    return {static_cast<Rank>(index(expected.first) + i), expected.piece, cell};
  }
};

void check_each_once(const ResultCell& result, std::vector<Origin> inputs, Folding folding) {
  const auto by_rank = [](const Origin& a, const Origin& b) { return a.rank < b.rank; };
  const auto misplaced = std::is_sorted_until(inputs.begin(), inputs.end(), by_rank);
  const std::optional<Rank> late = misplaced == inputs.end() ? std::nullopt : std::optional{misplaced->rank};
  std::sort(inputs.begin(), inputs.end(), by_rank);

  const std::uint32_t ranks = result.expected.ranks;
  if (inputs.size() != ranks) {
    reject(Fault::wrong_inputs, result.site, result.block, " folds ",
           inputs.size() < ranks ? "fewer" : "more", " inputs than ", ranks);
  }
  for (std::uint32_t i = 0; i < ranks; ++i) {
    const Origin wanted = result.operand(i);
    if (inputs[i] != wanted) {
      reject(Fault::wrong_inputs, result.site, result.block, " has piece ", inputs[i].piece, " of ",
             inputs[i].rank, " in place of piece ", wanted.piece, " of ", wanted.rank);
    }
  }
  if (late && folding == Folding::in_rank_order) {
    reject(Fault::wrong_order, result.site, result.block, " is out of rank order: ", *late,
           " follows a higher one");
  }
}

void check_each_at_least_once(const ResultCell& result, const std::vector<Origin>& inputs) {
  for (std::uint32_t i = 0; i < result.expected.ranks; ++i) {
    if (std::find(inputs.begin(), inputs.end(), result.operand(i)) == inputs.end()) {
      reject(Fault::wrong_inputs, result.site, result.block, " does not depend on ", result.operand(i).rank);
    }
  }
}

class ResultCheck {
 public:
  ResultCheck(const Outcome& outcome, const Contract& contract, const Model& model)
      : outcome_{outcome}, contract_{contract}, cells_per_piece_{model.cells_per_piece} {}

  void check(Rank rank) {
    const Region region = contract_.buffers[index(rank)].result;
    const std::vector<Cell>& cells = outcome_.results[index(rank)];
    for (std::uint32_t i = 0; i < cells.size(); ++i) {
      const std::uint32_t piece = i / cells_per_piece_;
      // Only a result of one block has more pieces than blocks.
      check({{rank, cells[i].writer},
             region.block(std::min(piece, region.count - 1)),
             i % cells_per_piece_,
             contract_.results[index(rank)][piece]},
            cells[i].value);
    }
  }

 private:
  struct Precedent {
    Term value;
    Rank rank;
  };

  void check(const ResultCell& result, std::optional<Term> value) {
    if (result.expected.ranks == 0) {
      if (value) reject(Fault::forbidden_write, result.site, "it writes ", result.block);
      return;
    }
    if (!value) reject(Fault::unwritten_output, result.site, "no task writes ", result.block);
    if (contract_.folding == Folding::each_at_least_once) {
      return check_each_at_least_once(result, outcome_.terms.distinct_inputs_of(*value));
    }

    const auto [entry, is_first] =
        precedents_.try_emplace({result.expected, result.cell}, Precedent{*value, result.site.rank});
    if (!is_first && entry->second.value == *value) return;
    check_each_once(result, outcome_.terms.inputs_of(*value, result.expected.ranks + 1), contract_.folding);
    if (!is_first) {
      reject(Fault::different_bits, result.site, result.block, " is folded as another tree than on ",
             entry->second.rank, ", so their bits may differ");
    }
  }

  const Outcome& outcome_;
  const Contract& contract_;
  std::uint32_t cells_per_piece_;
  std::map<std::pair<Fold, std::uint32_t>, Precedent> precedents_;  ///< by fold and cell
};

}  // namespace

Outcome evaluate(std::span<const Plan> plans, std::span<const Buffers> buffers, const Model& model) {
  if (plans.size() != buffers.size())
    throw std::invalid_argument{"the verifier needs one plan for each rank"};
  for (std::uint32_t rank = 0; rank < plans.size(); ++rank) {
    check_structure(Rank{rank}, plans[rank], buffers[rank]);
    check_races(Rank{rank}, plans[rank], buffers[rank]);
  }
  check_messages(plans, buffers);
  return run_machine(plans, buffers, model);
}

void verify(std::span<const Plan> plans, const Contract& contract, const Model& model) {
  const Outcome outcome = evaluate(plans, contract.buffers, model);
  ResultCheck results{outcome, contract, model};
  for (std::uint32_t rank = 0; rank < plans.size(); ++rank) results.check(Rank{rank});
}

Plan plan_of(const Algorithm& algorithm, const Call& call, Rank rank, Fusion fusion) {
  const bool stands_by = is_bystander(algorithm.collective, call, index(rank));
  return lower(stands_by ? Schedule{} : schedule_of(problem_of(algorithm, call, rank, fusion)), fusion);
}

std::vector<Plan> plans_of(const Algorithm& algorithm, const Call& call, Fusion fusion) {
  std::vector<Plan> plans(call.ranks);
  for (std::uint32_t rank = 0; rank < call.ranks; ++rank)
    plans[rank] = plan_of(algorithm, call, Rank{rank}, fusion);
  return plans;
}

void verify(const Algorithm& algorithm, const Call& call, Fusion fusion, Model model) {
  // More waiting can only add deadlocks, so this speaks for data of any length.
  model.collections_wait = true;
  verify(plans_of(algorithm, call, fusion), contract_of(algorithm, call), model);
}

}  // namespace verifier
}  // namespace hnbc::detail
