#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "schedules/hierarchy.hpp"

namespace hnbc::simulation {

using namespace detail;

using Microseconds = double;
/// Bytes in a microsecond, so 1000 is 1 GB/s.
using Speed = double;

/// What separates two ranks.
enum class Distance : std::uint8_t { cache, socket, node, network };

/// The simulated machine. Consecutive ranks fill its caches, sockets and nodes, one on each core.
struct Cluster {
  std::uint32_t nodes = 32;
  std::uint32_t node_ranks = 32;
  std::uint32_t socket_ranks = (node_ranks + 1) / 2;
  std::uint32_t cache_ranks = 8;

  Microseconds turn = 0.02;  ///< a core's time to take up a task
  Speed memory = 24'000;     ///< at which a core reads or writes its own data, so that it copies at half that
  // By Distance:
  std::array<Microseconds, 4> overhead{0.04, 0.04, 0.04, 0.3};   ///< a core's time for a message, at each end
  std::array<Speed, 4> reading{24'000, 16'000, 10'000, 24'000};  ///< of a message that has arrived
  std::array<Microseconds, 4> latency{0.1, 0.25, 0.4, 0.8};  ///< on the network, besides that of its links

  Speed link = 12'500;
  Microseconds link_latency = 0.15;
  std::size_t header_bytes = 128;  ///< on the network, for each message

  [[nodiscard]] std::uint32_t ranks() const { return nodes * node_ranks; }
  [[nodiscard]] std::uint32_t node_of(Rank rank) const { return index(rank) / node_ranks; }
  [[nodiscard]] std::uint32_t socket_of(Rank rank) const { return index(rank) % node_ranks / socket_ranks; }
  [[nodiscard]] std::uint32_t cache_of(Rank rank) const {
    return index(rank) % node_ranks % socket_ranks / cache_ranks;
  }

  [[nodiscard]] Distance distance(Rank a, Rank b) const {
    if (node_of(a) != node_of(b)) return Distance::network;
    if (socket_of(a) != socket_of(b)) return Distance::node;
    return cache_of(a) != cache_of(b) ? Distance::socket : Distance::cache;
  }

  [[nodiscard]] HierarchyPtr hierarchy() const {
    std::vector<Homes> levels(3);
    for (std::uint32_t rank = 0; rank < ranks(); ++rank) {
      levels[0].push_back(node_of(Rank{rank}));
      levels[1].push_back(socket_of(Rank{rank}));
      levels[2].push_back(cache_of(Rank{rank}));
    }
    return std::make_shared<const Hierarchy>(levels);
  }
};

}  // namespace hnbc::simulation
