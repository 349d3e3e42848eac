#pragma once

#include <cstddef>
#include <cstdint>

#include "hnbc/element.hpp"

namespace hnbc::detail {

/// A communicator, as one engine numbers it. A message carries the number that its receiver gave.
enum class ContextId : std::uint32_t {};

/// One run of a collective on a communicator; the same on all its ranks. One-shot collectives count up
/// in 62 bits, which never wrap. A persistent or keyed one has one of the top two bits set, then the number
/// that it got when it was made or its key, then a count of starts in 30 bits.
enum class Serial : std::uint64_t {};

struct Name {
  ContextId context{};
  Serial serial{};

  friend bool operator==(const Name&, const Name&) = default;
};

/// What all ranks of a collective must agree on, apart from its size. Every message carries it.
struct Signature {
  static constexpr std::uint8_t no_predefined_op = 0xff;

  std::uint8_t algorithm = 0;  ///< for algorithm_numbered()
  std::uint8_t op = no_predefined_op;
  Element element = Element::opaque;

  friend bool operator==(const Signature&, const Signature&) = default;
};

}  // namespace hnbc::detail
