#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/transport/link.hpp"
#include "requests/pool.hpp"

namespace hnbc::detail {

class MessageLink;
class Messages;

/// One MPI message in flight, at the head of the pool block that holds its bytes.
struct Transfer : QueueHook {
  MessageLink* link;
  std::size_t length;  ///< of the payload, which follows the envelope
  ScheduledRequest* owner = nullptr;
  std::uint64_t number = 0;  ///< among the data that its link has sent
  MPI_Request request = MPI_REQUEST_NULL;
  Envelope envelope{};
};

/// Each fragment is one MPI message under one tag, so there is no tag to run out of. It is probed before
/// it is received, so MPI never truncates it.
class MessageLink final : public Link {
 public:
  MessageLink(Messages& transport, PeerId peer);

  std::size_t room(std::size_t wanted, OutletState& stream) override;
  bool room_for_control() override;
  std::size_t room_for_notice() override { return longest_notice; }
  void send(const Label& label, Payload& payload) override;
  void release(const Fragment& fragment) noexcept override;

 private:
  friend class Messages;

  std::uint64_t credit_returned() override { return credit_returned_; }

  Messages& transport_;
  PeerId peer_;
  std::size_t sends_ = 0;  ///< in flight
  std::size_t bytes_ = 0;  ///< in flight
  std::uint64_t data_sent_ = 0;
  std::uint64_t data_ended_ = 0;
  std::uint64_t credit_returned_ = 0;
  std::uint64_t credit_freed_ = 0;
  std::uint64_t credit_reported_ = 0;
  Queue<Transfer> arriving_;
  bool listed_ = false;  ///< among the transport's links with receives in flight
};

/// The links that use MPI's point-to-point messages, on the engine's private communicator.
class Messages {
 public:
  Messages(MPI_Comm comm, std::size_t fragment_bytes);

  [[nodiscard]] Link& link(PeerId peer);
  /// Does a bounded amount of work, and answers whether there was any.
  bool poll(Receiver& receiver);
  /// The part of that which ends sends, and needs no memory.
  bool poll_sends(Receiver& receiver);
  /// Sends a notice from the stack, cut so short that MPI does not wait for its receiver.
  void notify_without_memory(PeerId peer, const Label& label, const Payload& payload) noexcept;
  /// Stops the sends of a failed request from keeping it unfinished.
  void disown(ScheduledRequest& owner) noexcept;

  /// Ends the transport's use, without waiting. Messages may still be on their way to it, and would be
  /// received by whichever communicator MPI makes next, so it must be kept until drained() says so.
  void retire();
  [[nodiscard]] bool drained();

 private:
  friend class MessageLink;

  struct Probed {
    MPI_Message message;
    MPI_Status status;
  };

  Transfer& allocate(MessageLink& link, std::size_t length);
  void free(Transfer& transfer) noexcept;
  bool poll_probe(Receiver& receiver);
  bool poll_arrivals(Receiver& receiver);
  void deliver(Transfer& transfer, Receiver& receiver);

  MPI_Comm comm_;
  std::size_t fragment_bytes_;
  Pool pool_;
  std::vector<std::unique_ptr<MessageLink>> links_;  ///< by PeerId, made on first use
  Queue<Transfer> sending_;
  std::size_t bytes_in_flight_ = 0;
  std::optional<Probed> probed_;        ///< matched, and still without memory
  std::vector<MessageLink*> arriving_;  ///< the links with receives in flight
  std::size_t next_arriving_ = 0;

  std::vector<std::uint64_t> sent_to_;
  std::uint64_t received_ = 0;
  std::uint64_t expected_ = 0;
  MPI_Request census_ = MPI_REQUEST_NULL;
};

}  // namespace hnbc::detail
