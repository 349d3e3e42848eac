// The disagreements between ranks that show in the labels of their messages, which every engine looks for.

#pragma once

#include <array>
#include <string>
#include <string_view>

#include "engine/communicators/communicator.hpp"
#include "engine/diagnosis/gist.hpp"
#include "engine/transport/network.hpp"

namespace hnbc::detail {

/// What one rank does, in words.
struct Testimony {
  Rank rank;
  std::string words;
};

/// Reads the same whichever of the two ranks finds it.
[[nodiscard]] Error disagreement(std::string_view subject, Serial serial, const Communicator& communicator,
                                 Testimony one, Testimony other);

/// Says how the sender of `theirs` disagrees with this rank, whose own labels would have `expected` as their
/// size.
[[nodiscard]] Error mismatch_error(const CollectiveRequest& request, const Label& theirs,
                                   std::size_t expected);

/// Remembers an engine's latest calls, to judge what arrives after they have ended. Ranks that each take
/// themselves for the root of a bcast would otherwise never find out.
class History {
 public:
  void add(const CollectiveRequest& request) noexcept {
    Entry& entry = entries_[count_++ % capacity];
    entry.serial = request.name.serial;
    entry.context = request.name.context;
    entry.gist = gist_of(*request.program);
    entry.senders = request.program->senders;
  }
  /// For a request that has failed, and so has an error of its own.
  void forget(const Name& name) noexcept;

  /// If the late envelope is of another call than this rank made, or brings what it did not expect, says so
  /// on stderr, and tells the other ranks, which may still be waiting.
  void judge(const Envelope& late, Communicator& communicator, Network& network) noexcept;

 private:
  static constexpr std::size_t capacity = 128;
  static constexpr auto forgotten = static_cast<Serial>(-1);

  struct Entry {
    Serial serial = forgotten;
    ContextId context{};
    Gist gist;
    RankSketch senders;
  };
  [[nodiscard]] Entry* find(const Name& name) noexcept;

  std::array<Entry, capacity> entries_;
  std::size_t count_ = 0;
};

/// "bcast of ..., started by rank 1", if a mailbox has a message that tells. Otherwise it is empty.
[[nodiscard]] std::string mail_words(const Mailbox& mailbox, const Communicator& communicator);

/// For a communicator that is at its end: says on stderr if others have started what this rank never will.
void warn_of_unanswered_mail(const Communicator& communicator) noexcept;

}  // namespace hnbc::detail
