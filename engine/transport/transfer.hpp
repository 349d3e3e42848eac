#pragma once

#include <mpi.h>

#include <boost/intrusive/list.hpp>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/transport/link.hpp"

namespace hnbc::detail {

class MessageLink;

// Whatever one engine sends another through MPI begins with a head: an envelope and at most a fixed number of
// bytes. So receives can be posted ahead without being too short. A longer payload is a body: a second
// message, whose head has told its length. There are only these two tags, so none can run out.
inline constexpr int head_tag = 0;
inline constexpr int body_tag = 1;

/// Where a payload is. It takes the place of a chunk's number in the envelope.
enum class Carried : std::uint8_t {
  in_head,
  in_body,   ///< the head holds only the body's position in its message
  in_place,  ///< at the receiver: a body that went straight to where its task stores it
};

[[nodiscard]] inline Carried carried(const Envelope& envelope) {
  return static_cast<Carried>(envelope.chunk());
}

inline void describe_payload(Envelope& envelope, std::size_t length, Carried where) {
  envelope.length_and_chunk = Envelope::pack(length, static_cast<std::uint8_t>(where));
}

/// A head, and its body if it has one, on its way out or in. The head's bytes follow it in its pool block.
struct Transfer : QueueHook {
  enum class Stage : std::uint8_t {
    filling,  ///< a body that waits for more of its message
    sending,
    listening,  ///< for a head
    heard,      ///< the head is there, and not yet the body
    receiving,  ///< the body
    whole,
  };

  Transfer(Stage first, std::size_t head_bytes) noexcept : capacity{head_bytes}, stage{first} {}

  [[nodiscard]] std::byte* behind_envelope() { return reinterpret_cast<std::byte*>(this + 1); }

  boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> in_flight;
  std::size_t capacity;  ///< of its head, behind the envelope
  Stage stage;
  std::uint8_t idle_polls = 0;  ///< while it is filling
  PeerId sender{};              ///< of the head that a listener has heard
  MessageLink* link = nullptr;
  ScheduledRequest* owner = nullptr;  ///< is kept unfinished by it
  Haul* haul = nullptr;               ///< while it is filling
  std::byte* body = nullptr;
  std::size_t staged = 0;  ///< the size of the body's pool block; 0 if it lies in a request's buffer
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Request next_request = MPI_REQUEST_NULL;  ///< the body's, until the head has been sent
  /// Since when it has kept a request that has failed from ending.
  std::optional<std::chrono::steady_clock::time_point> awaited_since;
  Envelope envelope{};  ///< the stamp counts a link's data
};

}  // namespace hnbc::detail
