#include "simulation/fabric.hpp"

#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/NetZone.hpp>

#include <algorithm>
#include <deque>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

// SimGrid's second stands for a microsecond here, since it takes times within 10^-5 of each other for equal.

namespace hnbc::simulation {
namespace {

namespace sg = simgrid::s4u;

/// Parcels that have queued up between two nodes go in one flow up to this length, which keeps flows few.
constexpr std::size_t batch_bytes = 64 << 10;
/// A node serves this many others at a time, in turn.
constexpr std::uint32_t flows_per_node = 4;

/// Links have no latency in SimGrid, where it would keep a node's next flow waiting. It is added on arrival.
std::vector<sg::Host*> wire(Wiring wiring, const Cluster& cluster, const sg::NetZone* parent) {
  const std::string name = wiring == Wiring::fat_tree ? "fat_tree" : "dragonfly";
  std::vector<sg::Host*> hosts;
  const sg::ClusterCallbacks add_host{[&](sg::NetZone* zone, const std::vector<unsigned long>& /*place*/,
                                          unsigned long number) {
    hosts.push_back(zone->create_host(name + std::to_string(number), 1)->seal());
    return std::pair{hosts.back()->get_netpoint(), static_cast<simgrid::kernel::routing::NetPoint*>(nullptr)};
  }};
  const unsigned eights = (cluster.nodes + 7) / 8;
  constexpr auto duplex = sg::Link::SharingPolicy::SPLITDUPLEX;
  if (wiring == Wiring::fat_tree) {
    // Eight nodes on each leaf switch, and eight spines.
    sg::create_fatTree_zone(name, parent, {2, {8, eights}, {1, 8}, {1, 1}}, add_host, cluster.link, 0, duplex)
        ->seal();
  } else {
    // Four groups, two nodes on each router, and a link between two groups for every two nodes of one.
    const unsigned routers = std::max(eights, 4U);
    sg::create_dragonfly_zone(name, parent, {{4, routers}, {1, 1}, {routers, 2}, 2}, add_host, cluster.link,
                              0, duplex)
        ->seal();
  }
  return hosts;
}

}  // namespace

class Fabric::Implementation {
 public:
  explicit Implementation(const Cluster& cluster) : cluster_{cluster}, nodes_(cluster.nodes) {
    xbt_log_control_set("root.threshold:warning");
    // Plain max-min sharing, without the corrections for TCP on a wide-area network.
    for (const char* setting : {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0"})
      sg::Engine::set_config(setting);
    sg::NetZone* world = sg::create_empty_zone("world");
    hosts_ = {wire(Wiring::fat_tree, cluster, world), wire(Wiring::dragonfly, cluster, world)};
    world->seal();
    sg::Activity::on_completion_cb([this](const sg::Activity& flow) { end_flow(flow); });
  }

  ~Implementation() { drain(); }

  void reset(Wiring wiring, Delivery deliver) {
    drain();
    wiring_ = wiring;
    deliver_ = std::move(deliver);
    epoch_ = sg::Engine::get_clock();
  }

  [[nodiscard]] Microseconds now() const { return sg::Engine::get_clock() - epoch_; }
  [[nodiscard]] bool busy() const { return !flows_.empty(); }

  void run_until(Microseconds time) {
    constexpr Microseconds too_soon_to_matter = 0.005;
    if (time > now() + too_soon_to_matter) engine_.run_until(epoch_ + time);
    ended_.clear();
  }

  void send(std::uint32_t from, std::uint32_t to, Parcel parcel) {
    const auto [entry, is_new] =
        paths_.try_emplace(std::uint64_t{from} * cluster_.nodes + to, Path{from, to});
    Path& path = entry->second;
    if (is_new) {
      std::vector<sg::Link*> links;
      double none = 0;
      host(from)->route_to(host(to), links, &none);
      path.latency = cluster_.latency[index(Distance::network)] +
                     static_cast<double>(links.size()) * cluster_.link_latency;
    }
    if (path.waiting.empty() && path.flying.empty()) nodes_[from].turns.push_back(&path);
    path.waiting.push_back(parcel);
    start_flows(nodes_[from]);
  }

 private:
  struct Path {
    std::uint32_t from;
    std::uint32_t to;
    Microseconds latency = 0;
    std::deque<Parcel> waiting{};
    std::vector<Parcel> flying{};
    sg::CommPtr flow{};
  };
  struct Node {
    std::deque<Path*> turns;  ///< those with parcels waiting and none flying
    std::uint32_t flows = 0;
  };

  [[nodiscard]] sg::Host* host(std::uint32_t node) const { return hosts_[index(wiring_)][node]; }

  /// Lets the flows of a job that was given up end unheard.
  void drain() {
    deliver_ = [](const Parcel& /*parcel*/, Microseconds /*arrival*/) {};
    for (Node& node : nodes_) node.turns.clear();
    for (auto& [nodes, path] : paths_) path.waiting.clear();
    engine_.run();
    paths_.clear();
  }

  void start_flows(Node& node) {
    for (; node.flows < flows_per_node && !node.turns.empty(); node.turns.pop_front(), ++node.flows) {
      Path& path = *node.turns.front();
      std::size_t bytes = 0;
      for (; bytes < batch_bytes && !path.waiting.empty(); path.waiting.pop_front())
        bytes += path.flying.emplace_back(path.waiting.front()).bytes + cluster_.header_bytes;
      path.flow = sg::Comm::sendto_async(host(path.from), host(path.to), bytes);
      flows_.emplace(path.flow.get(), &path);
    }
  }

  void end_flow(const sg::Activity& flow) {
    const auto found = flows_.extract(&flow);
    if (!found) return;
    Path& path = *found.mapped();
    for (const Parcel& parcel : path.flying) deliver_(parcel, now() + path.latency);
    path.flying.clear();
    ended_.push_back(std::move(path.flow));
    Node& node = nodes_[path.from];
    --node.flows;
    if (!path.waiting.empty()) node.turns.push_back(&path);
    start_flows(node);
  }

  sg::Engine engine_{"hnbc"};
  Cluster cluster_;
  std::array<std::vector<sg::Host*>, 2> hosts_;  ///< by Wiring
  Wiring wiring_{};
  Delivery deliver_;
  double epoch_ = 0;
  std::vector<Node> nodes_;
  std::unordered_map<std::uint64_t, Path> paths_;
  std::unordered_map<const sg::Activity*, Path*> flows_;
  std::vector<sg::CommPtr> ended_;  ///< SimGrid still uses a flow when it reports its end
};

Fabric::Fabric(const Cluster& cluster) : implementation_{std::make_unique<Implementation>(cluster)} {}
Fabric::~Fabric() = default;

void Fabric::reset(Wiring wiring, Delivery deliver) { implementation_->reset(wiring, std::move(deliver)); }
Microseconds Fabric::now() const { return implementation_->now(); }
bool Fabric::busy() const { return implementation_->busy(); }
void Fabric::run_until(Microseconds time) { implementation_->run_until(time); }
void Fabric::send(std::uint32_t from_node, std::uint32_t to_node, Parcel parcel) {
  implementation_->send(from_node, to_node, parcel);
}

}  // namespace hnbc::simulation
