#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/transport/message_link.hpp"
#include "requests/pool.hpp"

namespace hnbc::detail {

/// The links that use MPI's point-to-point messages, on the engine's private communicator.
class Messages {
 public:
  Messages(MPI_Comm comm, std::size_t chunk_bytes, Cores cores);

  [[nodiscard]] const MessageSizes& sizes() const { return sizes_; }
  [[nodiscard]] MessageLink& link(PeerId peer);
  /// Does a bounded amount of work, and answers whether there was any.
  bool poll(Receiver& receiver);
  /// The part of that which ends sends and receives, and needs no memory.
  bool poll_transfers(Receiver& receiver);
  /// Sends a notice from the stack, cut so short that MPI does not wait for its receiver.
  void notify_without_memory(PeerId peer, const Label& label, const Payload& payload) noexcept;
  enum class Part : bool { heads, heads_and_bodies };
  /// Stops the sends of a failed request from keeping it unfinished. Bodies in its own buffers always do.
  void disown(ScheduledRequest& owner, Part part) noexcept;
  [[nodiscard]] std::vector<PeerId> receivers_of(const ScheduledRequest& owner) const;

  /// Whether MPI has lost a message, or a part of one. Nothing after that could be trusted to be in its
  /// place, so each poll then throws MPI's error.
  [[nodiscard]] bool has_lost_one() const { return loss_.code != MPI_SUCCESS; }

  /// Ends the transport's use, without waiting. Messages may still be on their way to it, and would be
  /// received by whichever communicator MPI makes next, so it must be kept until this says yes. If it throws,
  /// it can be called again.
  [[nodiscard]] bool drained();

 private:
  friend class MessageLink;

  template <class T, auto hook>
  using ListBy = boost::intrusive::list<
      T, boost::intrusive::member_hook<T, std::remove_reference_t<decltype(std::declval<T>().*hook)>, hook>,
      boost::intrusive::constant_time_size<false>>;

  enum class Stage : std::uint8_t { open, counting, empty };
  struct Loss {
    int code = MPI_SUCCESS;
    const char* call = nullptr;
  };

  /// Like check_mpi(). A call that has failed can be made again, unless a message has gone with it.
  void check(int code, const char* call, bool message_is_gone);
  void check_no_loss() const;
  [[nodiscard]] bool counted_in();

  Transfer& allocate(Transfer::Stage stage, std::size_t capacity);
  void free(Transfer& transfer) noexcept;
  void note_behind(MessageLink& link) noexcept {
    if (!link.behind.is_linked()) behind_.push_back(link);
  }

  bool dispatch_idle_bodies();
  bool end(Transfer& transfer, Receiver& receiver) noexcept;
  bool lose_patience(Transfer& transfer, Receiver& receiver) noexcept;
  bool catch_up(Receiver& receiver);
  void listen();
  bool hear(Transfer& listener, Receiver& receiver);
  bool hear_past_the_oldest(Receiver& receiver);

  MPI_Comm comm_;
  MessageSizes sizes_;
  Cores cores_;
  Pool pool_;
  std::vector<std::unique_ptr<MessageLink>> links_;  ///< by PeerId, made on first use
  bool go_on_ = true;                                ///< the receiver's latest answer in this poll

  Queue<Transfer> filling_;
  ListBy<Transfer, &Transfer::in_flight> in_flight_;  ///< sends, and receives of bodies
  std::size_t staged_bytes_ = 0;                      ///< for sends

  Queue<Transfer> listeners_;  ///< receives for heads, in the order in which MPI fills them
  Queue<Transfer> unposted_;   ///< and those that have yet to be posted again
  std::size_t surplus_listeners_ = 0;
  std::uint32_t silent_polls_ = 0;
  MPI_Message probed_ = MPI_MESSAGE_NULL;  ///< matched, and still without memory
  ListBy<MessageLink, &MessageLink::behind> behind_;

  Loss loss_;
  Stage stage_ = Stage::open;
  std::vector<std::uint64_t> sent_to_;
  std::uint64_t received_ = 0;
  std::uint64_t expected_ = 0;
  MPI_Request census_ = MPI_REQUEST_NULL;
};

}  // namespace hnbc::detail
