#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

#include "engine/topology/cores.hpp"
#include "engine/transport/shared_heap.hpp"
#include "engine/transport/single_copy.hpp"
#include "operands/place.hpp"
#include "requests/fragment.hpp"
#include "requests/scheduled_request.hpp"

namespace hnbc::detail {

/// A process, numbered as in the engine's communicator.
enum class PeerId : std::uint32_t {};

/// No envelope other than data carries more than this.
inline constexpr std::size_t longest_notice = 512;

/// Every link takes a fragment of this many bytes sooner or later, however short it is of memory.
constexpr std::size_t least_fragment(std::size_t chunk_bytes) {
  return std::min(longest_notice, chunk_bytes / 4);
}

inline constexpr std::size_t no_room = std::numeric_limits<std::size_t>::max();

/// One fragment on its way to one or more links.
struct Payload {
  Serial serial{};
  Place from{};
  std::size_t length = 0;
  /// Kept unfinished until the bytes no longer need this rank in order to arrive.
  ScheduledRequest* owner = nullptr;
  /// Set by the first link that needs one, for its siblings' readers too.
  std::optional<std::uint8_t> chunk{};
  bool chunk_is_filled = false;
  // For data.
  OutletState* stream = nullptr;
  std::size_t position = 0;
};

/// Granted by a receiver at which every body lands in its place, and where nothing waits for a part of the
/// message. It needs no window, and gains nothing by short bodies.
inline constexpr std::size_t grant_of_a_sink = std::numeric_limits<std::size_t>::max();

struct Transfer;

/// A long message on a link that gathers its fragments in bodies, once the receiver has granted it.
///
/// A body may lie in a request's buffer at either end, and MPI cannot be made to let go of it. So a receiver
/// that has granted does not end, even if it fails, before it has all the bodies; and a sender that has asked
/// and fails tells it how many bytes those reach.
struct Haul {
  std::byte* lasting;  ///< where the message stays as it is until its request ends; or null
  bool is_whole;       ///< all of it is there already, so a body may go ahead of the task's cursor
  std::size_t length;
  std::size_t unit;  ///< bodies hold multiples of this
  // The rest belongs to the link.
  std::size_t position;
  std::size_t heads = 0;
  std::size_t dispatched = 0;  ///< the end of the latest body
  Transfer* filling = nullptr;
};

/// The way to one peer. Data arrives in the order in which it was sent.
///
/// A receiver always takes what arrives, and parks what it cannot use yet. Credit bounds that: a sender
/// spends it on data, and gets it back when the receiver has used the data.
class Link : public QueueHook {
 public:
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  /// How many of `wanted` bytes of data can go now in one fragment; no_room if the sender must wait.
  /// 0 means that it must wait for a grant.
  /// The wait ends if the peer keeps making progress and uses what it has of this `stream`, whatever else
  /// it has parked.
  [[nodiscard]] virtual std::size_t room(std::size_t wanted, OutletState& stream) = 0;
  /// Whether an envelope other than data can go now.
  [[nodiscard]] virtual bool room_for_control() = 0;
  /// How long a reason for a failure can go now, or no_room. Notices have room of their own, since the peer
  /// may have finished and stopped polling.
  [[nodiscard]] virtual std::size_t room_for_notice() = 0;
  /// For a link that can take nothing now: whether the receivers that have room should go on without this
  /// one.
  [[nodiscard]] virtual bool lags() = 0;
  /// Sends what there is room for. Throws Error and std::bad_alloc, with nothing sent.
  virtual void send(const Label& label, Payload& payload) = 0;
  /// Takes back a fragment that this link delivered.
  virtual void release(const Fragment& fragment) noexcept = 0;
  /// Whether the peer can read long messages out of the heap.
  [[nodiscard]] virtual bool may_lend(const SharedHeap& /*heap*/) noexcept { return false; }
  /// Precedes the use of a fragment that is lent. It answers false if the sender has taken it back.
  [[nodiscard]] virtual bool claim(const Fragment& /*fragment*/) noexcept { return true; }
  /// Told of each message of a request that fails.
  virtual void cut_short(const Label& /*label*/, ScheduledRequest& /*request*/,
                         OutletState& /*stream*/) noexcept {}

  [[nodiscard]] bool has_credit(std::size_t bytes) {
    const std::uint64_t needed = spent_ + price(bytes);
    return needed <= returned_ + terms.credit || needed <= (returned_ = credit_returned()) + terms.credit;
  }
  void spend_credit(std::size_t bytes) { spent_ += price(bytes); }
  [[nodiscard]] bool hauls() const { return terms.shortest_haul != no_room; }

  /// The same at both ends.
  struct Terms {
    std::size_t credit;
    std::size_t window;  ///< how far ahead a receiver grants
    std::size_t shortest_haul = no_room;
  };
  const Terms terms;

  /// Tasks that wait for room, oldest first.
  Queue<TaskState> blocked;
  /// Null unless the peer's memory is on this host.
  SingleCopy* single_copy = nullptr;

 protected:
  explicit Link(const Terms& agreed) : terms{agreed} {}
  ~Link() = default;

  /// About what parking it takes, with its envelope and its mailbox.
  static std::uint64_t price(std::size_t bytes) { return bytes + 256; }
  static std::uint64_t refund(const Envelope& used) {
    return used.label.kind == Kind::data ? price(used.length()) : 0;
  }

  /// For data that the receiver will not refund.
  void waive_credit(std::size_t bytes) { spent_ -= price(bytes); }
  /// All the credit that the peer has given back so far.
  [[nodiscard]] virtual std::uint64_t credit_returned() = 0;

 private:
  std::uint64_t spent_ = 0;
  std::uint64_t returned_ = 0;
};

/// A place in a request's buffer for bytes that have yet to arrive.
struct Landing {
  ScheduledRequest* owner = nullptr;  ///< null if there is no such place
  std::byte* address = nullptr;
};

/// Where a transport reports what has happened.
class Receiver {
 public:
  /// Takes over the fragment, and answers whether the transport should go on polling. If it throws,
  /// the fragment has not been taken and will be offered again.
  virtual bool accept(Fragment& fragment) = 0;
  /// Where the payload of a fragment that begins at `position` of its message may be written before its turn.
  [[nodiscard]] virtual Landing landing_for(const Envelope& envelope, std::size_t position) noexcept = 0;
  /// A send or a landing that kept `owner` unfinished has ended. It answers like accept().
  virtual bool let_go(ScheduledRequest& owner) noexcept = 0;

 protected:
  ~Receiver() = default;
};

}  // namespace hnbc::detail
