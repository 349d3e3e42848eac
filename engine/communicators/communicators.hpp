#pragma once

#include <mpi.h>

#include <functional>
#include <unordered_map>

#include "engine/communicators/communicator.hpp"
#include "engine/drop_box.hpp"
#include "engine/topology/survey.hpp"
#include "engine/transport/network.hpp"

namespace hnbc::detail {

using RelayStarter = std::function<void(Communicator&)>;

/// An engine's communicators. Each is found through an MPI attribute, which holds one reference to it.
class Communicators {
 public:
  /// `own` is the engine's private communicator, which numbers the peers.
  Communicators(MPI_Comm own, const Topology& topology, Mailroom& mailroom);
  Communicators(const Communicators&) = delete;
  Communicators& operator=(const Communicators&) = delete;
  /// The key is still there only if the engine could not be made.
  ~Communicators() {
    if (key_ != MPI_KEYVAL_INVALID) close();
  }

  /// Null if some process of `comm` is not the engine's. It waits for no other rank.
  [[nodiscard]] Communicator* find(MPI_Comm comm) {
    // Freeing a communicator clears its handle_ before MPI can reuse the value.
    if (latest_ != nullptr && latest_->handle_.load(std::memory_order_relaxed) == comm &&
        latest_->free_is_seen_)
      return latest_;
    return look_up(comm);
  }
  [[nodiscard]] Communicator* find(ContextId context) const;

  /// Adds the communicator that the engine was made on, whose context all ranks know without a handshake.
  void add_founding(MPI_Comm comm);

  /// For an engine whose owner has a Freeing around each call that frees a communicator.
  void see_every_free() { sees_every_free_ = true; }

  /// Issues the handshake, inside the first collective on a communicator so that it takes that one's place
  /// in MPI's order of collectives. If that has failed, it throws the error.
  void introduce(Communicator& communicator, Pool& pool, Network& network) {
    if (communicator.stage_ <= Communicator::Stage::broken) [[unlikely]]
      start_handshake(communicator, pool, network);
  }
  [[nodiscard]] bool shaking_hands() const { return !shaking_hands_.empty(); }
  /// Tests one handshake. If it has ended, the tasks that waited for it move to `ready`, and it gives the
  /// communicator.
  boost::intrusive_ptr<Communicator> poll_handshake(Queue<TaskState>& ready, const RelayStarter& start_relay);

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [context, communicator] : by_context_) visit(*communicator);
  }

  /// Lets go of MPI. A handshake is pending only if it has timed out.
  void close() noexcept;

 private:
  friend class Communicator;
  friend class Freeing;

  static int on_free(MPI_Comm comm, int key, void* attribute, void* state);
  /// Takes over the attribute's reference to one that is being freed. Any thread may call it.
  static void let_go(Communicator& communicator) noexcept;

  Communicator* look_up(MPI_Comm comm);
  Communicator* add(MPI_Comm comm);
  void take_attribute_back(Communicator& communicator) const noexcept;
  HierarchyPtr hierarchy_of(const std::vector<PeerId>& processes);
  void start_handshake(Communicator& communicator, Pool& pool, Network& network);
  static bool allgather_has_ended(Communicator& communicator);
  static void abandon_handshake(Communicator& communicator) noexcept;
  void drop_freed() noexcept;
  void drop_mail(Communicator& communicator) noexcept;

  MPI_Comm own_;
  const Topology& topology_;
  HierarchyPtr whole_hierarchy_;  ///< for all duplicates of the engine's communicator, which so share plans
  Mailroom& mailroom_;
  int key_ = MPI_KEYVAL_INVALID;
  std::unordered_map<ContextId, Communicator*> by_context_;
  std::uint32_t next_context_ = -10U;  // wraps early, so that tests cross it
  Communicator* latest_ = nullptr;
  bool sees_every_free_ = false;
  Queue<Communicator> shaking_hands_;
  /// MPI calls on_free() from any thread, perhaps holding a lock of its own, so that only leaves them here.
  DropBox<Communicator, &Communicator::next_freed_> freed_;
};

}  // namespace hnbc::detail
