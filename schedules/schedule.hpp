#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedules/hazards.hpp"
#include "schedules/plan.hpp"
#include "schedules/region.hpp"

namespace hnbc::detail {

enum class StepKind : std::uint8_t { send, recv, op, copy };

struct Step {
  StepKind kind{};
  std::vector<Region> reads{};    ///< what is sent or copied, or an op's operands in order
  std::optional<Region> write{};  ///< absent for a send
  std::vector<Endpoint> peers{};  ///< a send's receivers, or a recv's one sender
  std::uint32_t round = 0;        ///< describes the algorithm, and orders nothing
  std::vector<Dependency> dependencies{};
  std::vector<std::uint32_t> after{};  ///< earlier steps that must be wholly done before this one moves
  Completes completes = Completes::nothing;
  std::optional<UpdateId> update{};  ///< an op may have a function of its own
  bool seals = false;                ///< neither it nor a later step fuses with an earlier one
};

/// One rank's part of a collective, as its algorithm wrote it.
struct Schedule {
  std::vector<Step> steps;  ///< in build order
  std::uint32_t scratch_buffers = 0;
  Pieces split = uncut;
};

}  // namespace hnbc::detail
