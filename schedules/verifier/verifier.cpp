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
namespace {

/// One cell of one rank's output, and what it should be.
struct OutputCell {
  Site site;
  Region block;
  std::uint32_t cell;
  Fold expected;
};

void check_inputs(const OutputCell& output, std::vector<Origin> inputs, Needs needs) {
  const auto by_rank = [](const Origin& a, const Origin& b) { return a.rank < b.rank; };
  const auto misplaced = std::is_sorted_until(inputs.begin(), inputs.end(), by_rank);
  const std::optional<Rank> late = misplaced == inputs.end() ? std::nullopt : std::optional{misplaced->rank};
  std::sort(inputs.begin(), inputs.end(), by_rank);

  const Fold& fold = output.expected;
  if (inputs.size() != fold.ranks) {
    reject(Fault::wrong_inputs, output.site, output.block, " folds ",
           inputs.size() < fold.ranks ? "fewer" : "more", " inputs than ", fold.ranks);
  }
  for (std::uint32_t i = 0; i < fold.ranks; ++i) {
    const Origin wanted{static_cast<Rank>(index(fold.first) + i), fold.block, output.cell};
    if (inputs[i] != wanted) {
      reject(Fault::wrong_inputs, output.site, output.block, " has block ", inputs[i].block, " of ",
             inputs[i].rank, " in place of block ", wanted.block, " of ", wanted.rank);
    }
  }
  if (late && needs != Needs::commutative_op) {
    reject(Fault::wrong_order, output.site, output.block, " is out of rank order: ", *late,
           " follows a higher one");
  }
}

void check_outputs(const Outcome& outcome, const Contract& contract, const Model& model) {
  struct Precedent {
    Term value;
    Rank rank;
  };
  std::map<std::pair<Fold, std::uint32_t>, Precedent> precedents;

  for (std::uint32_t rank = 0; rank < outcome.outputs.size(); ++rank) {
    for (std::uint32_t i = 0; i < outcome.outputs[rank].size(); ++i) {
      const auto [value, writer] = outcome.outputs[rank][i];
      const std::uint32_t block = i / model.cells_per_block;
      const OutputCell output{{Rank{rank}, writer},
                              {BufferId::output, Side::output, block, 1},
                              i % model.cells_per_block,
                              contract.outputs[rank][block]};
      if (!value) reject(Fault::unwritten_output, output.site, "no task writes ", output.block);

      const auto [entry, is_first] =
          precedents.try_emplace({output.expected, output.cell}, Precedent{*value, Rank{rank}});
      if (!is_first && entry->second.value == *value) continue;
      check_inputs(output, outcome.terms.inputs_of(*value, output.expected.ranks + 1), contract.needs);
      if (!is_first) {
        reject(Fault::different_bits, output.site, output.block, " is folded as another tree than on ",
               entry->second.rank, ", so their bits may differ");
      }
    }
  }
}

}  // namespace

Outcome evaluate(std::span<const Plan> plans, std::span<const Buffers> buffers, const Model& model) {
  if (plans.size() != buffers.size())
    throw std::invalid_argument{"the verifier needs one plan for each rank"};
  for (std::uint32_t rank = 0; rank < plans.size(); ++rank) {
    if (plans[rank].split != plans.front().split) {
      reject(Fault::unequal_lengths, {Rank{rank}}, "it cuts the vector into other blocks than rank 0");
    }
    check_structure(Rank{rank}, plans[rank], buffers[rank]);
    check_races(Rank{rank}, plans[rank], buffers[rank]);
  }
  check_messages(plans, buffers);
  return run_machine(plans, buffers, model);
}

void verify(std::span<const Plan> plans, const Contract& contract, const Model& model) {
  check_outputs(evaluate(plans, contract.buffers, model), contract, model);
}

void verify(const Algorithm& algorithm, const Call& call, Fusion fusion, const Model& model) {
  std::vector<Plan> plans;
  plans.reserve(call.ranks);
  for (std::uint32_t rank = 0; rank < call.ranks; ++rank) {
    plans.push_back(
        lower(schedule_of({&algorithm, Rank{rank}, call.ranks, call.root, call.in_place, fusion}), fusion));
  }
  verify(plans, contract_of(algorithm, call), model);
}

}  // namespace hnbc::detail
