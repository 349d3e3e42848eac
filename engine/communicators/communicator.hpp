#pragma once

#include <mpi.h>

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/communicators/program_cache.hpp"
#include "engine/communicators/serials.hpp"
#include "engine/progress/mailroom.hpp"
#include "requests/communicator_state.hpp"
#include "schedules/neighbourhood.hpp"
#include "schedules/problem.hpp"

namespace hnbc::detail {

class Communicators;

/// Consecutive ranks.
struct RankRange {
  std::uint32_t first;
  std::uint32_t size;

  [[nodiscard]] Rank rank(std::uint32_t position) const { return static_cast<Rank>(first + position); }
};

/// Who belongs to a communicator.
struct Membership {
  std::vector<PeerId> processes;  ///< by Rank
  Rank self;
  std::uint32_t first_group;
  bool one_node;
  HierarchyPtr hierarchy{};  ///< null for an intercommunicator
};

/// What an engine knows of one of the user's communicators. Its hook lists it during its handshake.
class Communicator final : public CommunicatorState, public QueueHook {
 public:
  Communicator(Communicators& owner, MPI_Comm handle, ContextId id, Membership membership);
  ~Communicator() override;

  [[nodiscard]] bool is_inter() const { return first_group != 0; }
  /// The caller's own group.
  [[nodiscard]] const RankRange& members() const { return members_; }
  /// The group that its collectives address: the same, or an intercommunicator's other one.
  [[nodiscard]] const RankRange& peers() const { return peers_; }
  [[nodiscard]] std::uint32_t own_position() const { return position_of(self); }
  /// Throws Error if it has no topology. The user has not freed it.
  [[nodiscard]] const std::shared_ptr<const Neighbourhood>& neighbourhood();

  /// Its name in MPI when that was last read; null if it had none.
  [[nodiscard]] const std::shared_ptr<const std::string>& name() const { return name_; }
  /// Inside a call on it, so that no thread can be freeing it. Throws std::bad_alloc.
  void read_name();

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(processes_.size()); }
  [[nodiscard]] bool one_node() const { return one_node_; }
  [[nodiscard]] const HierarchyPtr& hierarchy() const { return hierarchy_; }
  [[nodiscard]] PeerId peer(Rank rank) const { return processes_[index(rank)]; }

  /// Whether the ranks have exchanged their context ids. Until then none of its requests sends or ends.
  [[nodiscard]] bool ready() const { return stage_ == Stage::ready || stage_ == Stage::broken; }
  /// Only when ready.
  [[nodiscard]] ContextId context_at(Rank rank) const { return contexts_[index(rank)]; }

  /// Set if the handshake failed. It is then ready only to fail its requests.
  std::optional<Error> broken;
  bool warned_of_late_mail = false;
  Serials serials;
  ProgramCache programs;
  Queue<Mailbox> mailboxes;
  Queue<TaskState> awaiting_handshake;

 private:
  friend class Communicators;
  friend class Relay;
  enum class Stage : std::uint8_t { unused, broken, shaking_hands, relaying, relayed, ready };

  Communicators& owner_;
  std::atomic<MPI_Comm> handle_;  ///< null once the user has freed it
  /// Otherwise its attribute may have been set from the delete callback of another one. MPI never deletes
  /// such an attribute, so only its absence shows that the handle has gone to a new communicator.
  bool free_is_seen_ = false;
  MPI_Fint number_;  ///< the handle in Fortran, which Open MPI can look up even after it has been freed
  Communicator* next_freed_ = nullptr;
  std::vector<PeerId> processes_;
  RankRange members_;
  RankRange peers_;
  std::shared_ptr<const Neighbourhood> neighbourhood_;
  std::shared_ptr<const std::string> name_;
  std::vector<ContextId> contexts_;  ///< by Rank, and then this rank's again for the handshake to send
  bool one_node_;
  HierarchyPtr hierarchy_;
  Stage stage_ = Stage::unused;
  MPI_Request handshake_ = MPI_REQUEST_NULL;
  Serial relay_serial_{};
  ScheduledRequest* relay_ = nullptr;  ///< while the allgather is pending; it holds a reference to this
};

inline Communicator& communicator_of(const CollectiveRequest& request) {
  return static_cast<Communicator&>(*request.communicator);
}

}  // namespace hnbc::detail
