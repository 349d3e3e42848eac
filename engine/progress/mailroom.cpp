#include "engine/progress/mailroom.hpp"

namespace hnbc::detail {

Fragment& Mailroom::park(Fragment& fragment) {
  if (fragment.parked) return fragment;
  std::byte* block = pool_.allocate(footprint(fragment));
  Fragment& parked = *new (block) Fragment{fragment};
  parked.parked = true;
  parked.envelope = new (block + sizeof(Fragment)) Envelope{*fragment.envelope};
  if (!fragment.lent) {
    std::byte* copy = block + sizeof(Fragment) + sizeof(Envelope);
    copy_bytes(copy, fragment.data, fragment.left);
    parked.data = copy;
  }
  return parked;
}

void Mailroom::release(FragmentQueue& fragments) noexcept {
  fragments.clear_and_dispose([this](Fragment* fragment) { release(*fragment); });
}

void Mailroom::hold(Fragment& fragment, Queue<Mailbox>& of_communicator) {
  const Name name = fragment.envelope->name();
  Mailbox* mailbox = find(name);
  if (mailbox == nullptr) {
    mailbox = new (pool_.allocate(sizeof(Mailbox))) Mailbox{name};
    mailboxes_.insert(*mailbox);
    of_communicator.push_back(*mailbox);
  }
  mailbox->fragments.push_back(park(fragment));
}

void Mailroom::remove(Mailbox& mailbox) noexcept {
  release(mailbox.fragments);
  mailboxes_.erase(mailbox);
  mailbox.~Mailbox();
  pool_.free(&mailbox, sizeof(Mailbox));
}

}  // namespace hnbc::detail
