#pragma once

#include <boost/intrusive/slist.hpp>
#include <cstddef>
#include <cstdint>

#include "requests/name.hpp"
#include "schedules/plan.hpp"

namespace hnbc::detail {

class Link;

enum class Kind : std::uint8_t {
  data,            ///< the next bytes of a message
  ask,             ///< the sender is out of credit, and waits for grants for this message
  grant,           ///< the receiver has started, and takes this message up to byte `size`
  failure,         ///< the sender's request failed; `ordinal` is the Fault and the payload the reason
  offer_to_read,   ///< the payload is the sender's Offer of the message's bytes
  offer_to_write,  ///< the payload is the receiver's Offer of the message's place
  taken,           ///< the receiver has read the rest of the message by itself
  placed,          ///< the sender has written the message into its place up to byte `size`
  cut,             ///< the sender, which had asked, has failed, and sends no body beyond byte `size`
  declaration,     ///< under HNBC_CHECK, the payload is the sender's Declaration of its call
  ipc_offer,       ///< an ask, whose payload says where on a device the receiver could read the message
  ipc_borrow,      ///< the receiver can; one that cannot grants
  ipc_lent,        ///< the message is there up to byte `size`
  ipc_return,      ///< the receiver reads no more of it
  credit,          ///< between two ends of a link only: `size` bytes of credit have come back in all
};

/// A label has no room of its own for the root, which rides in the top bits of the size that two ranks must
/// agree on. One comparison so checks both. A size of 16 TiB or more is still checked, but comes out wrong in
/// the message.
inline constexpr int bits_below_root = 44;
constexpr std::uint64_t with_root(std::size_t size, Rank root) {
  return size ^ index(root) << bits_below_root;
}
constexpr std::size_t size_in(std::uint64_t with_root) {
  return with_root % (std::uint64_t{1} << bits_below_root);
}
constexpr Rank root_in(std::uint64_t with_root) { return static_cast<Rank>(with_root >> bits_below_root); }

/// The part of an envelope that is the same each time that a message is sent.
struct Label {
  std::uint64_t size;  ///< for data, asks and offers, the size that both ranks must agree on, with_root()
  Rank sender;
  Ordinal ordinal;
  ContextId context;
  Signature signature;
  Kind kind;

  /// The label of another kind of envelope about the same message.
  [[nodiscard]] Label as(Kind other) const { return {size, sender, ordinal, context, signature, other}; }
};

/// The head of everything that one engine sends to another.
struct Envelope {
  std::uint32_t stamp;  ///< belongs to the link
  std::uint32_t length_and_chunk;
  Serial serial;
  Label label;

  /// `chunk` belongs to the link.
  static std::uint32_t pack(std::size_t length, std::uint8_t chunk = 0) {
    return static_cast<std::uint32_t>(length) << 8 | chunk;
  }
  /// Of the payload.
  [[nodiscard]] std::size_t length() const { return length_and_chunk >> 8; }
  [[nodiscard]] std::uint8_t chunk() const { return static_cast<std::uint8_t>(length_and_chunk); }
  [[nodiscard]] Name name() const { return {label.context, serial}; }
};
static_assert(sizeof(Envelope) == 40);

/// An envelope that has arrived, and the part of its payload that is yet to be used.
struct Fragment
    : boost::intrusive::slist_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
  Fragment(Link& from, const Envelope& head, const std::byte* payload, bool is_lent) noexcept
      : link{&from}, envelope{&head}, data{payload}, left{head.length()}, lent{is_lent} {}

  Link* link;
  const Envelope* envelope;
  const std::byte* data;
  std::size_t left;
  bool lent;  ///< the payload stays put until the link gets it back; else it must be copied to be kept
  bool parked = false;  ///< it lives in pool memory, not in the frame of its delivery
};

using FragmentQueue =
    boost::intrusive::slist<Fragment, boost::intrusive::cache_last<true>, boost::intrusive::linear<true>,
                            boost::intrusive::constant_time_size<false>>;

}  // namespace hnbc::detail
