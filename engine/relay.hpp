#pragma once

#include "engine/communicator.hpp"
#include "engine/transport/network.hpp"

namespace hnbc::detail {

/// The second half of an intercommunicator's handshake. MPI's allgather tells each group only the other
/// one's context ids, so the first rank of each hands them back.
class Relay {
 public:
  /// A request that does so and releases itself. It is yet to be launched. Throws std::bad_alloc.
  [[nodiscard]] static ScheduledRequest& create(Communicator& communicator, Pool& pool, Network& network);
};

}  // namespace hnbc::detail
