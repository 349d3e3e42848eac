// For each collective: the blocks that a rank has, where its results come from, and MPI's arguments.

#include "../library.hpp"
#include "case.hpp"

namespace hnbc::bench {
namespace {

/// Cuts the two buffers into blocks of n items each.
void cut(Case& c, int in_blocks, int out_blocks) {
  c.in.cut(in_blocks, [&](int) { return c.n; });
  c.out.cut(out_blocks, [&](int) { return c.n; });
}

std::function<int(int)> by_rank(const Case& c, int first) {
  return [&c, first](int block) { return c.count(first + block, 0); };
}

int at_root(const Case& c, int blocks) { return c.is_root ? blocks : 0; }

void folds(Case& c, int block, int ranks) {
  c.source = [=](int) { return Source{block, 0, ranks}; };
}
void from_each(Case& c, int its_block) {
  c.source = [=](int block) { return Source{its_block, block}; };
}
void from_root(Case& c, int its_block) {
  c.source = [=, root = c.shape.root](int) { return Source{its_block, root}; };
}

void all_to_all_v(Case& c) {
  c.in.cut(c.peers, [&](int to) { return c.count(c.rank, to); });
  c.out.cut(c.peers, [&](int from) { return c.count(from, c.rank); });
  from_each(c, c.rank);
}

template <int in_blocks>
void among_neighbours(Case& c) {
  cut(c, in_blocks, 2);
  c.source = [&c](int block) { return Source{0, (c.rank + (block == 0 ? c.members - 1 : 1)) % c.members}; };
}

/// The arguments are those before the communicator, with a comma after the last.
#define FORMS(name, Name, ...)                                                    \
  []([[maybe_unused]] Case& c, Form form, MPI_Comm comm, MPI_Request* request) {  \
    if (form == Form::nonblocking) return MPI_I##name(__VA_ARGS__ comm, request); \
    if (form == Form::blocking) return MPI_##Name(__VA_ARGS__ comm);              \
    return PERSISTENT(Name)(__VA_ARGS__ comm, MPI_INFO_NULL, request);            \
  }

// clang-format off
#define FOLD(count) c.send(), c.out.data, count, c.item.type, c.operation.op
#define SEND(count) c.send(), count, c.item.type
#define SEND_V c.send(), c.in.counts.data(), c.in.offsets.data(), c.item.type
#define SEND_W(offsets) c.send(), c.in.counts.data(), c.in.offsets.data(), c.in.types.data()
#define RECEIVE(count) c.out.data, count, c.item.type
#define RECEIVE_V c.out.data, c.out.counts.data(), c.out.offsets.data(), c.item.type
#define RECEIVE_W(offsets) c.out.data, c.out.counts.data(), c.out.offsets.data(), c.out.types.data()

const Row all_rows[] = {
    {"barrier", headline, [](Case&) {}, FORMS(barrier, Barrier, )},
    {"bcast", headline,
     [](Case& c) { cut(c, at_root(c, 1), c.is_root || c.is_leaf ? 1 : 0), from_root(c, 0), c.in_place = c.is_root; },
     FORMS(bcast, Bcast, RECEIVE(c.n), c.root,)},
    {"reduce", headline,
     [](Case& c) { cut(c, 1, at_root(c, 1)), folds(c, 0, c.peers), c.in_place &= c.is_root; },
     FORMS(reduce, Reduce, FOLD(c.n), c.root,)},
    {"allreduce", headline,
     [](Case& c) { cut(c, 1, 1), folds(c, 0, c.peers); },
     FORMS(allreduce, Allreduce, FOLD(c.n),)},
    {"reduce_scatter_block", headline,
     [](Case& c) { cut(c, c.members, c.in_place ? c.members : 1), folds(c, c.rank, c.peers), c.results = 1; },
     FORMS(reduce_scatter_block, Reduce_scatter_block, FOLD(c.n),)},
    {"reduce_scatter", 0,
     [](Case& c) { c.in.cut(c.members, by_rank(c, 0)), c.out.cut(1, by_rank(c, c.rank)), folds(c, c.rank, c.peers); },
     FORMS(reduce_scatter, Reduce_scatter, FOLD(c.in.counts.data()),)},
    {"scan", headline,
     [](Case& c) { cut(c, 1, 1), folds(c, 0, c.rank + 1); },
     FORMS(scan, Scan, FOLD(c.n),)},
    {"exscan", 0,
     [](Case& c) { cut(c, 1, 1), folds(c, 0, c.rank), c.results = c.rank == 0 ? 0 : 1; },
     FORMS(exscan, Exscan, FOLD(c.n),)},
    {"gather", headline,
     [](Case& c) { cut(c, 1, at_root(c, c.peers)), from_each(c, 0), c.in_place &= c.is_root, c.own_block = c.rank; },
     FORMS(gather, Gather, SEND(c.n), RECEIVE(c.n), c.root,)},
    {"gatherv", 0,
     [](Case& c) { c.in.cut(1, by_rank(c, c.rank)), c.out.cut(at_root(c, c.peers), by_rank(c, 0)), from_each(c, 0); },
     FORMS(gatherv, Gatherv, SEND(c.in.counts[0]), RECEIVE_V, c.root,)},
    {"scatter", headline,
     [](Case& c) { cut(c, at_root(c, c.peers), c.is_leaf ? 1 : 0), from_root(c, c.rank); },
     FORMS(scatter, Scatter, SEND(c.n), RECEIVE(c.n), c.root,)},
    {"scatterv", 0,
     [](Case& c) { c.in.cut(at_root(c, c.peers), by_rank(c, 0)), c.out.cut(1, by_rank(c, c.rank)), from_root(c, c.rank); },
     FORMS(scatterv, Scatterv, SEND_V, RECEIVE(c.out.counts[0]), c.root,)},
    {"allgather", headline,
     [](Case& c) { cut(c, 1, c.peers), from_each(c, 0), c.own_block = c.rank; },
     FORMS(allgather, Allgather, SEND(c.n), RECEIVE(c.n),)},
    {"allgatherv", 0,
     [](Case& c) { c.in.cut(1, by_rank(c, c.rank)), c.out.cut(c.peers, by_rank(c, 0)), from_each(c, 0); },
     FORMS(allgatherv, Allgatherv, SEND(c.in.counts[0]), RECEIVE_V,)},
    {"alltoall", headline,
     [](Case& c) { cut(c, c.peers, c.peers), from_each(c, c.rank); },
     FORMS(alltoall, Alltoall, SEND(c.n), RECEIVE(c.n),)},
    {"alltoallv", 0, all_to_all_v, FORMS(alltoallv, Alltoallv, SEND_V, RECEIVE_V,)},
    {"alltoallw", 0, all_to_all_v, FORMS(alltoallw, Alltoallw, SEND_W(byte_offsets), RECEIVE_W(byte_offsets),)},
    {"neighbor_allgather", on_ring, among_neighbours<1>,
     FORMS(neighbor_allgather, Neighbor_allgather, SEND(c.n), RECEIVE(c.n),)},
    {"neighbor_allgatherv", on_ring, among_neighbours<1>,
     FORMS(neighbor_allgatherv, Neighbor_allgatherv, SEND(c.n), RECEIVE_V,)},
    {"neighbor_alltoall", on_ring, among_neighbours<2>,
     FORMS(neighbor_alltoall, Neighbor_alltoall, SEND(c.n), RECEIVE(c.n),)},
    {"neighbor_alltoallv", on_ring, among_neighbours<2>,
     FORMS(neighbor_alltoallv, Neighbor_alltoallv, SEND_V, RECEIVE_V,)},
    {"neighbor_alltoallw", on_ring, among_neighbours<2>,
     FORMS(neighbor_alltoallw, Neighbor_alltoallw, SEND_W(wide_byte_offsets), RECEIVE_W(wide_byte_offsets),)},
};
// clang-format on

}  // namespace

std::span<const Row> rows() { return all_rows; }

}  // namespace hnbc::bench
