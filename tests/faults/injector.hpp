// Makes one of the things fail that hnbc asks of its surroundings on one rank of a job in the harness.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace hnbc::test {

/// What fails.
enum class Trouble : std::uint8_t {
  allocation,   ///< one
  shortage,     ///< all allocations from one on, until the rank has had an error
  system_call,  ///< one, whichever library makes it for hnbc
  mpi_call,     ///< one returns an error
  mpi_loss,     ///< an operation that MPI has started ends with an error
};
inline constexpr std::array trouble_names{"allocation", "shortage", "system call", "MPI call", "MPI loss"};

struct Injection {
  Trouble trouble;
  int victim;
  std::size_t allowed;  ///< how many go well first
};

/// A process calls it once, before its first injection. It answers whether the system allows them.
[[nodiscard]] bool prepare_for(Trouble trouble);

void plan(const Injection& injection);

/// Says whether the calling rank's next steps count. Nothing fails outside them.
void expose(bool exposed);
/// Ends a shortage of the calling rank.
void relieve();

/// What has failed, if anything has yet.
[[nodiscard]] std::string_view struck();

}  // namespace hnbc::test
