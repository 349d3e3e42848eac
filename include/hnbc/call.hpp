#pragma once

#include <mpi.h>

#include "hnbc/blocks.hpp"
#include "hnbc/buffer.hpp"
#include "hnbc/collective.hpp"
#include "hnbc/engine.hpp"
#include "hnbc/op.hpp"

namespace hnbc::detail {

struct Recipe;

/// What to do about a send buffer that overlaps the receive buffer. Only a contiguous one can be copied.
enum class Overlap : bool { refuse, copy_input };

/// MPI does not let calls of different forms meet.
enum class Form : std::uint8_t { nonblocking, blocking, persistent };

/// The arguments of a collective, with their C++ types erased. Nothing has checked them yet.
struct Call {
  Collective collective;
  bool owns_value = false;  ///< the request works on its own copies of the buffers
  int root = 0;
  MPI_Comm comm;
  Options options;
  Memory send{};
  Memory receive{};
  Op op{};
  Overlap overlap = Overlap::refuse;
  Form form = Form::nonblocking;
  const std::shared_ptr<Recipe>* recipe = nullptr;  ///< of a user's schedule
};

/// What every collective's call has, apart from its buffers and its op.
struct Occasion {
  Collective collective;
  MPI_Comm comm;
  Options options;
  int root = 0;
};

template <class Send, class Receive>
Call call_of(const Occasion& occasion, Send& send, Receive& receive) {
  return {.collective = occasion.collective,
          .root = occasion.root,
          .comm = occasion.comm,
          .options = occasion.options,
          .send = memory_of(send),
          .receive = memory_of(receive)};
}

/// The item type that the two buffers of a reduction share; void if neither has one.
template <class Send, class Receive>
struct SharedItem {
  using Type = std::conditional_t<std::is_void_v<Item<Receive>>, Item<Send>, Item<Receive>>;
  static_assert(std::is_void_v<Item<Send>> || std::same_as<Item<Send>, Type>,
                "the send and receive buffers of a reduction must hold the same type");
};

template <class Send, class Receive, class F>
Call call_of(const Occasion& occasion, Send& send, Receive& receive, F& op) {
  return {.collective = occasion.collective,
          .root = occasion.root,
          .comm = occasion.comm,
          .options = occasion.options,
          .send = memory_of(send),
          .receive = memory_of(receive),
          .op = op_of<typename SharedItem<Send, Receive>::Type>(op)};
}

/// For reduce_scatter, whose counts cut the input.
template <class Send, class Receive, class F>
Call call_of(const Occasion& occasion, Send& send, Receive& receive, F& op, const Tables& counts) {
  Call call = call_of(occasion, send, receive, op);
  call.send.tables = &counts;
  return call;
}

}  // namespace hnbc::detail
