#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "hnbc/collective.hpp"

namespace hnbc::detail {

class Builder;
struct Arguments;

std::string_view name_of(Collective collective);

/// The kinds of communicator on which an algorithm works.
enum class Scope : std::uint8_t { intra, inter, both };

/// What an algorithm asks of the op, beyond being associative.
enum class Needs : std::uint8_t { any_op, commutative_op };

/// Whether an algorithm wants a call's single vector cut into shares, one for each rank that looks after one.
enum class Split : std::uint8_t { whole, shares };

/// A row of the table of algorithms.
struct Algorithm {
  Collective collective;
  std::string_view name;
  void (*build)(Builder&, const Arguments&);
  Scope scope = Scope::intra;
  Needs needs = Needs::any_op;
  Split split = Split::whole;
};

/// Every algorithm. A position in this table means the same on all ranks, and fits in a byte.
std::span<const Algorithm> algorithms();

}  // namespace hnbc::detail
