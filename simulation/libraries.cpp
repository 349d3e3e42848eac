// The default choices of Open MPI's libnbc, and those in the selection table of MPICH 4.0.

#include "simulation/libraries.hpp"

#include <bit>
#include <stdexcept>

#include "schedules/adapters.hpp"
#include "schedules/algorithms/chain_scan.hpp"
#include "schedules/algorithms/direct_moves.hpp"
#include "schedules/algorithms/doubling_scan.hpp"
#include "schedules/algorithms/recursive_doubling.hpp"
#include "simulation/classics.hpp"

namespace hnbc::simulation {
namespace {

using namespace classics;
using enum Collective;

void libnbc_bcast(Builder& b, const Group& group, Region /*input*/, Region vector) {
  doubling_bcast(b, group, vector);
}

void libnbc_allreduce(Builder& b, const Group& group, Region input, Region output) {
  binomial_reduce(b, group, input, output);
  doubling_bcast(b, group, output);
}

void libnbc_reduce_scatter(Builder& b, const Group& group, Region input, Region share) {
  const Region sums = b.scratch_like(input);
  binomial_reduce(b, group, input, sums);
  direct_scatter(b, group, group[0], sums, share);
}

void mpich_reduce_scatter(Builder& b, const Group& group, Region input, Region share) {
  const Region work = b.scratch_like(input);
  halving_reduce_scatter(b, halvings(group, input.count, Partners::farthest_first), input, work);
  b.copy(work.block(group.self()), share);
}

void mpich_gather(Builder& b, const Group& group, Region input, Region output) {
  const std::vector<Halving> rounds = halvings(group, group.size(), Partners::farthest_first);
  if (rounds.back().is_upper) return b.send(input, rounds.back().partner);
  const Region blocks = group.self() == 0 ? output : b.scratch_row(input, group.size());
  b.copy(input, blocks.block(group.self()));
  binomial_gather(b, rounds, blocks);
}

void mpich_scatter(Builder& b, const Group& group, Region input, Region output) {
  const Region blocks = group.self() == 0 ? input : b.scratch_row(output, group.size());
  binomial_down(b, halvings(group, group.size(), Partners::farthest_first), Down::scatter, blocks);
  b.copy(blocks.block(group.self()), output);
}

enum class Spread : std::uint8_t { binomial, doubling, ring };

template <Spread How>
void mpich_allgather(Builder& b, const Group& group, Region input, Region output) {
  b.copy(input, output.block(group.self()));
  if (How == Spread::ring) return ring_spread(b, group, output, output);
  doubling_allgather(b, halvings(group, group.size(), Partners::farthest_first), output, output);
}

template <Spread How>
void mpich_flat_bcast(Builder& b, const Group& group, Region vector) {
  const std::vector<Halving> rounds = halvings(group, vector.count, Partners::farthest_first);
  if (How == Spread::binomial || group.size() < 8) return binomial_down(b, rounds, Down::bcast, vector);
  binomial_down(b, rounds, Down::scatter, vector);
  const Region incoming = group.own_rank() == Rank{0} ? b.scratch_like(vector) : vector;
  if (How == Spread::ring) return ring_spread(b, group, vector, incoming);
  doubling_allgather(b, rounds, vector, incoming);
}

template <Spread How>
void mpich_bcast(Builder& b, const Seat& seat, Region /*input*/, Region vector) {
  const Group node = seat.mates();
  if (node.self() == 0) mpich_flat_bcast<How>(b, seat.leaders({}), vector);
  mpich_flat_bcast<How>(b, node, vector);
}

template <Rootless Flat>
void mpich_reduce(Builder& b, const Seat& seat, Region input, Region output) {
  const Group node = seat.mates();
  const Region sum = b.scratch_like(input);
  Flat(b, node, input, sum);
  if (node.self() == 0) Flat(b, seat.leaders({}), sum, output);
}

/// A scan on each node, and one of the nodes' sums among their first ranks, who hand it on to the next node.
template <Spread How>
void mpich_scan(Builder& b, const Seat& seat, Region input, Region output) {
  const Group node = seat.mates();
  const Region prefix = b.scratch_like(input);
  doubling_scan(b, node, input, output);
  if (node.self() + 1 == node.size()) b.send(output, node[0]);
  if (node.self() == 0) {
    const Group leaders = seat.leaders({});
    const Region sum = b.recv(b.scratch_like(input), node[node.size() - 1]);
    doubling_scan(b, leaders, sum, sum);
    if (seat.node + 1 < leaders.size()) b.send(sum, leaders[seat.node + 1]);
    if (seat.node != 0) b.recv(prefix, leaders[seat.node - 1]);
  }
  b.next_round();
  if (seat.node == 0) return;
  mpich_flat_bcast<How>(b, node, prefix);
  b.op({prefix, output}, output);
}

/// A vector is cut into a block for each rank.
template <Collective What, void (*Build)(Builder&, const Arguments&)>
constexpr Algorithm row{
    What,
    "library",
    Build,
    Scope::intra,
    Needs::commutative_op,
    What == bcast || What == reduce || What == allreduce || What == scan ? Split::rail_shares : Split::whole,
    Domains::all};

template <Collective What, Rootless Build>
constexpr const Algorithm& flat = row<What, rootless<Build>>;

const Algorithm* libnbc_choice(Collective collective, std::size_t bytes, const Cluster& cluster) {
  const bool has_a_double_for_each = bytes / sizeof(double) >= cluster.ranks();
  switch (collective) {
    case barrier:
      return &flat<barrier, dissemination>;
    case bcast:
      return &flat<bcast, libnbc_bcast>;
    case reduce:
      return has_a_double_for_each ? &flat<reduce, rabenseifner_reduce> : &flat<reduce, binomial_reduce>;
    case allreduce:
      return bytes < 65536 ? &flat<allreduce, libnbc_allreduce> : &flat<allreduce, rabenseifner_allreduce>;
    case reduce_scatter_block:
      return &flat<reduce_scatter_block, libnbc_reduce_scatter>;
    case scan:
      return &flat<scan, chain_scan>;
    case gather:
      return &row<gather, rooted<direct_gather>>;
    case scatter:
      return &row<scatter, rooted<direct_scatter>>;
    case allgather:
      return &flat<allgather, direct_allgather>;
    case alltoall:
      return &flat<alltoall, direct_alltoall>;
    default:
      return nullptr;
  }
}

const Algorithm* mpich_choice(Collective collective, std::size_t bytes, const Cluster& cluster) {
  using enum Spread;
  constexpr std::size_t short_bcast = 12288;
  constexpr std::size_t short_reduce = 2048;
  constexpr std::size_t long_data = 524288;
  const bool is_long_in_all = bytes * cluster.ranks() >= long_data;
  switch (collective) {
    case barrier:
      return &flat<barrier, dissemination>;
    case bcast:
      if (bytes < short_bcast) return &row<bcast, seated<mpich_bcast<binomial>>>;
      return bytes < long_data ? &row<bcast, seated<mpich_bcast<doubling>>>
                               : &row<bcast, seated<mpich_bcast<ring>>>;
    case reduce:
      return bytes <= short_reduce ? &row<reduce, seated<mpich_reduce<binomial_reduce>>>
                                   : &row<reduce, seated<mpich_reduce<rabenseifner_reduce>>>;
    case allreduce:
      return bytes <= short_reduce || bytes / sizeof(double) < cluster.ranks()
                 ? &flat<allreduce, recursive_doubling_allreduce>
                 : &flat<allreduce, rabenseifner_allreduce>;
    case reduce_scatter_block:
      return is_long_in_all ? &flat<reduce_scatter_block, pairwise_reduce_scatter>
                            : &flat<reduce_scatter_block, mpich_reduce_scatter>;
    case scan:
      if (bytes < short_bcast) return &row<scan, seated<mpich_scan<binomial>>>;
      return bytes < long_data ? &row<scan, seated<mpich_scan<doubling>>>
                               : &row<scan, seated<mpich_scan<ring>>>;
    case gather:
      return &flat<gather, mpich_gather>;
    case scatter:
      return &flat<scatter, mpich_scatter>;
    case allgather:
      return is_long_in_all ? &flat<allgather, mpich_allgather<ring>>
                            : &flat<allgather, mpich_allgather<doubling>>;
    case alltoall:
      if (bytes <= 2048) return &flat<alltoall, bruck_traffic>;
      return bytes <= 32768 ? &flat<alltoall, batched_alltoall<32>> : &flat<alltoall, batched_alltoall<1>>;
    default:
      return nullptr;
  }
}

}  // namespace

bool libraries_fit(const Cluster& cluster) {
  return std::has_single_bit(cluster.ranks()) && cluster.ranks() >= 8 && cluster.nodes > 1 &&
         cluster.node_ranks > 1 && cluster.node_ranks <= Hierarchy::widest_group;
}

const Algorithm& choice_of(Library library, Collective collective, std::size_t bytes,
                           const Cluster& cluster) {
  const Algorithm* choice =
      (library == Library::libnbc ? libnbc_choice : mpich_choice)(collective, bytes, cluster);
  if (choice == nullptr)
    throw std::invalid_argument{"the simulation has no library algorithm for this collective"};
  return *choice;
}

}  // namespace hnbc::simulation
