#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedules/builder.hpp"
#include "schedules/neighbourhood.hpp"

namespace hnbc::detail {

/// One message along each edge, or a copy if it leads back to `self`. `outgoing` has a region for each slot.
///
/// Messages between two ranks meet in the order in which they are built. So sends go by slot, and so do the
/// recvs of a graph. A grid takes the two recvs of each dimension the other way round.
inline void exchange_with_neighbours(Builder& b, const Neighbourhood& neighbours, Rank self,
                                     const std::vector<Region>& outgoing, Region output) {
  std::vector<Region> to_self;
  for (std::uint32_t slot = 0; slot < neighbours.destinations.size(); ++slot) {
    const std::optional<Rank> destination = neighbours.destinations[slot];
    if (destination == self) {
      to_self.push_back(outgoing[slot]);
    } else if (destination) {
      b.send(outgoing[slot], *destination);
    }
  }

  std::size_t copied = 0;
  for (std::uint32_t i = 0; i < neighbours.sources.size(); ++i) {
    const std::uint32_t slot = neighbours.cartesian ? i ^ 1 : i;
    const std::optional<Rank> source = neighbours.sources[slot];
    if (source == self) {
      b.copy(to_self.at(copied++), output.block(slot));
    } else if (source) {
      b.recv(output.block(slot), *source);
    }
  }
  b.next_round();
}

inline void neighbours_allgather(Builder& b, const Neighbourhood& neighbours, Rank self, Region input,
                                 Region output) {
  exchange_with_neighbours(b, neighbours, self, std::vector(neighbours.destinations.size(), input), output);
}

inline void neighbours_alltoall(Builder& b, const Neighbourhood& neighbours, Rank self, Region input,
                                Region output) {
  std::vector<Region> blocks;
  for (std::uint32_t slot = 0; slot < input.count; ++slot) blocks.push_back(input.block(slot));
  exchange_with_neighbours(b, neighbours, self, blocks, output);
}

}  // namespace hnbc::detail
