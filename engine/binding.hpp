#pragma once

#include <array>

#include "engine/communicator.hpp"
#include "engine/transport/network.hpp"
#include "operands/view.hpp"
#include "requests/program.hpp"

namespace hnbc::detail {

/// What a plan is bound to.
struct Binding {
  std::array<View, 2> sides;  ///< by Side, relative to the addresses that each start supplies
  Fusion fusion;
  std::size_t chunk_bytes;
};

/// Works out the tasks of a program whose plan, unit, size and signature are set. Throws std::bad_alloc.
void bind_tasks(Program& program, const Binding& binding, const Communicator& communicator, Network& network);

/// Completes the labels of a program's outlets, once its communicator is ready.
void address_outlets(Program& program, const Communicator& communicator) noexcept;

}  // namespace hnbc::detail
