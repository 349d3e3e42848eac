#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "schedules/algorithms/direct_folds.hpp"
#include "schedules/algorithms/direct_shares.hpp"
#include "schedules/algorithms/fixed_tree.hpp"
#include "schedules/builder.hpp"

namespace hnbc::detail {

// The fixed tree for long vectors. All the members below an op share it: each folds a range of the blocks,
// and holds that range of the result for the next op. A rank sends about n at the first level and an eighth
// as much at each further one, in a few messages for each run. Up to 8 members, that is direct_shares.

/// One op of the tree on a vector of `blocks` blocks. Before it, the members of each run hold that run's
/// result in near-equal ranges. After it, the owners hold the op's.
class SharedFold {
 public:
  SharedFold(const Group& group, Siblings runs, Group owners, std::uint32_t blocks)
      : group_{group}, runs_{std::move(runs)}, owners_{std::move(owners)}, blocks_{blocks} {}

  /// An op whose owners are the members below it.
  SharedFold(const Group& group, const Siblings& runs, std::uint32_t blocks)
      : SharedFold{group, runs, group.slice({runs.front().first, runs.back().end() - runs.front().first}),
                   blocks} {}

  void send_operands(Builder& b, Region partial) const {
    for (const Piece& piece : pieces_for_others()) b.send(partial.slice(piece.blocks), owners_[piece.owner]);
  }

  /// `result` is only the range that this rank owns.
  void fold(Builder& b, Region partial, Region result, Completes completes) const {
    for (const Piece& piece : pieces_of(owned())) {
      fold_from_all(b, piece.holders, partial.slice(piece.blocks),
                    result.slice({piece.blocks.first - owned().first, piece.blocks.count}), completes);
    }
    b.next_round();
  }

  /// The way back: from the owners' ranges of `vector` to those of each run's members.
  void spread(Builder& b, Region vector) const {
    for (const Piece& piece : pieces_of(owned())) b.send(vector.slice(piece.blocks), piece.holders);
    for (const Piece& piece : pieces_for_others()) b.recv(vector.slice(piece.blocks), owners_[piece.owner]);
    b.next_round();
  }

  [[nodiscard]] Blocks owned() const { return range_of(owners_.self(), owners_.size()); }

 private:
  /// Blocks that have one owner, and one holder in each run.
  struct Piece {
    Blocks blocks;
    std::uint32_t owner;
    Group holders;
  };

  [[nodiscard]] Blocks range_of(std::uint32_t member, std::uint32_t members) const {
    const auto start = [&](std::uint64_t of) {
      return static_cast<std::uint32_t>((of * blocks_ + members - 1) / members);
    };
    return {start(member), start(member + 1) - start(member)};
  }

  [[nodiscard]] std::vector<Piece> pieces_of(Blocks range) const {
    std::vector<Piece> pieces;
    for (std::uint32_t first = range.first; first < range.end(); first = pieces.back().blocks.end()) {
      std::uint32_t end = range.end();
      const auto member_among = [&](std::uint32_t members) {
        const auto member = static_cast<std::uint32_t>(std::uint64_t{first} * members / blocks_);
        end = std::min(end, range_of(member, members).end());
        return member;
      };
      std::vector<Rank> holders;
      for (const Blocks run : runs_) holders.push_back(group_[run.first + member_among(run.count)]);
      const std::uint32_t owner = member_among(owners_.size());
      pieces.push_back({{first, end - first}, owner, {std::move(holders), group_.own_rank()}});
    }
    return pieces;
  }

  /// What this rank holds and others own. Each rank begins after itself, so that they do not all serve one
  /// first.
  [[nodiscard]] std::vector<Piece> pieces_for_others() const {
    const Blocks run =
        *std::find_if(runs_.begin(), runs_.end(), [&](Blocks each) { return each.contains(group_.self()); });
    std::vector<Piece> pieces = pieces_of(range_of(group_.self() - run.first, run.count));
    std::erase_if(pieces, [&](const Piece& piece) { return piece.owner == owners_.self(); });
    std::stable_partition(pieces.begin(), pieces.end(),
                          [&](const Piece& piece) { return piece.owner > owners_.self(); });
    return pieces;
  }

  const Group& group_;
  Siblings runs_;
  Group owners_;
  std::uint32_t blocks_;
};

/// Leaves block i of the fold of `peers` in `share` on member i. `input` has a block for each of `peers`.
/// The results below the top are kept in `work`, which may be `input`, or else in scratch.
inline void fixed_shares_fold(Builder& b, const Group& group, const Group& peers, Region input,
                              std::optional<Region> work, Region share) {
  const std::vector<Siblings> path = fixed_path(group.size(), group.self());
  for (auto runs = path.begin(); runs + 1 != path.end(); ++runs) {
    const SharedFold op{group, *runs, input.count};
    const Region partial = work ? *work : b.scratch_like(input);
    op.send_operands(b, input);
    op.fold(b, input, partial.slice(op.owned()), Completes::nothing);
    input = partial;
  }
  SharedFold{group, path.back(), peers, peers.size()}.send_operands(b, input);
  SharedFold{peers, fixed_path(peers.size(), 0).back(), group, group.size()}.fold(b, input, share,
                                                                                  completes_all_of(peers));
}

inline void fixed_shares_reduce_scatter(Builder& b, const Group& group, Region input, Region share) {
  fixed_shares_fold(b, group, group, input, std::nullopt, share);
}

/// The input has a block for each of `peers`, whose vectors are folded, and the output one for each member.
inline void fixed_shares_allreduce(Builder& b, const Group& group, const Group& peers, Region input,
                                   Region output) {
  fixed_shares_fold(b, group, peers, input, peers.has_self() ? std::optional{output} : std::nullopt,
                    output.block(group.self()));
  for (std::vector<Siblings> path = fixed_path(group.size(), group.self()); !path.empty(); path.pop_back())
    SharedFold{group, path.back(), group.size()}.spread(b, output);
}

inline void fixed_shares_reduce(Builder& b, const Group& group, Rank root, Region input, Region output) {
  shares_reduce<fixed_shares_reduce_scatter>(b, group, root, input, output);
}

}  // namespace hnbc::detail
