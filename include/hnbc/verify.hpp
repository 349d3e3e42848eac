#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hnbc/builder.hpp"
#include "hnbc/error.hpp"
#include "hnbc/export.hpp"

namespace hnbc {

/// What a schedule leaves at the start of its output: the result of that step of Builder on its whole input.
enum class Computes : std::uint8_t {
  anything,
  bcast,  ///< of the output
  reduce,
  allreduce,
  scan,
  exscan,
  reduce_scatter,  ///< in place, it belongs in the rank's part
  allgather,
  gather,
  scatter,  ///< in place, the root's part stays where it is
  alltoall,
};

/// A call of a schedule, as all its ranks would make it. Each list is by rank, and repeats.
struct Scenario {
  int ranks = 2;
  std::vector<std::size_t> input{0};  ///< how many items the buffer has
  std::vector<std::size_t> output{0};
  bool in_place = false;  ///< then `input` is ignored
  std::vector<int> nodes{0};
  std::size_t item_bytes = 8;  ///< hnbc chooses its algorithms by this
  bool commutative = true;
  bool reproducible = false;
  Computes computes = Computes::anything;
  int root = 0;  ///< of that collective
};

/// Runs all ranks' steps on symbols in this process, which needs no MPI. It throws an Error with the rank and
/// the step if the builder refuses one, a message has no other end or another length there, the ranks could
/// deadlock or race, or the result is not what `computes` says.
HNBC_API void verify(const Schedule& schedule, const Scenario& scenario);

}  // namespace hnbc
