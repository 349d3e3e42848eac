#include "schedules/verifier/contract.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace hnbc::detail {
inline namespace verifier {
namespace {

using enum Collective;

/// `count` pieces that may all differ in length, named from `first` on.
SideShape unequal(std::uint32_t first, std::uint32_t count, Spacing spacing = Spacing::contiguous) {
  SideShape shape{spacing};
  for (std::uint32_t i = 0; i < count; ++i) shape.pieces.push_back(Length{first + i});
  return shape;
}

Fold fold_of(Blocks ranks, std::uint32_t piece) { return {Rank{ranks.first}, ranks.count, piece}; }

std::uint32_t rail_blocks_of(const Algorithm& algorithm, const Call& call) {
  if (algorithm.split != Split::rails && algorithm.split != Split::rail_shares) return 1;
  const HierarchyPtr hierarchy = hierarchy_for(algorithm, call.hierarchy, call.commutative);
  return hierarchy->rails() * (algorithm.split == Split::rail_shares ? hierarchy->nodes() : 1);
}

/// Writes one rank's part of a contract.
class Clause {
 public:
  Clause(const Algorithm& algorithm, const Call& call, std::uint32_t rank)
      : collective_{algorithm.collective},
        in_shares_{algorithm.split == Split::shares},
        rail_blocks_{rail_blocks_of(algorithm, call)},
        call_{call},
        rank_{rank},
        group_{call.group_of(rank)},
        peers_{call.peers_of(rank)},
        is_root_{Rank{rank} == call.root},
        in_place_{call.in_place && (is_root_ || !has_root(collective_))} {}

  void add_to(Contract& contract) && {
    if (!is_bystander(collective_, call_, rank_)) write();
    contract.buffers.push_back(std::move(buffers_));
    contract.results.push_back(std::move(results_));
  }

 private:
  void write() {
    switch (collective_) {
      case bcast:
        return write_bcast();
      case reduce:
        return write_reduce();
      case barrier:
      case allreduce:
        return write_allreduce();
      case reduce_scatter:
      case reduce_scatter_block:
        return call_.is_inter() ? write_inter_reduce_scatter() : write_reduce_scatter();
      case scan:
      case exscan:
        return write_scan();
      case gather:
      case gatherv:
      case allgather:
      case allgatherv:
        return write_gather();
      case scatter:
      case scatterv:
        return write_scatter();
      case alltoall:
      case alltoallv:
      case alltoallw:
        return write_alltoall();
      case neighbor_allgather:
      case neighbor_allgatherv:
      case neighbor_alltoall:
      case neighbor_alltoallv:
      case neighbor_alltoallw:
        return write_neighbours();
    }
  }

  void write_bcast() {
    const std::uint32_t receivers = call_.is_inter() ? served().count : std::max(call_.ranks - 1, 1U);
    buffers_.split = {1, shares(receivers)};
    give_output(unequal(0, shares(receivers)));
    if (!is_root_) return expect_vector({root(), 1});
    buffers_.data = std::exchange(buffers_.result, {});
    buffers_.read_only = Side::output;
  }

  void write_reduce() {
    const SideShape vector = unequal(0, shares(served().count));
    buffers_.split.fill(vector.blocks());
    if (is_root_) give_output(vector);
    if (is_served()) give_input(vector);
    expect_vector(served());
  }

  void write_allreduce() {
    buffers_.split = {shares(peers_.count), shares(group_.count)};
    give_output(unequal(in_shares_ ? group_.first : 0, shares(group_.count)));
    give_input(unequal(in_shares_ ? peers_.first : 0, shares(peers_.count)));
    expect_vector(peers_);
  }

  void write_scan() {
    const std::uint32_t operands = collective_ == scan ? rank_ + 1 : rank_;
    buffers_.split.fill(rail_blocks_);
    if (operands != 0 || in_place_) give_output(unequal(0, rail_blocks_));
    give_input(unequal(0, rail_blocks_));
    expect_vector({0, operands});
    if (operands == 0) buffers_.read_only = buffers_.data.shape;
  }

  void write_reduce_scatter() {
    const bool regular = collective_ == reduce_scatter_block;
    buffers_.input = regular ? block_from_each(group_) : unequal(0, group_.count);
    buffers_.data = whole(Side::input);
    if (in_place_ && (regular || rank_ == 0)) {
      buffers_.result = buffers_.data.block(0);
    } else {
      give_output({buffers_.input.spacing, {buffers_.input.pieces[rank_]}});
      buffers_.overlapping = in_place_;
    }
    if (in_place_) buffers_.read_only.reset();
    results_ = {fold_of(group_, rank_)};
  }

  /// The two groups cut one vector, and in no place alike: the first group near its start, the second near
  /// its end.
  void write_inter_reduce_scatter() {
    SideShape vector = unequal(0, call_.ranks - 1);
    vector.cuts.resize(group_.count + 1);
    std::iota(vector.cuts.begin() + 1, vector.cuts.end(), std::max(group_.first, 1U));
    vector.cuts.back() = vector.pieces.size();

    const std::uint32_t first = vector.cuts[position()];
    SideShape share = unequal(first, vector.cuts[position() + 1] - first);
    share.cuts = {0, static_cast<std::uint32_t>(share.pieces.size())};
    for (std::uint32_t i = 0; i < share.pieces.size(); ++i) results_.push_back(fold_of(peers_, first + i));
    give_output(std::move(share));
    give_input(std::move(vector));
  }

  void write_gather() {
    if (is_root_ || !has_root(collective_)) give_output(block_from_each(peers_));
    if (is_served() || !has_root(collective_)) give_input(own_block(), position());
    for (std::uint32_t i = 0; i < buffers_.result.count; ++i) results_.push_back({Rank{peers_.first + i}});
  }

  void write_scatter() {
    if (is_root_) {
      buffers_.input = block_from_each(peers_);
      buffers_.data = whole(Side::input);
    }
    if (!is_served() || in_place_) return;
    give_output(own_block());
    results_ = {fold_of({root(), 1}, position())};
  }

  void write_alltoall() {
    SideShape sent{spacing()};
    SideShape received{spacing()};
    for (std::uint32_t peer = peers_.first; peer < peers_.end(); ++peer) {
      sent.pieces.push_back(length_between(rank_, peer));
      received.pieces.push_back(length_between(peer, rank_));
      results_.push_back(fold_of({peer, 1}, position()));
    }
    give_output(std::move(received));
    give_input(std::move(sent));
  }

  void write_neighbours() {
    const bool one_block = collective_ == neighbor_allgather || collective_ == neighbor_allgatherv;
    const auto length = [&](Rank from, std::uint32_t piece) {
      return static_cast<Length>(spacing() == Spacing::regular ? 0 : index(from) + (call_.ranks + 1) * piece);
    };
    const Neighbourhood& neighbours = *call_.neighbourhoods[rank_];
    SideShape sent{spacing()};
    for (std::uint32_t slot = 0; slot < (one_block ? 1 : neighbours.destinations.size()); ++slot) {
      sent.pieces.push_back(length(Rank{rank_}, slot));
    }
    SideShape received{spacing()};
    for (std::uint32_t slot = 0; slot < neighbours.sources.size(); ++slot) {
      const std::optional<Rank> source = neighbours.sources[slot];
      const Fold fold =
          source ? Fold{*source, 1, one_block ? 0 : send_slot_for(slot)} : Fold{Rank{call_.ranks}, 0};
      received.pieces.push_back(length(fold.first, fold.piece));
      results_.push_back(fold);
    }
    give_output(std::move(received));
    give_input(std::move(sent));
  }

  /// The slot from which a neighbour sends what belongs in one of this rank's.
  [[nodiscard]] std::uint32_t send_slot_for(std::uint32_t slot) const {
    const Neighbourhood& mine = *call_.neighbourhoods[rank_];
    if (mine.cartesian) return slot ^ 1;
    const Neighbourhood& theirs = *call_.neighbourhoods[index(*mine.sources[slot])];
    auto earlier_edges = std::count(mine.sources.begin(), mine.sources.begin() + slot, mine.sources[slot]);
    for (std::uint32_t their_slot = 0;; ++their_slot) {
      if (theirs.destinations.at(their_slot) == Rank{rank_} && earlier_edges-- == 0) return their_slot;
    }
  }

  void give_output(SideShape shape) {
    buffers_.output = std::move(shape);
    buffers_.result = whole(Side::output);
  }

  /// In place there is no input, and the data lies in the output from the block `home` on.
  void give_input(SideShape shape, std::uint32_t home = 0) {
    if (in_place_) {
      buffers_.data = blocks_of(Side::output, shape.blocks());
      buffers_.data.first = home;
    } else {
      buffers_.input = std::move(shape);
      buffers_.data = whole(Side::input);
    }
  }

  void expect_vector(Blocks ranks) {
    if (ranks.count == 0) buffers_.result = {};
    for (std::uint32_t piece = 0; piece < buffers_.result.count; ++piece)
      results_.push_back(fold_of(ranks, piece));
  }

  [[nodiscard]] Spacing spacing() const {
    constexpr Collective irregular[] = {gatherv,
                                        scatterv,
                                        allgatherv,
                                        alltoallv,
                                        alltoallw,
                                        neighbor_allgatherv,
                                        neighbor_alltoallv,
                                        neighbor_alltoallw};
    return std::count(std::begin(irregular), std::end(irregular), collective_) != 0 ? Spacing::scattered
                                                                                    : Spacing::regular;
  }

  /// Even where a collective is regular, the two groups of an intercommunicator may differ in their blocks.
  [[nodiscard]] SideShape block_from_each(Blocks ranks) const {
    if (spacing() == Spacing::scattered) return unequal(ranks.first, ranks.count, spacing());
    return {spacing(), std::vector(ranks.count, Length{ranks.first})};
  }

  [[nodiscard]] SideShape own_block() const {
    return {spacing(), {block_from_each(group_).pieces[position()]}};
  }

  /// In place, a pair's two blocks are equally long.
  [[nodiscard]] Length length_between(std::uint32_t from, std::uint32_t to) const {
    if (spacing() == Spacing::regular) return Length{call_.group_of(from).first};
    if (in_place_ && to < from) std::swap(from, to);
    return Length{from * call_.ranks + to};
  }

  [[nodiscard]] Region whole(Side side) const { return blocks_of(side, buffers_.shape(side).blocks()); }
  [[nodiscard]] std::uint32_t shares(std::uint32_t owners) const {
    return in_shares_ ? owners : rail_blocks_;
  }
  [[nodiscard]] std::uint32_t position() const { return rank_ - group_.first; }
  [[nodiscard]] std::uint32_t root() const { return index(call_.root); }
  [[nodiscard]] Blocks served() const { return call_.peers_of(root()); }
  [[nodiscard]] bool is_served() const { return served().contains(rank_); }

  Collective collective_;
  bool in_shares_;
  std::uint32_t rail_blocks_;
  const Call& call_;
  std::uint32_t rank_;
  Blocks group_;
  Blocks peers_;
  bool is_root_;
  bool in_place_;
  Buffers buffers_;
  std::vector<Fold> results_;
};

}  // namespace

Contract contract_of(const Algorithm& algorithm, const Call& call) {
  Contract contract;
  const bool follows_domains = algorithm.domains == Domains::all && call.commutative;
  if (algorithm.needs == Needs::commutative_op || follows_domains) contract.folding = Folding::in_any_order;
  if (algorithm.collective == barrier) contract.folding = Folding::each_at_least_once;
  for (std::uint32_t rank = 0; rank < call.ranks; ++rank) Clause{algorithm, call, rank}.add_to(contract);
  return contract;
}

}  // namespace verifier
}  // namespace hnbc::detail
