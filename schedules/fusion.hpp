#pragma once

#include <optional>
#include <vector>

#include "schedules/problem.hpp"
#include "schedules/schedule.hpp"

namespace hnbc::detail {

/// A task whose messages and scratch buffers are not yet numbered, and which has no edges.
struct Draft {
  struct Operand {
    Region region;
    /// If set, the data comes from there, and `region` gives only its blocks.
    std::optional<Endpoint> message;
  };

  std::vector<Operand> operands;
  std::optional<Region> store;
  std::vector<Endpoint> receivers;
  std::vector<std::uint32_t> after;  ///< positions of earlier drafts, perhaps repeated
  std::uint32_t step = 0;            ///< the one that the others have joined
};

/// Gathers steps into drafts, in one pass. Run in order, the drafts compute what the steps do.
///
/// Only steps on the very same region fuse, and none across a step that is held back. A recv only moves later
/// and a send only earlier, which is harmless wherever a message is buffered. So if no step or message moves
/// data to another block number, fusion adds no deadlock: the ranks can finish one fragment of the vector
/// after another, and each message needs room for that one fragment alone. For other schedules that is the
/// verifier's to show.
std::vector<Draft> fuse(const Schedule& schedule, Fusion fusion);

}  // namespace hnbc::detail
