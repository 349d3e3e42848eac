#pragma once

#include <mpi.h>

#include <optional>
#include <string>

#include "engine/collectives/description.hpp"
#include "engine/communicators/communicator.hpp"
#include "engine/errors.hpp"
#include "hnbc/call.hpp"

namespace hnbc::detail {

/// This rank's part in a call: which of the buffers it has.
class Part {
 public:
  /// Throws if the root is not one.
  Part(const Call& call, const Description& description, const Communicator& communicator) {
    unsigned roles = bit(Holders::all) | bit(Holders::leaves);
    if (description.rooted) roles = rooted_roles(call.root, communicator);
    if (communicator.self != Rank{}) roles |= bit(Holders::after_first);
    sends = (roles & bit(description.send.holders)) != 0;
    receives = (roles & bit(description.receive.holders)) != 0;

    if (call.send.address == MPI_IN_PLACE && description.in_place == InPlaceAs::send) {
      // In place, rank 0 of an exscan has a receive buffer after all: its input is there.
      in_place = sends && (receives || description.receive.holders == Holders::after_first) &&
                 !communicator.is_inter();
      if (in_place) sends = false, receives = true;
    } else if (call.receive.address == MPI_IN_PLACE && description.in_place == InPlaceAs::receive) {
      in_place = sends && receives;
      if (in_place) receives = false;
    }
  }

  bool sends;     ///< whether the send argument is a buffer
  bool receives;  ///< whether the receive argument is one
  bool in_place = false;

 private:
  static constexpr unsigned bit(Holders holders) { return 1U << index(holders); }

  static unsigned rooted_roles(int root, const Communicator& communicator) {
    if (communicator.is_inter()) {
      if (root == MPI_ROOT) return bit(Holders::all) | bit(Holders::root);
      if (root == MPI_PROC_NULL) return 0;
    }
    if (static_cast<std::uint32_t>(root) >= communicator.peers().size) [[unlikely]]
      refuse_root(root, communicator);
    const bool is_root = communicator.peers().rank(static_cast<std::uint32_t>(root)) == communicator.self;
    return bit(Holders::all) | bit(Holders::leaves) | (is_root ? bit(Holders::root) : 0);
  }

  [[noreturn, gnu::cold, gnu::noinline]] static void refuse_root(int root, const Communicator& communicator) {
    refuse(Fault::root, "root is " + std::to_string(root),
           std::string{", but must be "} + (communicator.is_inter() ? "MPI_ROOT, MPI_PROC_NULL or " : "") +
               "from 0 to " + std::to_string(communicator.peers().size - 1));
  }
};

/// In place, a reduce_scatter's receive buffer is cut up as its send buffer would be.
[[nodiscard]] inline bool input_is_in_receive_buffer(const Description& description, const Part& part) {
  return part.in_place && description.send.blocks == Per::member;
}

/// Of a call whose Part has been made. None if it has no root, or this rank passes MPI_PROC_NULL.
[[nodiscard]] inline std::optional<Rank> root_of(const Call& call, const Communicator& communicator) {
  if (!description_of(call.collective).rooted || call.root == MPI_PROC_NULL) return std::nullopt;
  return call.root == MPI_ROOT ? communicator.self
                               : communicator.peers().rank(static_cast<std::uint32_t>(call.root));
}

}  // namespace hnbc::detail
