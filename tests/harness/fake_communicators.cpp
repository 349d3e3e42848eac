// Communicators, their attributes and groups, and the few collectives that set-up takes.

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>
#include <optional>
#include <span>

#include "fake_mpi.hpp"

namespace hnbc::test::fake {
namespace {

using Bytes = std::vector<std::byte>;
using Ranks = std::vector<int>;

/// What all members bring to one collective.
struct Round {
  std::vector<Bytes> parts;
  std::size_t brought = 0;
  bool fails = false;
  std::map<int, std::shared_ptr<struct Shared>> made{};  ///< communicators, by colour

  template <class T>
  [[nodiscard]] T item(std::size_t member, std::size_t position = 0) const {
    T value{};
    std::memcpy(&value, parts[member].data() + position * sizeof(T), sizeof(T));
    return value;
  }
};
using RoundPtr = std::shared_ptr<Round>;

/// A communicator. The members of both groups of an intercommunicator stand in one row.
struct Shared {
  Shared(Ranks ranks, std::size_t first) : members{std::move(ranks)}, first_group{first} {}

  static inline std::uint64_t count = 0;

  std::uint64_t id = count++;
  Ranks members;  ///< their ranks in the world
  std::size_t first_group;
  std::map<std::uint64_t, RoundPtr> open_rounds;
};

struct Graph {
  int kind;
  Ranks sources;
  Ranks destinations;
};

/// One member's handle of it.
struct View {
  explicit View(std::shared_ptr<Shared> of)
      : shared{std::move(of)},
        member{static_cast<std::size_t>(std::ranges::find(shared->members, current_rank()) -
                                        shared->members.begin())} {}

  [[nodiscard]] std::span<const int> group(bool own) const {
    const std::span<const int> all = shared->members;
    if (shared->first_group == 0) return all;
    return (member < shared->first_group) == own ? all.first(shared->first_group)
                                                 : all.subspan(shared->first_group);
  }
  [[nodiscard]] std::size_t first_of(bool own) const { return group(own).data() - shared->members.data(); }

  std::shared_ptr<Shared> shared;
  std::size_t member;
  std::uint64_t rounds = 0;
  std::vector<std::pair<int, void*>> attributes{};
  std::optional<Graph> graph{};
};

struct Key {
  MPI_Comm_delete_attr_function* on_delete;
  void* state;
  bool freed = false;
};

struct Predefined {
  std::optional<View> world;
  std::optional<View> self;
};

std::shared_ptr<Shared> world;
std::vector<Predefined> predefined;
Handles<MPI_Comm, View> views;
Handles<MPI_Group, Ranks> groups;
std::vector<Key> keys;

View& view_of(MPI_Comm comm) {
  Predefined& own = predefined[current_rank()];
  if (!own.world) own = {View{world}, View{std::make_shared<Shared>(Ranks{current_rank()}, 0)}};
  return comm == MPI_COMM_WORLD ? *own.world : comm == MPI_COMM_SELF ? *own.self : views[comm];
}

std::size_t bytes_of(int count, MPI_Datatype type) {
  int size = 0;
  PMPI_Type_size(type, &size);
  return static_cast<std::size_t>(count) * static_cast<std::size_t>(size);
}

/// Starts a collective, which calls `finish` once all members have brought their parts.
MPI_Request bring(View& view, const void* part, std::size_t bytes, std::function<void(Round&)> finish,
                  std::span<std::byte> written = {}) {
  RoundPtr& open = view.shared->open_rounds[view.rounds];
  if (!open) open = std::make_shared<Round>(Round{std::vector<Bytes>(view.shared->members.size())});
  const RoundPtr round = open;
  round->fails |= is_fated(Fate::fails_on_all);
  const auto* first = static_cast<const std::byte*>(part);
  round->parts[view.member].assign(first, first + bytes);
  if (++round->brought == round->parts.size()) view.shared->open_rounds.erase(view.rounds);
  ++view.rounds;
  note_progress();
  auto has_ended = [round, on_end = std::move(finish),
                    due = std::optional<Instant>{}](MPI_Status& status) mutable {
    if (round->brought != round->parts.size()) return false;
    if (!due) due = after_a_while();
    if (*due > current_time()) return false;
    if (round->fails) return status.MPI_ERROR = MPI_ERR_INTERN, true;
    return on_end(*round), true;
  };
  return start({.has_ended = std::move(has_ended), .written = written});
}

int wait(MPI_Request request) { return PMPI_Wait(&request, MPI_STATUS_IGNORE); }

/// Collective: a communicator for each colour, with its members in the order of their keys. Those with a
/// negative key are a first group.
MPI_Comm divide(MPI_Comm comm, int colour, int key) {
  View& view = view_of(comm);
  const std::array mine{colour, key};
  MPI_Comm made = MPI_COMM_NULL;
  wait(bring(view, mine.data(), sizeof mine, [&](Round& round) {
    if (colour == MPI_UNDEFINED) return;
    std::shared_ptr<Shared>& shared = round.made[colour];
    if (!shared) {
      std::multimap<int, int> by_key;
      for (std::size_t member = 0; member < round.parts.size(); ++member) {
        if (round.item<int>(member) == colour)
          by_key.emplace(round.item<int>(member, 1), view.shared->members[member]);
      }
      Ranks members;
      for (const auto& entry : by_key) members.push_back(entry.second);
      shared = std::make_shared<Shared>(members, std::distance(by_key.begin(), by_key.lower_bound(0)));
    }
    made = views.add(View{shared});
  }));
  return made;
}

int give_unless_null(MPI_Comm comm, MPI_Comm* made) {
  return (*made = comm) == MPI_COMM_NULL ? MPI_ERR_INTERN : MPI_SUCCESS;
}

int give_with_graph(MPI_Comm comm, Graph graph, MPI_Comm* made) {
  *made = divide(comm, 0, 0);
  views[*made].graph = std::move(graph);
  return MPI_SUCCESS;
}

int delete_attribute(MPI_Comm comm, int key) {
  auto& attributes = view_of(comm).attributes;
  const auto found = std::ranges::find(attributes, key, &std::pair<int, void*>::first);
  void* const value = found->second;
  attributes.erase(found);
  const Key callback = keys[key];
  const Running running{Code::hnbc};
  return callback.on_delete(comm, key, value, callback.state);
}

bool delete_attributes(MPI_Comm comm) {
  bool succeeded = true;
  while (!view_of(comm).attributes.empty())
    succeeded &= delete_attribute(comm, view_of(comm).attributes.back().first) == MPI_SUCCESS;
  return succeeded;
}

int give_group(std::span<const int> members, MPI_Group* group) {
  *group = groups.add({members.begin(), members.end()});
  return MPI_SUCCESS;
}

int give(std::size_t value, int* result) { return *result = static_cast<int>(value), MPI_SUCCESS; }

}  // namespace

Seat seat_in(MPI_Comm comm) {
  const View& view = view_of(comm);
  return {view.shared->id, static_cast<int>(view.member), view.shared->members};
}

void begin_job() {
  Ranks all(static_cast<std::size_t>(current_job().ranks));
  std::iota(all.begin(), all.end(), 0);
  world = std::make_shared<Shared>(all, 0);
  predefined.assign(all.size(), {});
  begin_messages();
}

bool finalize_rank() {
  const Running running{Code::stand_in};
  return delete_attributes(MPI_COMM_SELF);
}

void end_job() {
  if (!views.empty() || !groups.empty() || !std::ranges::all_of(keys, &Key::freed))
    abort_job("a communicator, a group or a key was never freed");
  world.reset();
  predefined = decltype(predefined){};
  views = {};
  groups = {};
  keys = decltype(keys){};
  end_messages();
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

FAKE(Comm_rank, (MPI_Comm comm, int* rank)) {
  return give(view_of(comm).member - view_of(comm).first_of(true), rank);
}
FAKE(Comm_size, (MPI_Comm comm, int* size)) { return give(view_of(comm).group(true).size(), size); }
FAKE(Comm_remote_size, (MPI_Comm comm, int* size)) { return give(view_of(comm).group(false).size(), size); }
FAKE(Comm_test_inter, (MPI_Comm comm, int* inter)) {
  return give(view_of(comm).shared->first_group != 0 ? 1 : 0, inter);
}
FAKE(Comm_get_name, (MPI_Comm, char*, int* length)) { return *length = 0, MPI_SUCCESS; }

FAKE(Comm_set_errhandler, (MPI_Comm, MPI_Errhandler)) { return MPI_SUCCESS; }

FAKE(Comm_split, (MPI_Comm comm, int colour, int key, MPI_Comm* made)) {
  const int code = give_unless_null(divide(comm, colour, key), made);
  return colour == MPI_UNDEFINED ? MPI_SUCCESS : code;
}

FAKE(Intercomm_merge, (MPI_Comm comm, int, MPI_Comm* made)) {
  return give_unless_null(divide(comm, 0, 0), made);
}

// The two groups are all of `both`, and the first has its rank 0.
FAKE(Intercomm_create, (MPI_Comm, int, MPI_Comm both, int remote_leader, int, MPI_Comm* made)) {
  return *made = divide(both, 0, remote_leader == 0 ? 0 : -1), MPI_SUCCESS;
}

FAKE(Comm_free, (MPI_Comm * comm)) {
  delete_attributes(*comm);
  expect_no_messages(seat_in(*comm));
  views.remove(std::exchange(*comm, MPI_COMM_NULL));
  return MPI_SUCCESS;
}

FAKE(Dist_graph_create_adjacent, (MPI_Comm comm, int in, const int* sources, const int*, int out,
                                  const int* destinations, const int*, MPI_Info, int, MPI_Comm* made)) {
  return give_with_graph(comm, {MPI_DIST_GRAPH, {sources, sources + in}, {destinations, destinations + out}},
                         made);
}

FAKE(Graph_create, (MPI_Comm comm, int, const int* ends, const int* edges, int, MPI_Comm* made)) {
  const std::size_t own = view_of(comm).member;
  const Ranks around{edges + (own == 0 ? 0 : ends[own - 1]), edges + ends[own]};
  return give_with_graph(comm, {MPI_GRAPH, around, around}, made);
}
FAKE(Graph_neighbors_count, (MPI_Comm comm, int, int* count)) {
  return give(view_of(comm).graph->sources.size(), count);
}
FAKE(Graph_neighbors, (MPI_Comm comm, int, int, int* around)) {
  return std::ranges::copy(view_of(comm).graph->sources, around), MPI_SUCCESS;
}

// Every grid is a ring.
FAKE(Cart_create, (MPI_Comm comm, int, const int*, const int*, int, MPI_Comm* made)) {
  return give_with_graph(comm, {MPI_CART, {}, {}}, made);
}
FAKE(Cartdim_get, (MPI_Comm, int* dimensions)) { return give(1, dimensions); }
FAKE(Cart_shift, (MPI_Comm comm, int, int, int* below, int* above)) {
  const View& view = view_of(comm);
  const std::size_t size = view.shared->members.size();
  give((view.member + size - 1) % size, below);
  return give((view.member + 1) % size, above);
}

FAKE(Topo_test, (MPI_Comm comm, int* kind)) {
  return *kind = view_of(comm).graph ? view_of(comm).graph->kind : MPI_UNDEFINED, MPI_SUCCESS;
}

FAKE(Dist_graph_neighbors_count, (MPI_Comm comm, int* in, int* out, int*)) {
  give(view_of(comm).graph->sources.size(), in);
  return give(view_of(comm).graph->destinations.size(), out);
}

FAKE(Dist_graph_neighbors, (MPI_Comm comm, int, int* sources, int*, int, int* destinations, int*)) {
  std::ranges::copy(view_of(comm).graph->sources, sources);
  std::ranges::copy(view_of(comm).graph->destinations, destinations);
  return MPI_SUCCESS;
}

FAKE(Comm_group, (MPI_Comm comm, MPI_Group* group)) { return give_group(view_of(comm).group(true), group); }
FAKE(Comm_remote_group, (MPI_Comm comm, MPI_Group* group)) {
  return give_group(view_of(comm).group(false), group);
}
FAKE(Group_size, (MPI_Group group, int* size)) { return give(groups[group].size(), size); }
FAKE(Group_free, (MPI_Group * group)) {
  return groups.remove(std::exchange(*group, MPI_GROUP_NULL)), MPI_SUCCESS;
}

FAKE(Group_translate_ranks, (MPI_Group from, int count, const int* ranks, MPI_Group to, int* translated)) {
  Ranks in_to(predefined.size(), MPI_UNDEFINED);
  for (int rank = 0; const int member : groups[to]) in_to[member] = rank++;
  std::transform(ranks, ranks + count, translated, [&](int rank) { return in_to[groups[from][rank]]; });
  return MPI_SUCCESS;
}

// Outside a job, these three are main()'s.
extern "C" decltype(PMPI_Comm_create_keyval) __real_PMPI_Comm_create_keyval;
extern "C" decltype(PMPI_Comm_free_keyval) __real_PMPI_Comm_free_keyval;
extern "C" decltype(PMPI_Comm_set_attr) __real_PMPI_Comm_set_attr;

FAKE(Comm_create_keyval, (MPI_Comm_copy_attr_function * on_copy, MPI_Comm_delete_attr_function* on_delete,
                          int* key, void* state)) {
  if (!in_job()) return __real_PMPI_Comm_create_keyval(on_copy, on_delete, key, state);
  keys.push_back({on_delete, state});
  return give(keys.size() - 1, key);
}
FAKE(Comm_free_keyval, (int* key)) {
  if (!in_job()) return __real_PMPI_Comm_free_keyval(key);
  keys.at(*key).freed = true;
  return *key = MPI_KEYVAL_INVALID, MPI_SUCCESS;
}
FAKE(Comm_set_attr, (MPI_Comm comm, int key, void* value)) {
  if (!in_job()) return __real_PMPI_Comm_set_attr(comm, key, value);
  return view_of(comm).attributes.emplace_back(key, value), MPI_SUCCESS;
}
FAKE(Comm_delete_attr, (MPI_Comm comm, int key)) { return delete_attribute(comm, key); }

// NOLINTBEGIN: the linker's names, and casts of handles that are pointers or integers
STAND_IN(MPI_Fint, PMPI_Comm_c2f, (MPI_Comm comm)) { return (MPI_Fint)(std::size_t)comm; }
STAND_IN(MPI_Comm, PMPI_Comm_f2c, (MPI_Fint number)) { return (MPI_Comm)(std::size_t)number; }
// NOLINTEND

FAKE(Comm_get_attr, (MPI_Comm comm, int key, void* value, int* has)) {
  const auto& attributes = view_of(comm).attributes;
  const auto found = std::ranges::find(attributes, key, &std::pair<int, void*>::first);
  if (found != attributes.end()) std::memcpy(value, &found->second, sizeof(void*));
  return give(found != attributes.end() ? 1 : 0, has);
}

FAKE(Iallgather, (const void* from, int count, MPI_Datatype type, void* to, int, MPI_Datatype, MPI_Comm comm,
                  MPI_Request* request)) {
  View& view = view_of(comm);
  *request = bring(view, from, bytes_of(count, type),
                   [to, first = view.first_of(false), size = view.group(false).size()](Round& round) {
                     auto* next = static_cast<std::byte*>(to);
                     for (const Bytes& part : std::span{round.parts}.subspan(first, size))
                       next = std::ranges::copy(part, next).out;
                   },
                   {static_cast<std::byte*>(to), view.group(false).size() * bytes_of(count, type)});
  return MPI_SUCCESS;
}

FAKE(Allgather,
     (const void* from, int count, MPI_Datatype type, void* to, int, MPI_Datatype, MPI_Comm comm)) {
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI_Iallgather(from, count, type, to, count, type, comm, &request);
  return wait(request);
}

FAKE(Bcast, (void* data, int count, MPI_Datatype type, int root, MPI_Comm comm)) {
  return wait(bring(view_of(comm), data, bytes_of(count, type), [&](Round& round) {
    std::ranges::copy(round.parts[root], static_cast<std::byte*>(data));
  }));
}

FAKE(Allreduce, (const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)) {
  return wait(
      bring(view_of(comm), from == MPI_IN_PLACE ? to : from, bytes_of(count, type), [&](Round& round) {
        std::ranges::copy(round.parts.front(), static_cast<std::byte*>(to));
        for (const Bytes& part : std::span{round.parts}.subspan(1))
          PMPI_Reduce_local(part.data(), to, count, type, op);
      }));
}

// Of one count for each rank.
FAKE(Ireduce_scatter_block,
     (const void* from, void* to, int, MPI_Datatype, MPI_Op, MPI_Comm comm, MPI_Request* request)) {
  View& view = view_of(comm);
  *request = bring(view, from, view.shared->members.size() * sizeof(std::uint64_t),
                   [to, own = view.member](Round& round) {
                     std::uint64_t sum = 0;
                     for (std::size_t member = 0; member < round.parts.size(); ++member)
                       sum += round.item<std::uint64_t>(member, own);
                     std::memcpy(to, &sum, sizeof sum);
                   },
                   {static_cast<std::byte*>(to), sizeof(std::uint64_t)});
  return MPI_SUCCESS;
}

// The engine packs nothing, to learn whether a type is committed.
extern "C" decltype(PMPI_Pack) __real_PMPI_Pack;
FAKE(Pack, (const void* from, int count, MPI_Datatype type, void* to, int bytes, int* position, MPI_Comm)) {
  return __real_PMPI_Pack(from, count, type, to, bytes, position, MPI_COMM_SELF);
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace hnbc::test::fake
