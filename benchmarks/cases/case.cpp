#include "case.hpp"

#include <algorithm>

namespace hnbc::bench {
namespace {

int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

/// Made on first use, and left to MPI_Finalize.
MPI_Comm ring() {
  static MPI_Comm comm = [] {
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int periodic = 1;
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &made);
    return made;
  }();
  return comm;
}

MPI_Comm evens_and_odds() {
  static MPI_Comm comm = [] {
    const int parity = rank_in(MPI_COMM_WORLD) % 2;
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, parity, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - parity, 0, &made);
    MPI_Comm_free(&half);
    return made;
  }();
  return comm;
}

}  // namespace

void Side::cut(int blocks, const std::function<int(int)>& count_of) {
  for (int block = 0; block < blocks; ++block) {
    counts.push_back(count_of(block));
    offsets.push_back(static_cast<int>(items));
    items += counts.back();
  }
}

void Side::allocate(const Item& item, std::size_t shift) {
  memory.resize(items * item.extent + shift + 1);  // so that an empty one has an address too
  data = memory.data() + shift;
  for (const int offset : offsets) {
    wide_byte_offsets.push_back(static_cast<MPI_Aint>(offset * item.extent));
    byte_offsets.push_back(static_cast<int>(wide_byte_offsets.back()));
    types.push_back(item.type);
  }
}

Case::Case(const Row& its_row, const Shape& its_shape)
    : row{its_row},
      shape{its_shape},
      item{item_named(shape.item)},
      operation{operation_named(shape.operation)},
      comm{shape.inter                   ? evens_and_odds()
           : (row.traits & on_ring) != 0 ? ring()
                                         : MPI_COMM_WORLD},
      n{std::max(1, static_cast<int>(shape.bytes / item.bytes))},
      rank{rank_in(comm)},
      root{shape.root},
      is_root{rank_in(MPI_COMM_WORLD) == root},
      in_place{shape.in_place} {
  MPI_Comm_size(comm, &members);
  peers = members;
  if (shape.inter) {
    MPI_Comm_remote_size(comm, &peers);
    is_leaf = rank_in(MPI_COMM_WORLD) % 2 == 1;
    if (!is_leaf) root = is_root ? MPI_ROOT : MPI_PROC_NULL;
  }
  row.set_up(*this);
  if (results < 0) results = static_cast<int>(out.counts.size());
  in.allocate(item, shape.shift);
  out.allocate(item, 3 * shape.shift);
}

Case::~Case() {
  if (persistent != MPI_REQUEST_NULL) MPI_Request_free(&persistent);
}

int Case::count(int from, int to) const {
  if (shape.counts == Counts::uneven) return n + (from + to) % 2;
  if (from == 1 && to == 0) return n;
  return shape.counts == Counts::skewed ? n / 64 + 1 : 0;
}

Number Case::input(int call, int of_rank, int block, int index) const {
  // Some libraries swap the two blocks on a ring of two, and would have no time to compare with.
  if ((row.traits & on_ring) != 0) block = 0;
  return {static_cast<double>((call + 3 * of_rank + 5 * block + index) % period),
          item.scalar.has_two_parts ? of_rank + 1.0 : 0.0};
}

void Case::prepare(int call) {
  for (int block = 0; block < std::ssize(in.counts); ++block) {
    Number numbers[period];
    for (int index = 0; index < period; ++index) numbers[index] = input(call, rank, block, index);
    item.fill(in_place ? out.data + out.wide_byte_offsets[own_block + block]
                       : in.data + in.wide_byte_offsets[block],
              in.counts[block], numbers);
  }
}

bool Case::is_right(int call) const {
  for (int block = 0; block < results; ++block) {
    const Source from = source(block);
    Number numbers[period];
    for (int index = 0; index < period; ++index) {
      numbers[index] = input(call, from.first_rank, from.block, index);
      for (int next = 1; next < from.ranks; ++next)
        numbers[index] =
            operation.fold(numbers[index], input(call, from.first_rank + next, from.block, index));
    }
    if (!item.holds(out.data + out.wide_byte_offsets[block], out.counts[block], numbers)) return false;
  }
  return true;
}

MPI_Request Case::start(Form form) {
  if (form == Form::persistent) {
    if (persistent == MPI_REQUEST_NULL) row.call(*this, form, comm, &persistent);
    MPI_Start(&persistent);
    return persistent;
  }
  MPI_Request request = MPI_REQUEST_NULL;
  row.call(*this, form, comm, &request);
  return request;
}

void Case::run(Form form) {
  MPI_Request request = start(form);
  if (form != Form::blocking) MPI_Wait(&request, MPI_STATUS_IGNORE);
}

}  // namespace hnbc::bench
