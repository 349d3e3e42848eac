#pragma once

#include <utility>

#include "requests/communicator_state.hpp"
#include "requests/holdings.hpp"
#include "requests/name_table.hpp"
#include "requests/program.hpp"
#include "requests/request_base.hpp"

namespace hnbc::detail {

/// What differs between two starts of one program.
struct Operands {
  std::uintptr_t input = 0;
  std::uintptr_t output = 0;
  void* op_state = nullptr;
};

/// A request for a collective: its name, and all that it must keep alive. That is its communicator, its
/// op and, through its program, its datatypes.
class CollectiveRequest : public RequestBase, public Named {
 public:
  using QueueHook::is_linked;
  using QueueHook::unlink;

  const CommunicatorPtr communicator;
  const ProgramPtr program;
  void* const op_state;

 protected:
  CollectiveRequest(CommunicatorState& on, Serial serial, Program& to_run, void* op, Holdings&& held) noexcept
      : Named{{on.context, serial}},
        communicator{&on},
        program{&to_run},
        op_state{op},
        holdings_{std::move(held)} {}
  ~CollectiveRequest() = default;

  Holdings holdings_;
};

}  // namespace hnbc::detail
