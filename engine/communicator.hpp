#pragma once

#include <mpi.h>

#include <atomic>
#include <optional>
#include <vector>

#include "engine/mailroom.hpp"
#include "engine/program_cache.hpp"
#include "engine/serials.hpp"
#include "requests/communicator_state.hpp"
#include "schedules/problem.hpp"

namespace hnbc::detail {

class Communicators;

/// What an engine knows of one of the user's communicators. Its hook lists it while its handshake is pending.
class Communicator final : public CommunicatorState, public QueueHook {
 public:
  Communicator(Communicators& owner, MPI_Comm handle, ContextId id, Rank own, std::vector<PeerId> peers,
               bool one_node);
  ~Communicator() override;

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(peers_.size()); }
  [[nodiscard]] bool one_node() const { return one_node_; }
  [[nodiscard]] PeerId peer(Rank rank) const { return peers_[index(rank)]; }

  /// Whether the ranks have exchanged their context ids. Until then none of its requests sends or ends.
  [[nodiscard]] bool ready() const { return stage_ == Stage::ready; }
  /// Only when ready.
  [[nodiscard]] ContextId context_at(Rank rank) const { return contexts_[index(rank)]; }

  Serials serials;
  ProgramCache programs;
  Queue<Mailbox> mailboxes;
  Queue<TaskState> awaiting_handshake;

 private:
  friend class Communicators;
  enum class Stage : std::uint8_t { unused, shaking_hands, ready };

  Communicators& owner_;
  std::atomic<MPI_Comm> handle_;  ///< null once the user has freed it
  Communicator* next_freed_ = nullptr;
  std::vector<PeerId> peers_;
  std::vector<ContextId> contexts_;
  bool one_node_;
  Stage stage_ = Stage::unused;
  MPI_Request handshake_ = MPI_REQUEST_NULL;
};

inline Communicator& communicator_of(const CollectiveRequest& request) {
  return static_cast<Communicator&>(*request.communicator);
}

}  // namespace hnbc::detail
