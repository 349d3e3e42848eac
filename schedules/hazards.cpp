#include "schedules/hazards.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

namespace hnbc::detail {
namespace {

/// The blocks of `region` that lie in `run`.
Region within(Region region, auto run) {
  region.first = run->first.second;
  region.count = std::next(run)->first.second - region.first;
  return region;
}

/// Appends the dependencies of one access, joining those on adjacent blocks of the same earlier access.
void append_joined(std::vector<Dependency> pieces, std::vector<Dependency>& all) {
  const auto origin = [](const Dependency& d) { return std::tuple{d.before, d.hazard, d.their_first}; };
  std::sort(pieces.begin(), pieces.end(), [&](const Dependency& a, const Dependency& b) {
    return std::pair{origin(a), a.shared.first} < std::pair{origin(b), b.shared.first};
  });
  Dependency* last = nullptr;
  for (const Dependency& piece : pieces) {
    if (last != nullptr && origin(*last) == origin(piece) && last->shared.end() == piece.shared.first) {
      last->shared.count += piece.shared.count;
    } else {
      last = &all.emplace_back(piece);
    }
  }
}

}  // namespace

std::vector<Dependency> Hazards::add(std::span<const Region> reads, const std::optional<Region>& write) {
  std::vector<Dependency> dependencies;
  for (std::uint32_t operand = 0; operand < reads.size(); ++operand) {
    append_joined(add_read(reads[operand], operand), dependencies);
  }
  if (write) append_joined(add_write(*write), dependencies);
  ++node_;
  return dependencies;
}

std::vector<Dependency> Hazards::add_read(Region region, std::uint32_t operand) {
  std::vector<Dependency> pieces;
  const auto end = run_at({region.buffer, region.end()});
  for (auto run = run_at({region.buffer, region.first}); run != end; ++run) {
    auto& [writer, readers] = run->second;
    if (writer) {
      pieces.push_back({writer->node, Hazard::read_after_write, within(region, run), writer->first, operand});
    }
    readers.push_back({node_, region.first});
  }
  return pieces;
}

std::vector<Dependency> Hazards::add_write(Region region) {
  std::vector<Dependency> pieces;
  const auto end = run_at({region.buffer, region.end()});
  const auto begin = run_at({region.buffer, region.first});
  for (auto run = begin; run != end; ++run) {
    const auto& [writer, readers] = run->second;
    const Region shared = within(region, run);
    if (writer && readers.empty()) {
      pieces.push_back({writer->node, Hazard::write_after_write, shared, writer->first});
    }
    for (const Access& reader : readers) {
      if (reader.node != node_)
        pieces.push_back({reader.node, Hazard::write_after_read, shared, reader.first});
    }
  }
  runs_.erase(begin, end);
  runs_.try_emplace(end, {region.buffer, region.first}, History{Access{node_, region.first}, {}});
  return pieces;
}

Hazards::Runs::iterator Hazards::run_at(Place place) {
  const auto next = runs_.upper_bound(place);
  return runs_.try_emplace(next, place, std::prev(next)->second);
}

}  // namespace hnbc::detail
