// Every collective on doubles, in each of its forms, beside the MPI library's.

#include <mpi.h>

#include <memory>
#include <numeric>
#include <vector>

#include "harness.hpp"
#include "hnbc/hnbc.hpp"
#include "library.hpp"

namespace hnbc::bench {
namespace {

enum class Form { plain, in_place, persistent, inter, across_hosts, drop_in };

/// A buffer of blocks, with its tables as both interfaces want them.
struct Side {
  void cut(int blocks, const std::function<int(int)>& count_of) {
    for (int block = 0; block < blocks; ++block) {
      counts.push_back(count_of(block));
      offsets.push_back(static_cast<int>(data.size()));
      byte_offsets.push_back(offsets.back() * static_cast<int>(sizeof(double)));
      wide_byte_offsets.push_back(byte_offsets.back());
      types.push_back(MPI_DOUBLE);
      data.resize(data.size() + static_cast<std::size_t>(counts.back()));
    }
  }

  std::vector<double> data;
  std::vector<int> counts;
  std::vector<int> offsets;
  std::vector<int> byte_offsets;
  std::vector<MPI_Aint> wide_byte_offsets;
  std::vector<MPI_Datatype> types;
};

/// One collective's buffers. Every rank fills its input with the call's number plus its rank.
struct Case {
  Case(MPI_Comm on, int items, Form how) : comm{on}, n{items}, form{how} {
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &members);
    peers = members;
    if (form == Form::inter) MPI_Comm_remote_size(comm, &peers);
    // On an intercommunicator the root is in the group of the even ranks.
    const bool in_root_group = form == Form::inter && world_rank() % 2 == 0;
    root = !in_root_group ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    is_root = world_rank() == 0;
    is_leaf = !in_root_group;
  }
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;
  ~Case() {
    if (handle != MPI_REQUEST_NULL) MPI_Request_free(&handle);
  }

  /// The sum over the first `ranks` ranks.
  static int sum(int call, int ranks) { return ranks * call + ranks * (ranks - 1) / 2; }

  MPI_Comm comm;
  int n;
  Form form;
  int rank = 0;
  int members = 0;
  int peers = 0;
  int root;
  bool is_root;
  bool is_leaf;
  Side in;
  Side out;
  bool in_place = false;  ///< on this rank
  std::function<int(int call, int block)> expected;
  PersistentRequest persistent;
  MPI_Request handle = MPI_REQUEST_NULL;
  std::vector<Contender> contenders;

  [[nodiscard]] const void* send() const { return in_place ? MPI_IN_PLACE : in.data.data(); }
  [[nodiscard]] void* receive() { return out.data.data(); }
  /// The send buffer for hnbc, typed at run time as a program with an in-place switch would have it.
  [[nodiscard]] Buffer<const void> sent() const { return buffer(send(), std::ssize(in.data), MPI_DOUBLE); }
};

/// A copy of MPI_COMM_WORLD on which Open MPI prefers one of its components. It is left to MPI_Finalize.
MPI_Comm preferring(const char* component) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "ompi_comm_coll_preference", component);
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &made);
  MPI_Info_free(&info);
  return made;
}

MPI_Comm han() {
  static MPI_Comm comm = preferring("han");
  return comm;
}

MPI_Comm adapt() {
  static MPI_Comm comm = preferring("adapt");
  return comm;
}

bool adapt_has(std::string_view collective) { return collective == "bcast" || collective == "reduce"; }

#define SPREAD(...) __VA_ARGS__
/// Enters the contenders of one collective, given its arguments for hnbc and for MPI, less the communicator.
#define CONTEND(name, Name, ours, theirs)                                                                  \
  if (c.form == Form::persistent) {                                                                        \
    c.persistent = name##_init(SPREAD ours c.comm);                                                        \
    PERSISTENT(Name)(SPREAD theirs c.comm, MPI_INFO_NULL, &c.handle);                                      \
    c.contenders = {{"hnbc", [&c] { c.persistent.start(), c.persistent.wait(); }},                         \
                    {"mpi", [&c] { MPI_Start(&c.handle), MPI_Wait(&c.handle, MPI_STATUS_IGNORE); }}};      \
  } else {                                                                                                 \
    c.contenders = {                                                                                       \
        {"hnbc", [&c] { i##name(SPREAD ours c.comm).wait(); }},                                            \
        {"mpi", [&c] { start_and_wait([&c](MPI_Request* r) { MPI_I##name(SPREAD theirs c.comm, r); }); }}, \
        {"mpi_blocking", [&c] { MPI_##Name(SPREAD theirs c.comm); }}};                                     \
  }                                                                                                        \
  if (c.form == Form::drop_in) {                                                                           \
    c.contenders = {c.contenders.back(), {"mpi_blocking", [&c] {                                           \
                                            LIBRARY(MPI_##Name)                                            \
                                            (SPREAD theirs c.comm);                                        \
                                          }}};                                                             \
  }                                                                                                        \
  if (c.form == Form::across_hosts) {                                                                      \
    c.contenders.back() = {"han_blocking", [&c] { MPI_##Name(SPREAD theirs han()); }};                     \
    if (adapt_has(#name)) {                                                                                \
      c.contenders.push_back(                                                                              \
          {"adapt",                                                                                        \
           [&c] { start_and_wait([&c](MPI_Request* r) { MPI_I##name(SPREAD theirs adapt(), r); }); }});    \
    }                                                                                                      \
  }

/// Cuts the two buffers into blocks of n items each, or of n and n + 1 in turn.
void cut(Case& c, int in_blocks, int out_blocks) {
  c.in.cut(in_blocks, [&](int) { return c.n; });
  c.out.cut(out_blocks, [&](int) { return c.n; });
}
std::function<int(int)> uneven(const Case& c, int shift) {
  return [n = c.n, shift](int block) { return n + (block + shift) % 2; };
}

int from_each(int call, int block) { return call + block; }
int from_root(int call, int /*block*/) { return call; }
auto sum_of(int ranks) {
  return [ranks](int call, int /*block*/) { return Case::sum(call, ranks); };
}
auto from_neighbours(const Case& c) {
  return [&c](int call, int block) { return call + (c.rank + (block == 0 ? c.members - 1 : 1)) % c.members; };
}

enum Traits : unsigned { headline = 1, has_in_place = 2, has_inter = 4, on_ring = 8 };

struct Row {
  const char* name;
  unsigned traits;
  void (*set_up)(Case& c);
};

// clang-format off
const Row rows[] = {
    {"barrier", headline | has_inter, [](Case& c) { CONTEND(barrier, Barrier, (), ()) }},
    {"bcast", headline | has_inter, [](Case& c) {
       cut(c, 0, c.is_root || c.is_leaf ? 1 : 0), c.expected = from_root, c.in_place = c.is_root;
       CONTEND(bcast, Bcast, (c.out.data, c.root,), (c.receive(), c.n, MPI_DOUBLE, c.root,)) }},
    {"reduce", headline | has_in_place | has_inter, [](Case& c) {
       cut(c, 1, c.is_root ? 1 : 0), c.expected = sum_of(c.peers), c.in_place &= c.is_root;
       CONTEND(reduce, Reduce, (c.sent(), c.out.data, MPI_SUM, c.root,), (c.send(), c.receive(), c.n, MPI_DOUBLE, MPI_SUM, c.root,)) }},
    {"allreduce", headline | has_in_place | has_inter, [](Case& c) {
       cut(c, 1, 1), c.expected = sum_of(c.peers);
       CONTEND(allreduce, Allreduce, (c.sent(), c.out.data, MPI_SUM,), (c.send(), c.receive(), c.n, MPI_DOUBLE, MPI_SUM,)) }},
    {"reduce_scatter_block", headline | has_in_place | has_inter, [](Case& c) {
       cut(c, c.members, 1), c.expected = sum_of(c.peers);
       if (c.in_place) c.out.data.resize(c.in.data.size());
       CONTEND(reduce_scatter_block, Reduce_scatter_block, (c.sent(), c.out.data, MPI_SUM,), (c.send(), c.receive(), c.n, MPI_DOUBLE, MPI_SUM,)) }},
    {"reduce_scatter", 0, [](Case& c) {
       c.in.cut(c.members, uneven(c, 0)), c.out.cut(1, uneven(c, c.rank)), c.expected = sum_of(c.peers);
       CONTEND(reduce_scatter, Reduce_scatter, (c.sent(), c.out.data, c.in.counts, MPI_SUM,), (c.send(), c.receive(), c.in.counts.data(), MPI_DOUBLE, MPI_SUM,)) }},
    {"scan", headline | has_in_place, [](Case& c) {
       cut(c, 1, 1), c.expected = sum_of(c.rank + 1);
       CONTEND(scan, Scan, (c.sent(), c.out.data, MPI_SUM,), (c.send(), c.receive(), c.n, MPI_DOUBLE, MPI_SUM,)) }},
    {"exscan", 0, [](Case& c) {
       cut(c, 1, 1), c.expected = sum_of(c.rank);
       if (c.rank == 0) c.out.counts.clear();
       CONTEND(exscan, Exscan, (c.sent(), c.out.data, MPI_SUM,), (c.send(), c.receive(), c.n, MPI_DOUBLE, MPI_SUM,)) }},
    {"gather", headline | has_in_place | has_inter, [](Case& c) {
       cut(c, 1, c.is_root ? c.peers : 0), c.expected = from_each, c.in_place &= c.is_root;
       CONTEND(gather, Gather, (c.sent(), c.out.data, c.root,), (c.send(), c.n, MPI_DOUBLE, c.receive(), c.n, MPI_DOUBLE, c.root,)) }},
    {"gatherv", 0, [](Case& c) {
       c.in.cut(1, uneven(c, c.rank)), c.out.cut(c.is_root ? c.peers : 0, uneven(c, 0)), c.expected = from_each;
       CONTEND(gatherv, Gatherv, (c.sent(), blocks(c.out.data, c.out.counts, c.out.offsets), c.root,),
               (c.send(), c.in.counts[0], MPI_DOUBLE, c.receive(), c.out.counts.data(), c.out.offsets.data(), MPI_DOUBLE, c.root,)) }},
    {"scatter", headline | has_inter, [](Case& c) {
       cut(c, c.is_root ? c.peers : 0, c.is_leaf ? 1 : 0), c.expected = from_root;
       CONTEND(scatter, Scatter, (c.in.data, c.out.data, c.root,), (c.send(), c.n, MPI_DOUBLE, c.receive(), c.n, MPI_DOUBLE, c.root,)) }},
    {"scatterv", 0, [](Case& c) {
       c.in.cut(c.is_root ? c.peers : 0, uneven(c, 0)), c.out.cut(1, uneven(c, c.rank)), c.expected = from_root;
       CONTEND(scatterv, Scatterv, (blocks(c.in.data, c.in.counts, c.in.offsets), c.out.data, c.root,),
               (c.send(), c.in.counts.data(), c.in.offsets.data(), MPI_DOUBLE, c.receive(), c.out.counts[0], MPI_DOUBLE, c.root,)) }},
    {"allgather", headline | has_in_place | has_inter, [](Case& c) {
       cut(c, 1, c.peers), c.expected = from_each;
       CONTEND(allgather, Allgather, (c.sent(), c.out.data,), (c.send(), c.n, MPI_DOUBLE, c.receive(), c.n, MPI_DOUBLE,)) }},
    {"allgatherv", 0, [](Case& c) {
       c.in.cut(1, uneven(c, c.rank)), c.out.cut(c.peers, uneven(c, 0)), c.expected = from_each;
       CONTEND(allgatherv, Allgatherv, (c.sent(), blocks(c.out.data, c.out.counts, c.out.offsets),),
               (c.send(), c.in.counts[0], MPI_DOUBLE, c.receive(), c.out.counts.data(), c.out.offsets.data(), MPI_DOUBLE,)) }},
    {"alltoall", headline | has_in_place | has_inter, [](Case& c) {
       cut(c, c.peers, c.peers), c.expected = from_each;
       CONTEND(alltoall, Alltoall, (c.sent(), c.out.data,), (c.send(), c.n, MPI_DOUBLE, c.receive(), c.n, MPI_DOUBLE,)) }},
    {"alltoallv", 0, [](Case& c) {
       c.in.cut(c.peers, uneven(c, c.rank)), c.out.cut(c.peers, uneven(c, c.rank)), c.expected = from_each;
       CONTEND(alltoallv, Alltoallv, (blocks(c.in.data, c.in.counts, c.in.offsets), blocks(c.out.data, c.out.counts, c.out.offsets),),
               (c.send(), c.in.counts.data(), c.in.offsets.data(), MPI_DOUBLE, c.receive(), c.out.counts.data(), c.out.offsets.data(), MPI_DOUBLE,)) }},
    {"alltoallw", 0, [](Case& c) {
       c.in.cut(c.peers, uneven(c, c.rank)), c.out.cut(c.peers, uneven(c, c.rank)), c.expected = from_each;
       CONTEND(alltoallw, Alltoallw, (blocks(c.in.data, c.in.counts, c.in.byte_offsets, c.in.types), blocks(c.out.data, c.out.counts, c.out.byte_offsets, c.out.types),),
               (c.send(), c.in.counts.data(), c.in.byte_offsets.data(), c.in.types.data(), c.receive(), c.out.counts.data(), c.out.byte_offsets.data(), c.out.types.data(),)) }},
    {"neighbor_allgather", on_ring, [](Case& c) {
       cut(c, 1, 2), c.expected = from_neighbours(c);
       CONTEND(neighbor_allgather, Neighbor_allgather, (c.in.data, c.out.data,), (c.send(), c.n, MPI_DOUBLE, c.receive(), c.n, MPI_DOUBLE,)) }},
    {"neighbor_allgatherv", on_ring, [](Case& c) {
       cut(c, 1, 2), c.expected = from_neighbours(c);
       CONTEND(neighbor_allgatherv, Neighbor_allgatherv, (c.in.data, blocks(c.out.data, c.out.counts, c.out.offsets),),
               (c.send(), c.n, MPI_DOUBLE, c.receive(), c.out.counts.data(), c.out.offsets.data(), MPI_DOUBLE,)) }},
    {"neighbor_alltoall", on_ring, [](Case& c) {
       cut(c, 2, 2), c.expected = from_neighbours(c);
       CONTEND(neighbor_alltoall, Neighbor_alltoall, (c.in.data, c.out.data,), (c.send(), c.n, MPI_DOUBLE, c.receive(), c.n, MPI_DOUBLE,)) }},
    {"neighbor_alltoallv", on_ring, [](Case& c) {
       cut(c, 2, 2), c.expected = from_neighbours(c);
       CONTEND(neighbor_alltoallv, Neighbor_alltoallv, (blocks(c.in.data, c.in.counts, c.in.offsets), blocks(c.out.data, c.out.counts, c.out.offsets),),
               (c.send(), c.in.counts.data(), c.in.offsets.data(), MPI_DOUBLE, c.receive(), c.out.counts.data(), c.out.offsets.data(), MPI_DOUBLE,)) }},
    {"neighbor_alltoallw", on_ring, [](Case& c) {
       cut(c, 2, 2), c.expected = from_neighbours(c);
       CONTEND(neighbor_alltoallw, Neighbor_alltoallw, (blocks(c.in.data, c.in.counts, c.in.byte_offsets, c.in.types), blocks(c.out.data, c.out.counts, c.out.byte_offsets, c.out.types),),
               (c.send(), c.in.counts.data(), c.in.wide_byte_offsets.data(), c.in.types.data(), c.receive(), c.out.counts.data(), c.out.wide_byte_offsets.data(), c.out.types.data(),)) }},
};
// clang-format on

/// Made on first use, and left to MPI_Finalize.
MPI_Comm ring() {
  static MPI_Comm comm = [] {
    const int size = world_size();
    const int periodic = 1;
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &made);
    return made;
  }();
  return comm;
}

MPI_Comm evens_and_odds() {
  static MPI_Comm comm = [] {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - world_rank() % 2, 0, &made);
    MPI_Comm_free(&half);
    return made;
  }();
  return comm;
}

Job job_for(const Row& row, Form form, std::size_t bytes) {
  MPI_Comm comm = form == Form::inter           ? evens_and_odds()
                  : (row.traits & on_ring) != 0 ? ring()
                                                : MPI_COMM_WORLD;
  const auto c = std::make_shared<Case>(comm, static_cast<int>(bytes / sizeof(double)), form);
  c->in_place = form == Form::in_place;
  row.set_up(*c);

  Job job{.contenders = c->contenders,
          .calls_per_round = calls_for(bytes * static_cast<std::size_t>(world_size() / 2))};
  if (form == Form::across_hosts) job.calls_per_round = (job.calls_per_round + 2) / 3;
  job.prepare = [c](int call) { std::ranges::fill(c->in_place ? c->out.data : c->in.data, call + c->rank); };
  job.check = [c](int call) {
    bool right = true;
    for (std::size_t block = 0; block < c->out.counts.size(); ++block) {
      const auto first = c->out.data.begin() + c->out.offsets[block];
      const double value = c->expected(call, static_cast<int>(block));
      right &= std::count(first, first + c->out.counts[block], value) == c->out.counts[block];
    }
    return right;
  };
  return job;
}

void add_form(const std::string& family, const Row& row, Form form) {
  for (const std::size_t bytes : {8, 1 << 10, 8 << 10, 64 << 10, 1 << 20, 16 << 20}) {
    add_race(family, std::string{row.name} + "/" + std::to_string(bytes),
             [&row, form, bytes] { return job_for(row, form, bytes); });
    if (row.name == std::string_view{"barrier"}) break;
  }
}

}  // namespace

void add_blocking_drop_in_races() {
  for (const Row& row : rows)
    add_form((row.traits & headline) != 0 ? "drop_in_ten" : "drop_in_others", row, Form::drop_in);
}

void add_collective_races() {
  for (const Row& row : rows) {
    add_form((row.traits & headline) != 0  ? "ten"
             : (row.traits & on_ring) != 0 ? "neighbours"
                                           : "others",
             row, Form::plain);
    if ((row.traits & headline) != 0 && spans_hosts()) add_form("hosts", row, Form::across_hosts);
    if ((row.traits & has_in_place) != 0) add_form("in_place", row, Form::in_place);
    if ((row.traits & headline) != 0) add_form("persistent", row, Form::persistent);
    if ((row.traits & has_inter) != 0 && world_size() % 2 == 0) add_form("inter", row, Form::inter);
  }
  for (const Row& row : rows) {
    if ((row.traits & headline) == 0 || row.name == std::string_view{"barrier"}) continue;
    for (const std::size_t bytes : {16 << 20, 160 << 20}) {
      add_peak_memory(std::string{row.name} + "/" + std::to_string(bytes),
                      [&row, bytes] { return job_for(row, Form::plain, bytes); });
    }
  }
}

}  // namespace hnbc::bench
