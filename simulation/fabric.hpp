#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "simulation/cluster.hpp"

namespace hnbc::simulation {

enum class Wiring : std::uint8_t { fat_tree, dragonfly };
inline constexpr Wiring wirings[] = {Wiring::fat_tree, Wiring::dragonfly};

/// Part of a message, on its way between two nodes.
struct Parcel {
  std::uint32_t message;
  std::size_t bytes;
};

/// The network between the nodes, in either wiring. SimGrid routes its flows and shares the links out among
/// them. A process can have only one.
class Fabric {
 public:
  using Delivery = std::function<void(const Parcel&, Microseconds arrival)>;

  explicit Fabric(const Cluster& cluster);
  ~Fabric();

  /// Drops what is under way, and sets the time to 0.
  void reset(Wiring wiring, Delivery deliver);

  [[nodiscard]] Microseconds now() const;
  [[nodiscard]] bool busy() const;
  /// A parcel is reported at least the cluster's network latency before it arrives.
  void run_until(Microseconds time);
  /// Parcels between two nodes keep their order.
  void send(std::uint32_t from_node, std::uint32_t to_node, Parcel parcel);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace hnbc::simulation
