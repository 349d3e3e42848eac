#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "schedules/plan.hpp"
#include "schedules/verifier/buffers.hpp"
#include "schedules/verifier/terms.hpp"

namespace hnbc::detail {

/// How finely the machine streams, and how many cells of a message can wait at its receiver.
/// By default a message has only the slot in which a fused recv lands while its task cannot run.
struct Model {
  std::uint32_t cells_per_block = 2;
  std::uint32_t fused_recv_slots = 1;  ///< at least 1
  std::uint32_t plain_recv_slots = 0;
};

/// A piece of a block, standing for one fragment.
struct Cell {
  std::optional<Term> value;
  std::optional<TaskId> writer;
};

struct Outcome {
  Terms terms;
  std::vector<std::vector<Cell>> outputs;  ///< by rank, the cells of its output in order
};

/// Runs all ranks' plans on symbolic values, by the engine's rule: a task advances as far as its edges, its
/// inlets and all its outlets allow. Rejects a deadlock, or a read of memory that holds no value.
///
/// The plans must have passed the checks of structure, messages and races. Then no task's progress ever
/// blocks another or changes what it reads, so this one interleaving speaks for all.
Outcome run_machine(std::span<const Plan> plans, std::span<const Buffers> buffers, const Model& model);

}  // namespace hnbc::detail
