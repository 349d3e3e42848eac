#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "schedules/algorithm.hpp"
#include "schedules/verifier/buffers.hpp"
#include "schedules/verifier/call.hpp"

namespace hnbc::detail {
inline namespace verifier {

/// One piece of the data of `ranks` consecutive ranks, folded. With one rank, that is a plain copy; with
/// none, nothing may be written.
struct Fold {
  Rank first{};
  std::uint32_t ranks = 1;
  std::uint32_t piece = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied "< 0" for a null pointer
  friend auto operator<=>(const Fold&, const Fold&) = default;
};

/// How the operands of a fold must come together.
enum class Folding : std::uint8_t { in_rank_order, in_any_order, each_at_least_once };

/// What a collective must compute. The checks and the machine do not know one collective from another.
struct Contract {
  std::vector<Buffers> buffers;            ///< by rank
  std::vector<std::vector<Fold>> results;  ///< by rank and piece
  Folding folding = Folding::in_rank_order;
};

/// The contract of the algorithm's collective, in that algorithm's blocks. It is written from the MPI
/// standard, apart from arguments_of(), so that each checks the other.
Contract contract_of(const Algorithm& algorithm, const Call& call);

}  // namespace verifier
}  // namespace hnbc::detail
