#include "engine/diagnosis/mismatch.hpp"

#include <algorithm>
#include <cstdio>

#include "engine/diagnosis/words.hpp"
#include "engine/errors.hpp"

namespace hnbc::detail {
namespace {

/// One difference may bring on those after it.
const char* first_difference(const Gist& one, const Gist& other) {
  if (collective_name(one.signature) != collective_name(other.signature)) return "the collective";
  if (one.root != other.root) return "the root";
  if (one.size != other.size) return "the size";
  if (one.signature.op != other.signature.op) return "the op";
  if (one.signature.element != other.signature.element) return "the type";
  if (one.signature.algorithm != other.signature.algorithm) return "what selects the algorithm";
  return "which messages they exchange";
}

Error disagreement_with(const Label& theirs, const Gist& mine, Serial serial,
                        const Communicator& communicator) {
  return disagreement(first_difference(mine, gist_of(theirs)), serial, communicator,
                      {communicator.self, call_words(mine, communicator)},
                      {theirs.sender, call_words(gist_of(theirs), communicator)});
}

/// It leaves alone the room that is kept for the notices of requests, since nothing waits to try again.
void tell_whoever_has_room(const Error& error, Serial serial, const Communicator& communicator,
                           Network& network) {
  const std::string_view reason = reason_of(error).substr(0, longest_notice);
  for (std::uint32_t number = 0; number < communicator.size(); ++number) {
    const auto rank = static_cast<Rank>(number);
    if (rank == communicator.self) continue;
    Link& link = network.link(communicator.peer(rank));
    const Label label{
        0,  communicator.self, static_cast<Ordinal>(error.fault()), communicator.context_at(rank),
        {}, Kind::failure};
    Payload payload{serial, Place::at(reason.data()), reason.size()};
    if (link.room_for_control()) link.send(label, payload);
  }
}

}  // namespace

Error disagreement(std::string_view subject, Serial serial, const Communicator& communicator, Testimony one,
                   Testimony other) {
  if (other.rank < one.rank) std::swap(one, other);
  return {Fault::mismatch, std::string{"the ranks disagree on "}.append(subject) + " in " +
                               place_words(serial, communicator) + ": " + one.words + " on " +
                               rank_words(one.rank, communicator) + ", but " + other.words + " on " +
                               rank_words(other.rank, communicator)};
}

Error mismatch_error(const CollectiveRequest& request, const Label& theirs, std::size_t expected) {
  Gist mine = gist_of(*request.program);
  if (!request.program->schedule_name.empty()) {
    const Communicator& communicator = communicator_of(request);
    return {Fault::mismatch, "the ranks disagree on a schedule's name, steps, items or op: " +
                                 call_words(mine, communicator, request.program->schedule_name) + " on " +
                                 rank_words(communicator.self, communicator) +
                                 " has no place for a message of " + std::to_string(size_in(theirs.size)) +
                                 " bytes from " + call_words(gist_of(theirs), communicator) + " on " +
                                 rank_words(theirs.sender, communicator) + ", in " +
                                 place_words(request.name.serial, communicator)};
  }
  mine.size = size_in(expected);
  return disagreement_with(theirs, mine, request.name.serial, communicator_of(request));
}

History::Entry* History::find(const Name& name) noexcept {
  const auto is_it = [&](const Entry& entry) { return Name{entry.context, entry.serial} == name; };
  auto* const found = std::ranges::find_if(entries_, is_it);
  return found == entries_.end() ? nullptr : found;
}

void History::forget(const Name& name) noexcept {
  if (Entry* entry = find(name)) entry->serial = forgotten;
}

void History::judge(const Envelope& late, Communicator& communicator, Network& network) noexcept {
  Entry* const entry = has_gist(late.label) ? find(late.name()) : nullptr;
  if (entry == nullptr || !communicator.ready() || communicator.broken) return;
  Gist mine = entry->gist;
  if (late.label.signature == mine.signature &&
      root_in(late.label.size) == root_in(with_root(0, mine.root))) {
    // A message that this rank expected has had its size checked. What is left of one that it has read by
    // itself comes late for no fault, and so may a receiver's offer.
    if (late.label.kind == Kind::offer_to_write || entry->senders.may_hold(late.label.sender)) return;
    mine.size = 0;
  }
  entry->serial = forgotten;
  try {
    const Error error = disagreement_with(late.label, mine, late.serial, communicator);
    if (!std::exchange(communicator.warned_of_late_mail, true)) {
      std::fprintf(stderr, "%s (found after the call had ended on %s)\n", error.what(),
                   rank_words(communicator.self, communicator).c_str());
    }
    tell_whoever_has_room(error, late.serial, communicator, network);
  } catch (const std::exception&) {
    // No request is left to fail.
  }
}

std::string mail_words(const Mailbox& mailbox, const Communicator& communicator) {
  std::vector<Rank> senders;
  const Label* first = nullptr;
  for (const Fragment& fragment : mailbox.fragments) {
    const Label& label = fragment.envelope->label;
    if (!has_gist(label)) continue;
    if (first == nullptr) first = &label;
    if (label.signature == first->signature) senders.push_back(label.sender);
  }
  if (first == nullptr) return {};
  return call_words(gist_of(*first), communicator) + ", " + place_words(mailbox.name.serial, communicator) +
         ", started by " + rank_words(senders, communicator);
}

void warn_of_unanswered_mail(const Communicator& communicator) noexcept {
  // Its mail may be that of a relay which this rank has given up.
  if (communicator.is_inter() && (communicator.broken || !communicator.ready())) return;
  try {
    for (const Mailbox& mailbox : communicator.mailboxes) {
      const std::string words = mail_words(mailbox, communicator);
      if (words.empty()) continue;
      std::fprintf(stderr, "hnbc: %s never took part in %s\n",
                   rank_words(communicator.self, communicator).c_str(), words.c_str());
      return;
    }
  } catch (const std::bad_alloc&) {
    // It is only a warning.
  }
}

}  // namespace hnbc::detail
