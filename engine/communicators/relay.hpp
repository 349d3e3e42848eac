#pragma once

#include "engine/communicators/communicator.hpp"
#include "engine/transport/network.hpp"

namespace hnbc::detail {

/// The second half of an intercommunicator's handshake. MPI's allgather tells each group only the other
/// one's context ids, so the first rank of each hands them back.
class Relay {
 public:
  /// Gives the communicator a request that does so. That is done inside its first collective, where a lack of
  /// memory only refuses the call; later the other ranks would wait for ever. Throws std::bad_alloc.
  static void prepare(Communicator& communicator, Pool& pool, Network& network);
  /// Once the allgather has ended: that request, which is yet to be launched and releases itself.
  [[nodiscard]] static ScheduledRequest& take(Communicator& communicator) noexcept;
  /// If the allgather will not end. It does nothing unless a request is prepared.
  static void discard(Communicator& communicator) noexcept;
};

}  // namespace hnbc::detail
