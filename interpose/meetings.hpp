// Ways to wait, with polls, until the other processes of a blocking call have entered it, where they have no
// communicator in common. Like await_members(), they are for a library that does not poll hnbc, and do
// nothing about processes of other jobs.

#pragma once

#include <mpi.h>

#include <atomic>
#include <cstddef>
#include <optional>
#include <vector>

namespace hnbc::interpose {

/// A process of this job, by its rank in MPI_COMM_WORLD.
enum class WorldRank : int {};

/// The group's members in order; nothing if some belong to another job, or if the drop-in serves nothing.
[[nodiscard]] std::optional<std::vector<WorldRank>> world_ranks_of(MPI_Group group);

/// Lasts for the whole of a call that awaits words. Topics may not keep the calls of several threads apart,
/// so that one takes another's word. Hence none waits while there are several; each still takes as many as it
/// is sent.
class Meeting {
 public:
  Meeting() noexcept { ++in_progress; }
  Meeting(const Meeting&) = delete;
  Meeting& operator=(const Meeting&) = delete;
  ~Meeting() { --in_progress; }

  [[nodiscard]] static bool is_alone() { return in_progress <= 1; }

 private:
  static inline std::atomic<int> in_progress;
};

/// What an empty message between two processes is about.
class Topic {
 public:
  enum class Kind : int { new_communicator, window };

  Topic(Kind kind, std::size_t number)
      : tag_{static_cast<int>(number % (1 << 14)) * 2 + static_cast<int>(kind)} {}

  /// It does not wait for the receiver.
  void tell(WorldRank to) const;
  void await(WorldRank from) const;

 private:
  int tag_;
};

/// For a call that is collective over these groups.
void await_groups(MPI_Group one, MPI_Group other, std::size_t tag) noexcept;

/// For MPI_Intercomm_create, with its arguments.
void await_both_sides(MPI_Comm local, int local_leader, MPI_Comm bridge, int remote_leader, int tag) noexcept;

}  // namespace hnbc::interpose
