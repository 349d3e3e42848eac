// Steps of an engine's set-up, which fail on all its ranks or on none. All of them are collective and
// blocking.
//
// Inside together(), the ranks check in before each call that blocks, once they have the memory for it. A
// rank that throws anywhere makes one more check-in to say so, which meets whichever one the others come to
// next.

#pragma once

#include <mpi.h>

#include <array>
#include <climits>
#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "engine/errors.hpp"
#include "engine/library/mpi_support.hpp"

namespace hnbc::detail {

/// An error that all ranks have, so that none waits for another check-in.
struct SharedError : Error {
  explicit SharedError(const Error& error) noexcept : Error{error} {}
};

/// Gives the least of all ranks' numbers. If a rank has `failed`, it throws a SharedError on all.
inline int check_in(MPI_Comm comm, int number = INT_MAX, const Error* failed = nullptr) try {
  std::array least{failed == nullptr ? INT_MAX : static_cast<int>(rank_in(comm)), number};
  check_mpi(PMPI_Allreduce(MPI_IN_PLACE, least.data(), 2, MPI_INT, MPI_MIN, comm), "MPI_Allreduce");
  if (least[0] == INT_MAX) return least[1];

  // On the stack, since it may have to say that there is no memory.
  struct {
    Fault fault;
    std::array<char, 4096> reason;
  } excuse{};
  if (failed != nullptr) {
    excuse.fault = failed->fault();
    reason_of(*failed).copy(excuse.reason.data(), excuse.reason.size() - 1);
  }
  check_mpi(PMPI_Bcast(&excuse, sizeof excuse, MPI_BYTE, least[0], comm), "MPI_Bcast");
  throw Error{excuse.fault, "on rank " + std::to_string(least[0]) + ", " + excuse.reason.data()};
} catch (...) {
  throw SharedError{current_error()};
}

/// If `step` throws on any rank, this throws that error on all, with the rank's number. Calls may nest.
template <class Step>
void together(MPI_Comm comm, Step step) {
  std::optional<Error> error;
  try {
    step();
  } catch (const SharedError&) {
    throw;
  } catch (...) {
    error = current_error();
  }
  check_in(comm, INT_MAX, error ? &*error : nullptr);
}

// The rest is for inside it.

[[nodiscard]] inline std::string broadcast(std::string text, std::size_t root, MPI_Comm comm) {
  const int length = check_in(comm, rank_in(comm) == root ? static_cast<int>(text.size()) : INT_MAX);
  text.resize(static_cast<std::size_t>(length));
  check_in(comm);
  check_mpi(PMPI_Bcast(text.data(), length, MPI_CHAR, static_cast<int>(root), comm), "MPI_Bcast");
  return text;
}

/// All ranks of `comm` call it. Each gets `count` items from every rank of its `part` of that, in rank order.
template <class T>
std::vector<T> gather_in(MPI_Comm part, MPI_Comm comm, const T* mine, std::size_t count = 1) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::vector<T> all(count * size_of(part));
  const auto bytes = static_cast<int>(count * sizeof(T));
  check_in(comm);
  check_mpi(PMPI_Allgather(mine, bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, part), "MPI_Allgather");
  return all;
}

template <class T>
std::vector<T> gather_all(MPI_Comm comm, const T* mine) {
  return gather_in(comm, comm, mine);
}

}  // namespace hnbc::detail
