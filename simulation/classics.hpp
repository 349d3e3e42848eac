#pragma once

#include <boost/range/adaptor/reversed.hpp>
#include <cstdint>
#include <vector>

#include "schedules/builder.hpp"

namespace hnbc::simulation::classics {

using namespace detail;

// The textbook algorithms that the MPI libraries use, for a power of two of members of whom the first is the
// root. Here a round is a barrier.

inline void dissemination(Builder& b, const Group& group, Region input, Region output) {
  for (std::uint32_t distance = 1; distance < group.size(); distance *= 2) {
    b.send(distance == 1 ? input : output, group[group.ahead(distance)]);
    const Region heard = b.recv(b.scratch_like(input), group[group.behind(distance)]);
    b.op({distance == 1 ? input : output, heard}, output);
    b.next_round();
  }
}

inline void binomial_reduce(Builder& b, const Group& group, Region input, Region output) {
  const Region sum = group.self() == 0 ? output : b.scratch_like(input);
  const Region incoming = b.scratch_like(input);
  for (std::uint32_t distance = 1; distance < group.size(); distance *= 2) {
    if ((group.self() & distance) != 0) {
      b.send(input, group[group.self() - distance]);
      break;
    }
    input = b.op({input, b.recv(incoming, group[group.self() + distance])}, sum);
    b.next_round();
  }
  b.next_round();
}

/// Member i gets the vector from i less its highest bit, as in libnbc.
inline void doubling_bcast(Builder& b, const Group& group, Region vector) {
  for (std::uint32_t distance = 1; distance < group.size(); distance *= 2) {
    if (group.self() < distance) {
      b.send(vector, group[group.self() + distance]);
    } else if (group.self() < 2 * distance) {
      b.recv(vector, group[group.self() - distance]);
      b.next_round();
    }
  }
}

/// In one round of recursive halving, two partners each keep half of what both held.
struct Halving {
  Rank partner;
  Blocks kept;
  Blocks given;
  bool is_upper;
  bool on_binomial_tree;  ///< whether the pair is an edge of the tree that the later rounds hang from
};

enum class Partners : bool { nearest_first, farthest_first };

inline std::vector<Halving> halvings(const Group& group, std::uint32_t blocks, Partners order) {
  std::vector<Halving> rounds;
  Blocks held{0, blocks};
  std::uint32_t bits_to_come = group.size() - 1;
  for (std::uint32_t step = 1; step < group.size(); step *= 2) {
    const std::uint32_t bit = order == Partners::nearest_first ? step : group.size() / 2 / step;
    bits_to_come ^= bit;
    const bool is_upper = (group.self() & bit) != 0;
    const Blocks lower{held.first, held.count / 2};
    const Blocks upper{lower.end(), held.count / 2};
    held = is_upper ? upper : lower;
    rounds.push_back({group[group.self() ^ bit], held, is_upper ? lower : upper, is_upper,
                      (group.self() & bits_to_come) == 0});
  }
  return rounds;
}

inline void halving_reduce_scatter(Builder& b, const std::vector<Halving>& rounds, Region input,
                                   Region work) {
  const Region incoming = b.scratch_like(input);
  for (const Halving& round : rounds) {
    b.send(input.slice(round.given), round.partner);
    b.op({input.slice(round.kept), b.recv(incoming.slice(round.kept), round.partner)},
         work.slice(round.kept));
    b.next_round();
    input = work;
  }
}

/// Blocks arrive in `incoming`, which is `vector` unless this member has them all already.
inline void doubling_allgather(Builder& b, const std::vector<Halving>& rounds, Region vector,
                               Region incoming) {
  for (const Halving& round : boost::adaptors::reverse(rounds)) {
    b.send(vector.slice(round.kept), round.partner);
    b.recv(incoming.slice(round.given), round.partner);
    b.next_round();
  }
}

inline void binomial_gather(Builder& b, const std::vector<Halving>& rounds, Region vector) {
  for (const Halving& round : boost::adaptors::reverse(rounds)) {
    if (!round.on_binomial_tree) break;
    if (round.is_upper) {
      b.send(vector.slice(round.kept), round.partner);
    } else {
      b.recv(vector.slice(round.given), round.partner);
    }
    b.next_round();
  }
}

/// Sends each child its blocks, or else the whole vector.
enum class Down : bool { scatter, bcast };

inline void binomial_down(Builder& b, const std::vector<Halving>& rounds, Down what, Region vector) {
  for (const Halving& round : rounds) {
    if (!round.on_binomial_tree) continue;
    if (round.is_upper) {
      b.recv(what == Down::bcast ? vector : vector.slice(round.kept), round.partner);
      b.next_round();
    } else {
      b.send(what == Down::bcast ? vector : vector.slice(round.given), round.partner);
    }
  }
  b.next_round();
}

inline void rabenseifner_reduce(Builder& b, const Group& group, Region input, Region output) {
  const std::vector<Halving> rounds = halvings(group, input.count, Partners::nearest_first);
  const Region work = group.self() == 0 ? output : b.scratch_like(input);
  halving_reduce_scatter(b, rounds, input, work);
  binomial_gather(b, rounds, work);
}

inline void rabenseifner_allreduce(Builder& b, const Group& group, Region input, Region output) {
  const std::vector<Halving> rounds = halvings(group, input.count, Partners::nearest_first);
  halving_reduce_scatter(b, rounds, input, output);
  doubling_allgather(b, rounds, output, output);
}

/// The same round a ring.
inline void ring_spread(Builder& b, const Group& group, Region vector, Region incoming) {
  const std::uint32_t width = vector.count / group.size();
  for (std::uint32_t distance = 1; distance < group.size(); ++distance) {
    b.send(vector.slice({group.behind(distance - 1) * width, width}), group[group.ahead(1)]);
    b.recv(incoming.slice({group.behind(distance) * width, width}), group[group.behind(1)]);
    b.next_round();
  }
}

inline void pairwise_reduce_scatter(Builder& b, const Group& group, Region input, Region share) {
  const Region incoming = b.scratch_like(share);
  Region sum = input.block(group.self());
  for (std::uint32_t distance = 1; distance < group.size(); ++distance) {
    b.send(input.block(group.ahead(distance)), group[group.ahead(distance)]);
    sum = b.op({sum, b.recv(incoming, group[group.behind(distance)])}, share);
    b.next_round();
  }
}

/// `Batch` exchanges in each round.
template <std::uint32_t Batch>
void batched_alltoall(Builder& b, const Group& group, Region input, Region output) {
  b.copy(input.block(group.self()), output.block(group.self()));
  for (std::uint32_t distance = 1; distance < group.size(); ++distance) {
    b.send(input.block(group.ahead(distance)), group[group.ahead(distance)]);
    b.recv(output.block(group.behind(distance)), group[group.behind(distance)]);
    if (distance % Batch == 0) b.next_round();
  }
}

/// The messages and the copied bytes of Bruck's alltoall in base 2, but not its result: each round packs half
/// of the blocks in one copy, where the real one picks them one by one.
inline void bruck_traffic(Builder& b, const Group& group, Region input, Region output) {
  const Region work = b.copy(input, b.scratch_like(input));
  const Region half = work.slice({0, work.count / 2});
  for (std::uint32_t distance = 1; distance < group.size(); distance *= 2) {
    b.next_round();
    b.send(b.copy(half, b.scratch_like(half)), group[group.ahead(distance)]);
    b.copy(b.recv(b.scratch_like(half), group[group.behind(distance)]), half);
  }
  b.copy(work, output);
}

}  // namespace hnbc::simulation::classics
