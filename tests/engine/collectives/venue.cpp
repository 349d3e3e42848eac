#include "venue.hpp"

#include <algorithm>
#include <numeric>

#include "support/job.hpp"

namespace hnbc::test {
namespace {

std::vector<int> numbers(int first, int end) {
  std::vector<int> row(end - first);
  std::iota(row.begin(), row.end(), first);
  return row;
}

/// MPI refuses a null array even if it is empty.
std::vector<int> padded(std::vector<int> list) {
  list.push_back(0);
  return list;
}

int below(std::mt19937_64& random, int limit) { return static_cast<int>(random() % limit); }

Venue random_grid(const Venue& plain, std::mt19937_64& random) {
  std::vector<int> sizes(1 + below(random, 3), 1);
  for (int rest = plain.size, factor = 2; rest > 1; ++factor) {
    for (; rest % factor == 0; rest /= factor) sizes[random() % sizes.size()] *= factor;
  }
  std::vector<int> periodic(sizes.size());
  for (int& wraps : periodic) wraps = below(random, 2);
  return plain.as_grid(sizes, periodic);
}

}  // namespace

Venue::Venue(MPI_Comm owned)
    : comm_{new MPI_Comm{owned}, [](MPI_Comm* comm) {
              if (*comm != MPI_COMM_NULL) MPI_Comm_free(comm);
              delete comm;
            }} {
  if (owned == MPI_COMM_NULL) return;
  size = size_of(owned);
  self = rank_in(owned);
}

Venue::Venue(MPI_Comm owned, Group own) : Venue{owned} {
  int others = 0;
  MPI_Comm_remote_size(owned, &others);
  first_size_ = own == Group::first ? size : others;
  if (own == Group::second) self += others;
  size += others;
}

Venue Venue::world() { return of(numbers(0, size_of(MPI_COMM_WORLD))); }

Venue Venue::of(const std::vector<int>& world_ranks) {
  const auto found = std::ranges::find(world_ranks, rank_in(MPI_COMM_WORLD));
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, found == world_ranks.end() ? MPI_UNDEFINED : 0,
                 static_cast<int>(found - world_ranks.begin()), &made);
  return Venue{made};
}

Venue Venue::in_two_groups(int first_size) const {
  const bool first = self < first_size;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(comm(), first ? 0 : 1, self, &group);
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Intercomm_create(group, 0, comm(), first ? first_size : 0, 0, &made);
  MPI_Comm_free(&group);
  return {made, first ? Group::first : Group::second};
}

Venue Venue::as_grid(const std::vector<int>& sizes, const std::vector<int>& periodic) const {
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Cart_create(comm(), static_cast<int>(sizes.size()), sizes.data(), periodic.data(), 0, &made);
  Venue grid{made};
  grid.is_grid_ = true;
  grid.sources.resize(size);
  for (int member = 0; member < size; ++member) {
    int stride = size;
    for (std::size_t dimension = 0; dimension < sizes.size(); ++dimension) {
      const int length = sizes[dimension];
      stride /= length;
      const int here = member / stride % length;
      for (const int there : {here - 1, here + 1}) {
        const bool exists = periodic[dimension] != 0 || (there >= 0 && there < length);
        grid.sources[member].push_back(exists ? member + ((there + length) % length - here) * stride
                                              : MPI_PROC_NULL);
      }
    }
  }
  grid.destinations = grid.sources;
  return grid;
}

Venue Venue::as_graph(const Adjacency& neighbours) const {
  std::vector<int> ends;
  std::vector<int> edges;
  for (const std::vector<int>& list : neighbours) {
    edges.insert(edges.end(), list.begin(), list.end());
    ends.push_back(static_cast<int>(edges.size()));
  }
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Graph_create(comm(), size, ends.data(), padded(edges).data(), 0, &made);
  Venue graph{made};
  graph.sources = graph.destinations = neighbours;
  return graph;
}

Venue Venue::as_distributed_graph(const Adjacency& from, const Adjacency& to) const {
  const std::vector<int> weights(from[self].size() + to[self].size() + 1, 1);
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Dist_graph_create_adjacent(comm(), static_cast<int>(from[self].size()), padded(from[self]).data(),
                                 weights.data(), static_cast<int>(to[self].size()), padded(to[self]).data(),
                                 weights.data(), MPI_INFO_NULL, 0, &made);
  Venue graph{made};
  graph.sources = from;
  graph.destinations = to;
  return graph;
}

std::vector<int> Venue::group_of(int member) const {
  return member < first_size_ ? numbers(0, first_size_) : numbers(first_size_, size);
}

std::vector<int> Venue::peers_of(int member) const { return group_of(member < first_size_ ? size - 1 : 0); }

int Venue::root_argument(int root) const {
  if (!is_inter() || (root < first_size_) != (self < first_size_)) return rank_of(root);
  return root == self ? MPI_ROOT : MPI_PROC_NULL;
}

int Venue::slot_at_source(int member, int slot) const {
  if (is_grid_) return slot ^ 1;
  const std::vector<int>& mine = sources[member];
  auto earlier = std::count(mine.begin(), mine.begin() + slot, mine[slot]);
  const std::vector<int>& theirs = destinations[mine[slot]];
  int found = 0;
  while (theirs[found] != member || earlier-- != 0) ++found;
  return found;
}

Venue with_random_topology(const Venue& plain, std::mt19937_64& random) {
  enum Kind { grid, graph, distributed_graph, kinds };
  const int kind = below(random, kinds);
  if (kind == grid) return random_grid(plain, random);

  Adjacency from(plain.size);
  Adjacency to(plain.size);
  for (int edges = below(random, 3 * plain.size + 1); edges > 0; --edges) {
    const int source = below(random, plain.size);
    const int destination = below(random, plain.size);
    to[source].push_back(destination);
    (kind == graph ? to : from)[destination].push_back(source);
  }
  for (Adjacency* lists : {&from, &to}) {
    for (std::vector<int>& list : *lists) {
      if (kind == distributed_graph && below(random, 4) == 0) list.push_back(MPI_PROC_NULL);
      std::shuffle(list.begin(), list.end(), random);
    }
  }
  return kind == graph ? plain.as_graph(to) : plain.as_distributed_graph(from, to);
}

std::vector<Venue> usual_venues() {
  const Venue all = Venue::world();
  std::vector<Venue> venues{all.as_ring()};
  if (all.size > 1) venues.push_back(all.in_two_groups(all.size / 2));
  return venues;
}

}  // namespace hnbc::test
