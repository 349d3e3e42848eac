#include "native.hpp"

#include <memory>
#include <stdexcept>

#include "hnbc/hnbc.hpp"

namespace hnbc::bench {
namespace {

/// Typed at run time, as a program with an in-place switch would have it.
Buffer<const void> sent(const Case& c) {
  return buffer(c.send(), static_cast<std::int64_t>(c.in.items), MPI_DOUBLE);
}

auto v_blocks(const Side& side) { return blocks(side.doubles(), side.counts, side.offsets); }
auto w_blocks(const Side& side) { return blocks(side.doubles(), side.counts, side.byte_offsets, side.types); }

std::function<void()> restarting(PersistentRequest made) {
  return
      [request = std::make_shared<PersistentRequest>(std::move(made))] { request->start(), request->wait(); };
}

}  // namespace

/// The arguments are those before the communicator, with a comma after the last.
#define NATIVE(collective, ...)                                                             \
  if (c.row.name == #collective) {                                                          \
    if (form == Form::persistent) return restarting(collective##_init(__VA_ARGS__ c.comm)); \
    return [&c] { i##collective(__VA_ARGS__ c.comm).wait(); };                              \
  }

std::function<void()> native_call(Case& c, Form form) {
  NATIVE(barrier, )
  NATIVE(bcast, c.out.doubles(), c.root, )
  NATIVE(reduce, sent(c), c.out.doubles(), MPI_SUM, c.root, )
  NATIVE(allreduce, sent(c), c.out.doubles(), MPI_SUM, )
  NATIVE(reduce_scatter_block, sent(c), c.out.doubles(), MPI_SUM, )
  NATIVE(reduce_scatter, sent(c), c.out.doubles(), c.in.counts, MPI_SUM, )
  NATIVE(scan, sent(c), c.out.doubles(), MPI_SUM, )
  NATIVE(exscan, sent(c), c.out.doubles(), MPI_SUM, )
  NATIVE(gather, sent(c), c.out.doubles(), c.root, )
  NATIVE(gatherv, sent(c), v_blocks(c.out), c.root, )
  NATIVE(scatter, c.in.doubles(), c.out.doubles(), c.root, )
  NATIVE(scatterv, v_blocks(c.in), c.out.doubles(), c.root, )
  NATIVE(allgather, sent(c), c.out.doubles(), )
  NATIVE(allgatherv, sent(c), v_blocks(c.out), )
  NATIVE(alltoall, sent(c), c.out.doubles(), )
  NATIVE(alltoallv, v_blocks(c.in), v_blocks(c.out), )
  NATIVE(alltoallw, w_blocks(c.in), w_blocks(c.out), )
  NATIVE(neighbor_allgather, c.in.doubles(), c.out.doubles(), )
  NATIVE(neighbor_allgatherv, c.in.doubles(), v_blocks(c.out), )
  NATIVE(neighbor_alltoall, c.in.doubles(), c.out.doubles(), )
  NATIVE(neighbor_alltoallv, v_blocks(c.in), v_blocks(c.out), )
  NATIVE(neighbor_alltoallw, w_blocks(c.in), w_blocks(c.out), )
  throw std::logic_error{"a row has no call in C++"};
}

}  // namespace hnbc::bench
