#pragma once

#include <array>
#include <cstdint>

#include "hnbc/collective.hpp"
#include "schedules/region.hpp"

namespace hnbc::detail {

/// Which ranks have a buffer. On the others its argument is never read.
enum class Holders : std::uint8_t {
  nobody,
  all,
  root,
  leaves,      ///< all ranks of an intracommunicator; on an intercommunicator, the group without the root
  after_first  ///< all but rank 0
};

/// How many blocks a buffer has.
enum class Per : std::uint8_t {
  call,
  peer,    ///< rank of the communicator, or of an intercommunicator's other group
  member,  ///< rank of the caller's own group
  source,
  destination
};

enum class Lengths : std::uint8_t {
  equal,
  counted,  ///< by a table of counts, with offsets or without
  typed     ///< by tables of counts, byte offsets and datatypes
};

struct BufferRule {
  Holders holders = Holders::all;
  Per blocks = Per::call;
  Lengths lengths = Lengths::equal;
};

/// Which argument may be MPI_IN_PLACE, on a rank that has both buffers.
enum class InPlaceAs : std::uint8_t { neither, send, receive };

/// What all ranks are sure to know of the size, and so what may select the algorithm.
enum class Agreed : std::uint8_t {
  nothing,
  vector,      ///< its one vector
  block,       ///< one block, but only on an intracommunicator
  mean_block,  ///< the mean of its counted blocks, likewise
};

/// What MPI says about one collective's arguments. Every form of it is checked and bound by this alone.
struct Description {
  BufferRule send{};
  BufferRule receive{};
  InPlaceAs in_place = InPlaceAs::send;
  Agreed agreed = Agreed::nothing;
  bool rooted = false;
  bool reduces = false;
  bool between_groups = true;  ///< false if an intercommunicator, as such, is an error

  [[nodiscard]] constexpr const BufferRule& rule(Side side) const {
    return side == Side::input ? send : receive;
  }
  [[nodiscard]] constexpr bool on_neighbours() const { return receive.blocks == Per::source; }
};

namespace rules {

using enum Holders;
using enum Per;
using enum Lengths;

constexpr Description neighbours(BufferRule send, Lengths received) {
  return {.send = send, .receive = {all, source, received}, .in_place = InPlaceAs::neither};
}

constexpr Description describe(Collective collective) {
  constexpr Agreed vector = Agreed::vector;
  constexpr Agreed block = Agreed::block;
  switch (collective) {
    // clang-format off
    case Collective::barrier:              return {.send = {nobody}, .receive = {nobody}};
    case Collective::bcast:                return {.send = {nobody}, .agreed = vector, .rooted = true};
    case Collective::reduce:               return {.send = {leaves}, .receive = {root}, .agreed = vector, .rooted = true, .reduces = true};
    case Collective::allreduce:            return {.agreed = vector, .reduces = true};
    case Collective::reduce_scatter:       return {.send = {all, member, counted}, .agreed = Agreed::mean_block, .reduces = true};
    case Collective::reduce_scatter_block: return {.send = {all, member}, .agreed = block, .reduces = true};
    case Collective::scan:                 return {.agreed = vector, .reduces = true, .between_groups = false};
    case Collective::exscan:               return {.receive = {after_first}, .agreed = vector, .reduces = true, .between_groups = false};
    case Collective::gather:               return {.send = {leaves}, .receive = {root, peer}, .agreed = block, .rooted = true};
    case Collective::gatherv:              return {.send = {leaves}, .receive = {root, peer, counted}, .rooted = true};
    case Collective::scatter:              return {.send = {root, peer}, .receive = {leaves}, .in_place = InPlaceAs::receive, .agreed = block, .rooted = true};
    case Collective::scatterv:             return {.send = {root, peer, counted}, .receive = {leaves}, .in_place = InPlaceAs::receive, .rooted = true};
    case Collective::allgather:            return {.receive = {all, peer}, .agreed = block};
    case Collective::allgatherv:           return {.receive = {all, peer, counted}, .agreed = Agreed::mean_block};
    case Collective::alltoall:             return {.send = {all, peer}, .receive = {all, peer}, .agreed = block};
    case Collective::alltoallv:            return {.send = {all, peer, counted}, .receive = {all, peer, counted}};
    case Collective::alltoallw:            return {.send = {all, peer, typed}, .receive = {all, peer, typed}};
    case Collective::neighbor_allgather:   return neighbours({}, equal);
    case Collective::neighbor_allgatherv:  return neighbours({}, counted);
    case Collective::neighbor_alltoall:    return neighbours({all, destination}, equal);
    case Collective::neighbor_alltoallv:   return neighbours({all, destination, counted}, counted);
    case Collective::neighbor_alltoallw:   return neighbours({all, destination, typed}, typed);
      // clang-format on
  }
  return {};
}

/// The last row is for users' schedules, which have both buffers on all ranks.
inline constexpr std::array<Description, collective_count + 1> table = [] {
  std::array<Description, collective_count + 1> rows;
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = describe(static_cast<Collective>(row));
  return rows;
}();

}  // namespace rules

[[nodiscard]] constexpr const Description& description_of(Collective collective) {
  return rules::table[index(collective)];
}

}  // namespace hnbc::detail
