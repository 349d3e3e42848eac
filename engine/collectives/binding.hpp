#pragma once

#include <array>

#include "engine/communicators/communicator.hpp"
#include "engine/transport/network.hpp"
#include "operands/view.hpp"
#include "requests/program.hpp"

namespace hnbc::detail {

/// Which size the messages carry, for their receivers to check. Where ranks know only their own counts,
/// it is each message's length.
enum class Labels : bool { whole_size, message_length };

/// Whether a block of no bytes takes a message. Only then do ranks find out that one of them has it empty and
/// the other has not.
enum class Empties : bool { sent, skipped };

/// What a plan is bound to.
struct Binding {
  std::array<View, 2> sides;  ///< by Side, relative to the addresses that each start supplies
  Fusion fusion;
  Labels labels;
  std::size_t chunk_bytes;
  /// For those that are copies, and that the collective does not read again.
  Stores results = Stores::ordinary;
  Empties empties = Empties::sent;
};

/// Works out the tasks of a program whose plan, unit, size and signature are set. Throws Error if a rank
/// sends itself a block that does not fit, and std::bad_alloc.
void bind_tasks(Program& program, const Binding& binding, const Communicator& communicator, Network& network);

/// Completes the labels of a program's outlets, once its communicator is ready.
void address_outlets(Program& program, const Communicator& communicator) noexcept;
/// Does that if it is due and the handshake has succeeded, and answers whether the labels are complete.
bool address_outlets_if_ready(Program& program, const Communicator& communicator) noexcept;

}  // namespace hnbc::detail
