#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "schedules/plan.hpp"
#include "schedules/verifier/buffers.hpp"
#include "schedules/verifier/terms.hpp"

namespace hnbc::detail {
inline namespace verifier {

/// How finely the machine streams, and how many cells of a message can wait at its receiver.
/// The engine guarantees one fragment for each message, and no more.
struct Model {
  std::uint32_t cells_per_piece = 2;
  std::uint32_t slots = 1;        ///< at least 1
  bool collections_wait = false;  ///< as short ones do; see sends_a_collection()
  /// If set, it sees each cell that a task folds.
  std::function<void(Rank, const Task&, const Terms&, Term result)> on_fold{};
};

/// Stands for one fragment.
struct Cell {
  std::optional<Term> value;
  std::optional<TaskId> writer;
};

struct Outcome {
  Terms terms;
  std::vector<std::vector<Cell>> results;  ///< by rank, the cells of its result in order
};

/// Runs all ranks' plans on symbolic values, by the engine's rule: a task advances as far as earlier tasks,
/// its inlets and all its outlets allow. Rejects a deadlock, or a read of memory that holds no value.
///
/// The plans must have passed the checks of structure, messages and races. Then no task's progress ever
/// blocks another or changes what it reads, so this one interleaving speaks for all.
Outcome run_machine(std::span<const Plan> plans, std::span<const Buffers> buffers, const Model& model);

}  // namespace verifier
}  // namespace hnbc::detail
