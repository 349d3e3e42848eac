#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "schedules/custom/recorder.hpp"
#include "schedules/group.hpp"

namespace hnbc::detail {

/// A built-in collective within a user's schedule, whose arguments have been checked.
struct BuiltInCall {
  /// What one side of the algorithm's call stands for.
  struct Cut {
    Stretch items;
    std::optional<std::uint32_t> blocks{};  ///< none for a vector, which the algorithm cuts as it likes
  };

  Collective collective;
  std::array<Cut, 2> sides;  ///< by Side
  bool in_place;
  const Group& members;
  Rank root;  ///< as a position among the members
  const Via& via;
};

/// Has a row of the table of algorithms write its steps, as for a communicator of just the members, and moves
/// them onto the user's ranks and regions.
void write_out(const BuiltInCall& call, Recorder& recorder);

}  // namespace hnbc::detail
