#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace hnbc::detail {

class Builder;
struct Arguments;

enum class Collective : std::uint8_t { allreduce };

std::string_view name_of(Collective collective);

/// What an algorithm asks of the op, beyond being associative.
enum class Needs : std::uint8_t { any_op, commutative_op };

/// How an algorithm wants a call's vector cut into blocks.
enum class Split : std::uint8_t { whole, block_per_rank };

constexpr std::uint32_t blocks_for(Split split, std::uint32_t ranks) {
  return split == Split::whole ? 1 : ranks;
}

/// A row of the table of algorithms.
struct Algorithm {
  std::string_view name;
  Collective collective;
  Needs needs;
  Split split;
  void (*build)(Builder&, const Arguments&);
  std::string_view cost;  ///< for one of p ranks and a vector of n bytes
};

/// Every algorithm. A position in this table means the same on all ranks.
std::span<const Algorithm> algorithms();

}  // namespace hnbc::detail
