#include "launch.hpp"

#include <stdexcept>

// Overloaded functions cannot be passed around, and the two forms of a collective take the same arguments.
#define EITHER_FORM(name, ...) \
  (scenario.persistent ? AnyRequest{name##_init(__VA_ARGS__)} : AnyRequest{i##name(__VA_ARGS__)})

namespace hnbc::test {
namespace {

template <class Receive, class Op>
AnyRequest launch_reduction(const Scenario& scenario, const Arguments& call, Receive receive, Op op) {
  switch (scenario.collective) {
    case Collective::reduce:
      return EITHER_FORM(reduce, call.send, receive, op, call.root, call.comm);
    case Collective::allreduce:
      return EITHER_FORM(allreduce, call.send, receive, op, call.comm);
    case Collective::reduce_scatter:
      return EITHER_FORM(reduce_scatter, call.send, receive, call.send_tables.counts, op, call.comm);
    case Collective::reduce_scatter_block:
      return EITHER_FORM(reduce_scatter_block, call.send, receive, op, call.comm);
    case Collective::scan:
      return EITHER_FORM(scan, call.send, receive, op, call.comm);
    case Collective::exscan:
      return EITHER_FORM(exscan, call.send, receive, op, call.comm);
    default:
      throw std::logic_error{"not a reduction"};
  }
}

ReceiveBlocks v_blocks(const Buffer<void>& memory, const Tables& tables) {
  return blocks(memory, tables.counts, tables.offsets);
}

TypedReceiveBlocks w_blocks(const Buffer<void>& memory, const Tables& tables) {
  return blocks(memory.address, tables.counts, tables.offsets, tables.types);
}

}  // namespace

AnyRequest launch(const Scenario& scenario, const Arguments& call) {
  const auto& [send, receive, send_tables, receive_tables, op, user_op, root, comm] = call;
  const ReceiveBlocks send_v = v_blocks(send, send_tables);
  const ReceiveBlocks receive_v = v_blocks(receive, receive_tables);
  const TypedReceiveBlocks send_w = w_blocks(send, send_tables);
  const TypedReceiveBlocks receive_w = w_blocks(receive, receive_tables);
  switch (scenario.collective) {
      // clang-format off
    case Collective::barrier:             return EITHER_FORM(barrier, comm);
    case Collective::bcast:               return EITHER_FORM(bcast, receive, root, comm);
    case Collective::gather:              return EITHER_FORM(gather, send, receive, root, comm);
    case Collective::gatherv:             return EITHER_FORM(gatherv, send, receive_v, root, comm);
    case Collective::scatter:             return EITHER_FORM(scatter, send, receive, root, comm);
    case Collective::scatterv:            return EITHER_FORM(scatterv, send_v, receive, root, comm);
    case Collective::allgather:           return EITHER_FORM(allgather, send, receive, comm);
    case Collective::allgatherv:          return EITHER_FORM(allgatherv, send, receive_v, comm);
    case Collective::alltoall:            return EITHER_FORM(alltoall, send, receive, comm);
    case Collective::alltoallv:           return EITHER_FORM(alltoallv, send_v, receive_v, comm);
    case Collective::alltoallw:           return EITHER_FORM(alltoallw, send_w, receive_w, comm);
    case Collective::neighbor_allgather:  return EITHER_FORM(neighbor_allgather, send, receive, comm);
    case Collective::neighbor_allgatherv: return EITHER_FORM(neighbor_allgatherv, send, receive_v, comm);
    case Collective::neighbor_alltoall:   return EITHER_FORM(neighbor_alltoall, send, receive, comm);
    case Collective::neighbor_alltoallv:  return EITHER_FORM(neighbor_alltoallv, send_v, receive_v, comm);
    case Collective::neighbor_alltoallw:  return EITHER_FORM(neighbor_alltoallw, send_w, receive_w, comm);
      // clang-format on
    default:
      break;
  }
  if (op == OpForm::predefined) return launch_reduction(scenario, call, receive, MPI_SUM);
  if (op == OpForm::borrowed) return launch_reduction(scenario, call, receive, borrowed(user_op));
  return launch_reduction(scenario, call, call.receive_words(), compose);
}

}  // namespace hnbc::test
