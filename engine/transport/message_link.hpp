#pragma once

#include <cstdint>

#include "engine/transport/link.hpp"
#include "engine/transport/transfer.hpp"

namespace hnbc::detail {

class Messages;

/// The lengths that links through MPI work with.
struct MessageSizes {
  explicit MessageSizes(std::size_t chunk_bytes)
      : fragment{chunk_bytes - chunk_bytes / 64},
        body{std::min<std::size_t>(16 * chunk_bytes, 4 << 20)},
        long_body{std::min<std::size_t>(64 * chunk_bytes, 8 << 20)},
        credit{32 * chunk_bytes} {}

  /// The most data in a head. By default that stays within the 64 KiB that Open MPI sends over TCP at once.
  std::size_t fragment;
  /// Each body costs a rendezvous, which over TCP takes a tenth of the time of a MiB.
  std::size_t body;
  std::size_t long_body;  ///< from a message that is whole to a sink
  std::size_t credit;
};

/// A link through MPI's point-to-point messages.
///
/// Short messages, and the start of long ones, travel in heads, which are copied at both ends. Once the
/// receiver has granted a long message, its fragments are gathered in bodies. Those are sent from and
/// received into the requests' own buffers where these allow.
class MessageLink final : public Link {
 public:
  MessageLink(Messages& transport, PeerId peer);

  [[nodiscard]] PeerId peer() const { return peer_; }

  std::size_t room(std::size_t wanted, OutletState& stream) override;
  bool room_for_control() override;
  /// A send of more than 256 bytes may not end in Open MPI before its receiver polls, which may have
  /// finished.
  std::size_t room_for_notice() override { return 256 - sizeof(Envelope); }
  bool lags() override { return true; }
  void send(const Label& label, Payload& payload) override;
  void release(const Fragment& fragment) noexcept override;
  void cut_short(const Label& label, ScheduledRequest& request, OutletState& stream) noexcept override;

  // For the transport.

  /// Sends a body that is filling. If it throws, the body still is, or has been lost.
  void dispatch(Transfer& body);
  /// Whether a send that MPI is done with no longer needs this rank. If so, it is taken off the books.
  [[nodiscard]] bool end_send(const Transfer& transfer) noexcept;
  /// Takes in a head, which stays the caller's. If it throws, it has not. It answers like Receiver::accept.
  bool take(Transfer& head, Receiver& receiver);
  /// Receives the bodies and delivers the data whose turn has come. It answers like Receiver::accept.
  bool catch_up(Receiver& receiver);

  /// Lists it while it may have to catch up.
  boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> behind;

 private:
  std::uint64_t credit_returned() override { return credit_returned_; }

  [[nodiscard]] std::size_t room_in_head(std::size_t wanted) const;
  [[nodiscard]] bool has_room_in_body(std::size_t bytes, const OutletState& stream) const;
  [[nodiscard]] std::size_t body_capacity(const OutletState& stream) const;
  void send_in_head(const Label& label, const Payload& payload);
  void send_in_body(const Label& label, const Payload& payload, Haul& haul);
  void begin_body(const Label& label, const Payload& payload, Haul& haul);
  void start_head(Transfer& transfer);

  void queue(Transfer& head);
  void receive_body(Transfer& transfer, Receiver& receiver);
  bool deliver(Transfer& transfer, Receiver& receiver);

  Messages& transport_;
  const MessageSizes& sizes_;
  PeerId peer_;

  std::size_t sends_ = 0;   ///< in flight
  std::size_t bytes_ = 0;   ///< in the heads in flight
  std::size_t bodies_ = 0;  ///< filling or in flight
  // These counts of data wrap early, so that tests cross the wrap.
  std::uint32_t data_sent_ = -100U;
  std::uint32_t data_ended_ = data_sent_;
  std::uint32_t data_delivered_ = data_sent_;
  std::uint64_t credit_returned_ = 0;

  Queue<Transfer> arriving_;  ///< data that waits for its body or for earlier data, in order
  std::uint64_t credit_freed_ = 0;
  std::uint64_t credit_reported_ = 0;
};

}  // namespace hnbc::detail
