#pragma once

#include "engine/transport/link.hpp"
#include "requests/fragment.hpp"
#include "requests/name_table.hpp"
#include "requests/pool.hpp"
#include "requests/request_base.hpp"

namespace hnbc::detail {

/// What has arrived for a collective that this rank has yet to start. Its communicator lists it.
struct Mailbox : Named, QueueHook {
  using Named::Named;
  FragmentQueue fragments;
};

/// Keeps fragments that cannot be used yet.
class Mailroom {
 public:
  explicit Mailroom(Pool& pool) : pool_{pool} {}

  /// A fragment that lasts beyond its delivery. Throws std::bad_alloc.
  [[nodiscard]] Fragment& park(Fragment& fragment);

  /// Gives a fragment back to its link, parked or not.
  void release(Fragment& fragment) noexcept {
    fragment.link->release(fragment);
    if (fragment.parked) pool_.free(&fragment, footprint(fragment));
  }
  void release(FragmentQueue& fragments) noexcept;

  /// Parks a fragment in the mailbox of its collective. Throws std::bad_alloc.
  void hold(Fragment& fragment, Queue<Mailbox>& of_communicator);

  [[nodiscard]] Mailbox* find(const Name& name) noexcept {
    return mailboxes_.empty() ? nullptr : mailboxes_.find(name);
  }
  /// Releases it with whatever it still holds.
  void remove(Mailbox& mailbox) noexcept;

 private:
  static std::size_t footprint(const Fragment& fragment) {
    return sizeof(Fragment) + sizeof(Envelope) + (fragment.lent ? 0 : fragment.envelope->length());
  }

  Pool& pool_;
  NameTable<Mailbox> mailboxes_;
};

}  // namespace hnbc::detail
