#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schedules/collectives.hpp"

namespace hnbc::detail {

class Builder;
struct Arguments;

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

/// What folding a vector takes, beside reading it from another core.
enum class OpCost : std::uint8_t {
  slight,
  converting,  ///< somewhat longer: 16-bit floats become floats and back
  scalar,      ///< many times as long: no vector instruction takes floats of over 64 bits
};

/// What a reduction's op and type mean for the choice of its algorithm.
struct OpTraits {
  Association association = Association::any;  ///< the one that it needs
  OpCost cost = OpCost::slight;
};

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

using Algorithms = std::vector<const Algorithm*>;

/// In the order of the table.
Algorithms algorithms_of(Collective collective);

/// Those that work on an intracommunicator.
Algorithms intra_algorithms_of(Collective collective);

/// The one of that name, or null.
const Algorithm* find_named(const Algorithms& among, std::string_view name);

/// "direct, knomial, chain".
std::string names_of(const Algorithms& some);

/// Its position in the table, which means the same on all ranks.
inline std::uint8_t number_of(const Algorithm& algorithm) {
  return static_cast<std::uint8_t>(&algorithm - algorithms().data());
}

/// The number that users' schedules have in the place of an algorithm's.
inline std::uint8_t custom_algorithm() { return static_cast<std::uint8_t>(algorithms().size()); }

/// The algorithm with that number, or a row without a function that stands for users' schedules.
const Algorithm& algorithm_numbered(std::uint8_t number);

}  // namespace hnbc::detail
