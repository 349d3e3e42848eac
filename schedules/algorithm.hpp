#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "hnbc/collective.hpp"

namespace hnbc::detail {

class Builder;
struct Arguments;

std::string_view name_of(Collective collective);

/// Whether the collective has an op, so that its elements may be too large for fusion.
constexpr bool is_reduction(Collective collective) {
  return collective >= Collective::reduce && collective <= Collective::exscan;
}

/// The kinds of communicator on which an algorithm works.
enum class Scope : std::uint8_t { intra, inter, both };

/// What an algorithm asks of the op, beyond being associative.
enum class Needs : std::uint8_t { any_op, commutative_op };

/// How an algorithm wants a call's single vector cut.
enum class Split : std::uint8_t {
  whole,
  shares,       ///< a block for each rank that looks after one
  rails,        ///< a block for each of the hierarchy's rails
  rail_shares,  ///< each rail again, into a block for each node
};

/// Which of a hierarchy's domains an algorithm uses. With an op that does not commute, `all` means `runs`.
enum class Domains : std::uint8_t {
  none,  ///< it is flat
  all,
  runs,  ///< each cut into its runs of consecutive ranks
};

/// How operands are grouped into ops. The fixed algorithms of a collective all group them alike, and by the
/// number of ranks alone.
enum class Association : bool { any, fixed };

/// A row of the table of algorithms.
struct Algorithm {
  Collective collective;
  std::string_view name;
  void (*build)(Builder&, const Arguments&);
  Scope scope = Scope::intra;
  Needs needs = Needs::any_op;
  Split split = Split::whole;
  Domains domains = Domains::none;
  Association association = Association::any;
};

/// Every algorithm.
std::span<const Algorithm> algorithms();

/// Its position among those, which means the same on all ranks.
inline std::uint8_t number_of(const Algorithm& algorithm) {
  return static_cast<std::uint8_t>(&algorithm - algorithms().data());
}

/// The number that users' schedules have in the place of an algorithm's.
inline std::uint8_t custom_algorithm() { return static_cast<std::uint8_t>(algorithms().size()); }

/// The algorithm with that number, or a row without a function that stands for users' schedules.
const Algorithm& algorithm_numbered(std::uint8_t number);

}  // namespace hnbc::detail
