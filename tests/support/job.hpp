// The processes of a test, and ways to put their steps in order without a clock.

#pragma once

#include <mpi.h>

#include <functional>
#include <utility>

namespace hnbc::test {

#if defined(MPICH)
inline constexpr bool on_mpich = true;
#else
inline constexpr bool on_mpich = false;
#endif

[[nodiscard]] int rank_in(MPI_Comm comm);
[[nodiscard]] int size_of(MPI_Comm comm);

/// A barrier of all ranks that advances neither hnbc nor, after its first use, MPI. A rank that waits here
/// is absent as far as both can tell, unless `meanwhile` says otherwise.
void meet(const std::function<void()>& meanwhile = [] {});

/// Whether `holds` is true on all ranks. It is made of meetings.
[[nodiscard]] bool on_all_ranks(bool holds);

/// Runs `step` on all ranks, but on the late one only once all others have returned from it.
void with_late_rank(int late, const std::function<void()>& step);

/// A communicator that is freed with this object, or sooner.
class Comm {
 public:
  [[nodiscard]] static Comm dup(MPI_Comm parent = MPI_COMM_WORLD);
  [[nodiscard]] static Comm split(int colour, int key = 0);

  Comm(Comm&& other) noexcept : comm_{std::exchange(other.comm_, MPI_COMM_NULL)} {}
  ~Comm() { free(); }

  operator MPI_Comm() const { return comm_; }
  void free() {
    if (comm_ != MPI_COMM_NULL) MPI_Comm_free(&comm_);
  }

 private:
  Comm() = default;

  MPI_Comm comm_ = MPI_COMM_NULL;
};

}  // namespace hnbc::test
