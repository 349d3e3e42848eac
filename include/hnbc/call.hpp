#pragma once

#include <mpi.h>

#include "hnbc/buffer.hpp"
#include "hnbc/engine.hpp"
#include "hnbc/op.hpp"

namespace hnbc::detail {

/// The arguments of a collective, with their C++ types erased. Nothing has checked them yet.
struct Call {
  Memory send;
  Memory receive;
  Op op;
  MPI_Comm comm;
  Options options;
  bool owns_value = false;  ///< the request works on its own copy of the receive buffer
};

/// The item type that the two buffers of a reduction share; void if neither has one.
template <class Send, class Receive>
struct SharedItem {
  using Type = std::conditional_t<std::is_void_v<Item<Receive>>, Item<Send>, Item<Receive>>;
  static_assert(std::is_void_v<Item<Send>> || std::same_as<Item<Send>, Type>,
                "the send and receive buffers of a reduction must hold the same type");
};

template <class Send, class Receive, class F>
Call reduction_call(Send& send, Receive& receive, F& op, MPI_Comm comm, const Options& options) {
  return {memory_of(send), memory_of(receive), op_of<typename SharedItem<Send, Receive>::Type>(op), comm,
          options};
}

}  // namespace hnbc::detail
