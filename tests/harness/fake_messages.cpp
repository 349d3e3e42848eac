// Requests and point-to-point messages, with all the freedom that MPI has.
//
// Only messages of one sender and one tag keep their order. One beyond the eager limit is read and written
// only when its sender calls MPI after the match, and its buffer holds junk until then.

#include <algorithm>
#include <cstring>
#include <list>
#include <map>
#include <set>

#include "fake_mpi.hpp"

namespace hnbc::test::fake {
namespace {

struct Message {
  std::uint64_t communicator;
  int source;
  int tag;
  int sender;  ///< in the world
  const std::byte* from;
  std::size_t bytes;
  std::vector<std::byte> copy{};  ///< if it is eager
  Instant due{};                  ///< of its next step
  std::byte* to = nullptr;
  bool moved = false;

  [[nodiscard]] bool eager() const { return bytes <= current_job().eager_limit; }
};
using MessagePtr = std::shared_ptr<Message>;

struct Receive {
  std::uint64_t communicator;
  int source;
  int tag;
  std::byte* to;
  std::size_t bytes;
  MessagePtr message{};

  [[nodiscard]] bool suits(const Message& other) const {
    return communicator == other.communicator && tag == other.tag &&
           (source == MPI_ANY_SOURCE || source == other.source);
  }
};
using ReceivePtr = std::shared_ptr<Receive>;

struct Endpoint {
  std::multimap<Instant, MessagePtr> on_the_way;
  std::map<std::pair<int, int>, Instant> latest;  ///< by sender and tag
  std::list<MessagePtr> unexpected;
  std::list<ReceivePtr> posted;
  std::list<MessagePtr> cleared;  ///< its own long messages that have found their receives
  std::set<int> severed;          ///< the ranks to which it has lost a message, and so loses all later ones
};

std::vector<Endpoint> endpoints;
Handles<MPI_Request, Pending> requests;
Handles<MPI_Message, MessagePtr> probed;

Endpoint& own_endpoint() { return endpoints[current_rank()]; }

void match(Receive& receive, const MessagePtr& message) {
  if (message->bytes > receive.bytes) abort_job("a message was longer than its receive");
  receive.message = message;
  message->to = receive.to;
  message->due = by_chance(2) ? current_time() : after_a_while();
  if (message->eager()) {
    std::memcpy(receive.to, message->copy.data(), message->bytes);
    message->moved = true;
  } else {
    std::memset(receive.to, 0xee, message->bytes);
    endpoints[message->sender].cleared.push_back(message);
  }
  note_progress();
}

void make_progress() {
  if (by_chance(4)) give_way();
  Endpoint& own = own_endpoint();
  while (!own.on_the_way.empty() && own.on_the_way.begin()->first <= current_time()) {
    const MessagePtr message = own.on_the_way.extract(own.on_the_way.begin()).mapped();
    const auto receive =
        std::ranges::find_if(own.posted, [&](auto& posted) { return posted->suits(*message); });
    if (receive == own.posted.end()) {
      own.unexpected.push_back(message);
    } else {
      match(**receive, message);
      own.posted.erase(receive);
    }
  }
  own.cleared.remove_if([](const MessagePtr& message) {
    if (message->due > current_time()) return false;
    std::memcpy(message->to, message->from, message->bytes);
    message->due = after_a_while();
    return message->moved = true;
  });
}

MessagePtr take_unexpected(const Receive& receive) {
  std::list<MessagePtr>& unexpected = own_endpoint().unexpected;
  const auto found = std::ranges::find_if(unexpected, [&](auto& message) { return receive.suits(*message); });
  if (found == unexpected.end()) return nullptr;
  MessagePtr message = *found;
  unexpected.erase(found);
  return message;
}

MessagePtr send(const void* from, int count, int to, int tag, MPI_Comm comm) {
  const Seat seat = seat_in(comm);
  auto message = std::make_shared<Message>(Message{seat.communicator, seat.rank, tag, current_rank(),
                                                   static_cast<const std::byte*>(from),
                                                   static_cast<std::size_t>(count)});
  if (message->eager()) message->copy.assign(message->from, message->from + count);
  Endpoint& theirs = endpoints[seat.world_ranks.at(to)];
  Instant& latest = theirs.latest[{current_rank(), tag}];
  latest = std::max(latest, after_a_while());
  theirs.on_the_way.emplace(latest, message);
  return message;
}

MPI_Request start_receive(const ReceivePtr& receive, const MessagePtr& message) {
  if (message) {
    match(*receive, message);
  } else {
    own_endpoint().posted.push_back(receive);
  }
  const auto has_ended = [receive](MPI_Status& status) {
    if (receive->to == nullptr) return true;
    if (!receive->message || !receive->message->moved || receive->message->due > current_time()) return false;
    status.MPI_SOURCE = receive->message->source;
    return true;
  };
  const auto cancel = [receive] {
    if (receive->message) abort_job("a receive was cancelled with a message in it");
    own_endpoint().posted.remove(receive);
    receive->to = nullptr;
  };
  return start({has_ended, cancel, {receive->to, receive->bytes}});
}

/// Answers whether the request has ended. If that is with an error, it sets `code`.
bool reap(MPI_Request& request, MPI_Status* status, int& code) {
  MPI_Status own{};
  Pending& pending = requests[request];
  if (!pending.has_ended(own)) return false;
  if (pending.lost) std::ranges::fill(pending.written, std::byte{0xee});
  if (pending.lost || own.MPI_ERROR != MPI_SUCCESS) code = MPI_ERR_INTERN;
  if (status != MPI_STATUS_IGNORE) *status = own;
  requests.remove(std::exchange(request, MPI_REQUEST_NULL));
  note_progress();
  return true;
}

}  // namespace

MPI_Request start(Pending pending) {
  pending.lost |= is_fated(Fate::fails_later);
  return requests.add(std::move(pending));
}

void expect_no_messages(const Seat& seat) {
  const Endpoint& own = own_endpoint();
  const auto is_here = [&](const auto& item) { return item->communicator == seat.communicator; };
  if (std::ranges::any_of(own.posted, is_here) || std::ranges::any_of(own.unexpected, is_here) ||
      std::ranges::any_of(own.on_the_way, [&](const auto& entry) { return is_here(entry.second); }))
    abort_job("a communicator was freed with a message or a receive on it");
}

void begin_messages() { endpoints.assign(static_cast<std::size_t>(current_job().ranks), {}); }

void end_messages() {
  if (!requests.empty() || !probed.empty()) abort_job("a request or a message was never finished");
  endpoints = decltype(endpoints){};
  requests = {};
  probed = {};
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

FAKE(Isend,
     (const void* from, int count, MPI_Datatype, int to, int tag, MPI_Comm comm, MPI_Request* request)) {
  if (is_fated(Fate::fails_later)) own_endpoint().severed.insert(to);
  if (own_endpoint().severed.contains(to))
    return *request = start({.has_ended = [](MPI_Status&) { return true; }, .lost = true}), MPI_SUCCESS;
  const MessagePtr message = send(from, count, to, tag, comm);
  const Instant earliest = by_chance(2) ? current_time() : after_a_while();
  *request = start({[message, earliest](MPI_Status&) {
    return (message->eager() || message->moved) && earliest <= current_time();
  }});
  return MPI_SUCCESS;
}

FAKE(Send, (const void* from, int count, MPI_Datatype, int to, int tag, MPI_Comm comm)) {
  if (!send(from, count, to, tag, comm)->eager()) abort_job("a blocking send would wait for its receiver");
  return MPI_SUCCESS;
}

FAKE(Irecv, (void* to, int count, MPI_Datatype, int source, int tag, MPI_Comm comm, MPI_Request* request)) {
  const auto receive = std::make_shared<Receive>(Receive{
      seat_in(comm).communicator, source, tag, static_cast<std::byte*>(to), static_cast<std::size_t>(count)});
  *request = start_receive(receive, take_unexpected(*receive));
  return MPI_SUCCESS;
}

FAKE(Improbe, (int source, int tag, MPI_Comm comm, int* found, MPI_Message* handle, MPI_Status*)) {
  make_progress();
  const MessagePtr message = take_unexpected({seat_in(comm).communicator, source, tag, nullptr, 0});
  *found = message ? 1 : 0;
  if (message) *handle = probed.add(message);
  return MPI_SUCCESS;
}

FAKE(Imrecv, (void* to, int count, MPI_Datatype, MPI_Message* handle, MPI_Request* request)) {
  const Receive receive{0, 0, 0, static_cast<std::byte*>(to), static_cast<std::size_t>(count)};
  *request = start_receive(std::make_shared<Receive>(receive), probed[*handle]);
  probed.remove(std::exchange(*handle, MPI_MESSAGE_NULL));
  return MPI_SUCCESS;
}

// The engine calls it only to let MPI advance.
FAKE(Iprobe, (int, int, MPI_Comm, int* found, MPI_Status*)) {
  make_progress();
  *found = 0;
  return MPI_SUCCESS;
}

FAKE(Test, (MPI_Request * request, int* ended, MPI_Status* status)) {
  make_progress();
  int code = MPI_SUCCESS;
  if (status != MPI_STATUS_IGNORE) status->MPI_SOURCE = MPI_ANY_SOURCE;
  *ended = *request == MPI_REQUEST_NULL || reap(*request, status, code) ? 1 : 0;
  return code;
}

FAKE(Testsome, (int count, MPI_Request* some, int* ended, int* indices, MPI_Status*)) {
  make_progress();
  *ended = std::count(some, some + count, MPI_REQUEST_NULL) == count ? MPI_UNDEFINED : 0;
  int code = MPI_SUCCESS;
  for (int which = 0; which < count; ++which) {
    if (some[which] != MPI_REQUEST_NULL && reap(some[which], MPI_STATUS_IGNORE, code))
      indices[(*ended)++] = which;
  }
  return code;
}

FAKE(Wait, (MPI_Request * request, MPI_Status* status)) {
  int code = MPI_SUCCESS;
  for (; *request != MPI_REQUEST_NULL && !reap(*request, status, code); give_way()) make_progress();
  return code;
}

FAKE(Cancel, (MPI_Request * request)) { return requests[*request].cancel(), MPI_SUCCESS; }

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace hnbc::test::fake
