#pragma once

#include "schedules/algorithms/circulant.hpp"
#include "schedules/algorithms/direct_moves.hpp"
#include "schedules/builder.hpp"

namespace hnbc::detail {

/// Van de Geijn's bcast: the root deals the vector out in shares, and the others exchange them. No rank sends
/// more than the vector, and none waits for a pipeline to fill, so it is best for medium vectors between
/// nodes. Needs a block for each rank but the root, which takes no part in the exchange.
inline void scatter_allgather_bcast(Builder& b, const Group& group, Rank root, Region vector) {
  const Group receivers = group.without(root);
  const Region share = receivers.has_self() ? vector.block(receivers.self()) : Region{};
  direct_scatter(b, receivers, root, vector, share);
  if (receivers.has_self()) circulant_allgather(b, receivers, share, vector);
}

}  // namespace hnbc::detail
