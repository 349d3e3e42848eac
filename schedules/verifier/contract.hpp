#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "schedules/algorithm.hpp"
#include "schedules/verifier/buffers.hpp"

namespace hnbc::detail {

/// One block of the input of `ranks` consecutive ranks, folded. With one rank, that is a plain copy.
struct Fold {
  Rank first{};
  std::uint32_t ranks = 1;
  std::uint32_t block = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied "< 0" for a null pointer
  friend auto operator<=>(const Fold&, const Fold&) = default;
};

/// What a collective must compute. Nothing else in the verifier knows one collective from another.
struct Contract {
  std::vector<Buffers> buffers;            ///< by rank
  std::vector<std::vector<Fold>> outputs;  ///< by rank and block
  Needs needs = Needs::any_op;             ///< given a commutative op, a fold may take any order
};

/// The arguments of a call that all its ranks share.
struct Call {
  std::uint32_t ranks = 1;
  Rank root{};
  bool in_place = false;
};

/// The contract of the algorithm's collective, in that algorithm's blocks.
Contract contract_of(const Algorithm& algorithm, const Call& call);

}  // namespace hnbc::detail
