#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "schedules/region.hpp"

namespace hnbc::detail {

enum class Hazard : std::uint8_t { read_after_write, write_after_read, write_after_write };

/// Why a node of a DAG, a step or a task, must follow an earlier one.
struct Dependency {
  std::uint32_t before = 0;  ///< the earlier node, counted in the order of adding
  Hazard hazard{};
  Region shared;
  std::uint32_t their_first = 0;  ///< the block at which the earlier node's access begins
  std::uint32_t operand = 0;      ///< for a read after a write, which of the later node's reads it is

  friend bool operator==(const Dependency&, const Dependency&) = default;
};

/// Derives a DAG from the regions that its nodes touch. A read follows only the last write, and a write
/// only the reads since then (or, with none, that write); all else is ordered transitively.
/// An access costs time by the runs of blocks that it meets, not by their lengths or the DAG's size.
class Hazards {
 public:
  /// Adds the next node, and returns what it depends on.
  std::vector<Dependency> add(std::span<const Region> reads, const std::optional<Region>& write);

 private:
  struct Access {
    std::uint32_t node;
    std::uint32_t first;
  };
  struct History {
    std::optional<Access> writer;
    std::vector<Access> readers;  ///< since that write
  };
  using Place = std::pair<BufferId, std::uint32_t>;
  using Runs = std::map<Place, History>;

  std::vector<Dependency> add_read(Region region, std::uint32_t operand);
  std::vector<Dependency> add_write(Region region);

  /// The run that begins at `place`, made by cutting the one that covers it.
  Runs::iterator run_at(Place place);

  /// Each history holds from its place up to the next. A buffer's last run is always untouched.
  Runs runs_{{Place{}, History{}}};
  std::uint32_t node_ = 0;
};

}  // namespace hnbc::detail
