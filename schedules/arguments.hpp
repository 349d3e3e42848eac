#pragma once

#include "schedules/group.hpp"
#include "schedules/region.hpp"

namespace hnbc::detail {

/// A call as an algorithm sees it. In place, `input` lies in the output buffer.
struct Arguments {
  Group group;
  Rank root{};
  Region input;
  Region output;
};

}  // namespace hnbc::detail
