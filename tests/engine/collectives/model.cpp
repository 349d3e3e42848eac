#include "model.hpp"

#include <algorithm>
#include <numeric>

namespace hnbc::test {
namespace {

using enum Collective;
using enum Flow;
using enum Sends;
using enum Cut;
constexpr Arrivals kept = Arrivals::kept;
constexpr Arrivals reduced = Arrivals::folded;

constexpr Rule table[] = {
    {barrier, "barrier", none},
    {bcast, "bcast", from_root},
    {reduce, "reduce", to_root, one_block, reduced},
    {allreduce, "allreduce", among_all, one_block, reduced},
    {reduce_scatter, "reduce_scatter", among_all, a_block_each, reduced, counted},
    {reduce_scatter_block, "reduce_scatter_block", among_all, a_block_each, reduced},
    {scan, "scan", up_to_self, one_block, reduced},
    {exscan, "exscan", from_earlier, one_block, reduced},
    {gather, "gather", to_root},
    {gatherv, "gatherv", to_root, one_block, kept, counted},
    {scatter, "scatter", from_root, a_block_each},
    {scatterv, "scatterv", from_root, a_block_each, kept, counted},
    {allgather, "allgather", among_all},
    {allgatherv, "allgatherv", among_all, one_block, kept, counted},
    {alltoall, "alltoall", among_all, a_block_each},
    {alltoallv, "alltoallv", among_all, a_block_each, kept, counted},
    {alltoallw, "alltoallw", among_all, a_block_each, kept, typed},
    {neighbor_allgather, "neighbor_allgather", along_edges},
    {neighbor_allgatherv, "neighbor_allgatherv", along_edges, one_block, kept, counted},
    {neighbor_alltoall, "neighbor_alltoall", along_edges, a_block_each},
    {neighbor_alltoallv, "neighbor_alltoallv", along_edges, a_block_each, kept, counted},
    {neighbor_alltoallw, "neighbor_alltoallw", along_edges, a_block_each, kept, typed},
};
static_assert(std::size(table) == detail::collective_count);

bool has(const std::vector<int>& members, int member) { return std::ranges::count(members, member) != 0; }

}  // namespace

std::span<const Rule> rules() { return table; }
const Rule& rule_of(Collective collective) { return table[static_cast<std::size_t>(collective)]; }

bool Rule::is_defined_on(const Venue& venue) const {
  if (flow == along_edges) return venue.has_topology();
  return !venue.is_inter() || (flow != from_earlier && flow != up_to_self);
}

std::ostream& operator<<(std::ostream& out, const Scenario& scenario) {
  return out << rule_of(scenario.collective).name << (scenario.persistent ? "_init" : "") << " of "
             << scenario.items << " x " << scenario.item_words << " words, root " << scenario.root
             << (scenario.in_place ? ", in place" : "") << (scenario.datatypes ? ", datatypes" : "")
             << ", op " << static_cast<int>(scenario.op) << ", spread " << static_cast<int>(scenario.spread);
}

std::size_t Model::block_words(int member, int block) const {
  if (rule_.cut == equal || scenario_.spread == Spread::even) return scenario_.items * scenario_.item_words;
  // In place, an alltoall gets from each rank as much as it sends there.
  if (scenario_.in_place && member < block) std::swap(member, block);
  const Word draw = input_of(member * 1000 + block, 1, static_cast<Word>(scenario_.seed)).front() >> 17;
  if (scenario_.spread == Spread::mostly_empty && draw % 4 != 0) return 0;
  return (scenario_.items - draw / 4 % (scenario_.items + 1)) * scenario_.item_words;
}

/// The two groups of an intercommunicator cut vectors of one length, each in its own way.
std::vector<std::size_t> Model::shares_of_group(int member) const {
  std::vector<std::size_t> shares(venue_.group_of(member).size());
  const std::size_t pieces = shares.size() * (venue_.is_inter() ? venue_.peers_of(member).size() : 1);
  for (std::size_t piece = 0; piece < pieces; ++piece)
    shares[piece % shares.size()] += block_words(0, static_cast<int>(piece));
  return shares;
}

std::optional<std::vector<std::size_t>> Model::sent_by(int member) const {
  if (rule_.flow == none || (rule_.flow == from_root && member != scenario_.root) ||
      (rule_.flow == to_root && !has(venue_.peers_of(scenario_.root), member))) {
    return std::nullopt;
  }
  if (rule_.sends == one_block) return {{block_words(member, 0)}};
  if (rule_.folds()) return shares_of_group(member);
  std::vector<std::size_t> lengths(
      (rule_.flow == along_edges ? venue_.destinations[member] : venue_.peers_of(member)).size());
  for (int block = 0; block < std::ssize(lengths); ++block) lengths[block] = block_words(member, block);
  return lengths;
}

Origin Model::block_of(int sender, int block) const {
  const std::vector<std::size_t> lengths = *sent_by(sender);
  if (rule_.sends == one_block) block = 0;
  return {{sender}, std::accumulate(lengths.begin(), lengths.begin() + block, std::size_t{}), lengths[block]};
}

std::vector<int> Model::senders() const {
  const int self = venue_.self;
  std::vector<int> peers = venue_.peers_of(self);
  if (rule_.flow == none || (rule_.flow == to_root && self != scenario_.root)) peers.clear();
  if (rule_.flow == from_root) peers.assign(has(peers, scenario_.root) ? 1 : 0, scenario_.root);
  if (rule_.flow == from_earlier) peers.resize(self);
  if (rule_.flow == up_to_self) peers.resize(self + 1);
  return peers;
}

std::optional<std::vector<Origin>> Model::received() const {
  const int self = venue_.self;
  std::vector<Origin> origins;
  if (rule_.flow == along_edges) {
    for (int slot = 0; slot < std::ssize(venue_.sources[self]); ++slot) {
      const int source = venue_.sources[self][slot];
      origins.push_back(source == MPI_PROC_NULL ? Origin{{}, 0, block_words(self, slot)}
                                                : block_of(source, venue_.slot_at_source(self, slot)));
    }
    return origins;
  }
  const std::vector<int> members = senders();
  if (members.empty()) return std::nullopt;
  if (rule_.folds()) {
    origins.push_back(block_of(rule_.sends == one_block ? members.front() : self, venue_.rank_of(self)));
    origins.back().members = members;
  } else {
    for (const int member : members) origins.push_back(block_of(member, venue_.rank_of(self)));
  }
  return origins;
}

Words Model::content(const Origin& origin, Word salt) const {
  const WordOp op = scenario_.op == OpForm::predefined ? add : compose;
  Words result;
  for (const int member : origin.members) {
    const Words input = input_of(member, origin.first_word + origin.words, salt);
    const auto block = input.begin() + static_cast<std::ptrdiff_t>(origin.first_word);
    if (member == origin.members.front()) {
      result.assign(block, input.end());
    } else {
      std::transform(result.begin(), result.end(), block, result.begin(), op);
    }
  }
  return result;
}

}  // namespace hnbc::test
