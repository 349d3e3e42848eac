#include "engine/communicators/communicators.hpp"

#include <algorithm>
#include <array>

#include "engine/communicators/freeing.hpp"
#include "engine/communicators/neighbours.hpp"
#include "engine/communicators/relay.hpp"
#include "engine/diagnosis/mismatch.hpp"
#include "engine/errors.hpp"
#include "engine/library/group_of.hpp"
#include "engine/library/mpi_support.hpp"
#include "engine/library/tests_in_poll.hpp"

namespace hnbc::detail {
namespace {

std::optional<Membership> membership_of(MPI_Comm comm, MPI_Comm own, const Topology& topology) {
  const GroupOf engine{own, PMPI_Comm_group};
  std::optional<std::vector<PeerId>> processes =
      translate<PeerId>(GroupOf{comm, PMPI_Comm_group}.get(), engine.get());
  if (!processes) return std::nullopt;
  std::size_t self = rank_in(comm);
  std::size_t first_group = 0;
  if (is_inter(comm)) {
    std::optional<std::vector<PeerId>> others =
        translate<PeerId>(GroupOf{comm, PMPI_Comm_remote_group}.get(), engine.get());
    if (!others) return std::nullopt;
    // Both groups must put the same one first.
    if (others->front() < processes->front()) {
      self += others->size();
      std::swap(processes, others);
    }
    first_group = processes->size();
    processes->insert(processes->end(), others->begin(), others->end());
  }
  const PeerId leader = topology.leaders[index(processes->front())];
  const bool one_node =
      std::ranges::all_of(*processes, [&](PeerId peer) { return topology.leaders[index(peer)] == leader; });
  return Membership{std::move(*processes), static_cast<Rank>(self), static_cast<std::uint32_t>(first_group),
                    one_node};
}

}  // namespace

Communicator::Communicator(Communicators& owner, MPI_Comm handle, ContextId id, Membership membership)
    : CommunicatorState{id, membership.self, membership.first_group},
      owner_{owner},
      handle_{handle},
      number_{PMPI_Comm_c2f(handle)},
      processes_{std::move(membership.processes)},
      members_{first_group, size() - first_group},
      peers_{0, is_inter() ? first_group : size()},
      contexts_(processes_.size() + 1, id),
      one_node_{membership.one_node},
      hierarchy_{std::move(membership.hierarchy)} {
  if (index(self) < first_group) std::swap(members_, peers_);
  if (is_inter()) relay_serial_ = serials.open_channel().next();
  owner_.by_context_.emplace(id, this);
}

const std::shared_ptr<const Neighbourhood>& Communicator::neighbourhood() {
  if (!neighbourhood_) {
    neighbourhood_ =
        std::make_shared<const Neighbourhood>(neighbourhood_of(handle_.load(std::memory_order_relaxed)));
  }
  return neighbourhood_;
}

[[gnu::noinline]] void Communicator::read_name() {
  std::array<char, MPI_MAX_OBJECT_NAME> text;  // NOLINT: filled as far as it is read
  int length = 0;
  if (PMPI_Comm_get_name(handle_.load(std::memory_order_relaxed), text.data(), &length) != MPI_SUCCESS)
    return;
  const std::string_view now{text.data(), static_cast<std::size_t>(length)};
  if (now.empty()) return name_.reset();
  if (!name_ || *name_ != now) name_ = std::make_shared<const std::string>(now);
}

[[gnu::noinline]] Communicator::~Communicator() {
  owner_.drop_mail(*this);
  owner_.by_context_.erase(context);
  if (owner_.latest_ == this) owner_.latest_ = nullptr;
}

Communicators::Communicators(MPI_Comm own, const Topology& topology, Mailroom& mailroom)
    : own_{own}, topology_{topology}, mailroom_{mailroom} {
  check_mpi(PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_free, &key_, nullptr),
            "MPI_Comm_create_keyval");
}

Communicator* Communicators::find(ContextId context) const {
  if (latest_ != nullptr && latest_->context == context) return latest_;
  const auto found = by_context_.find(context);
  return found == by_context_.end() ? nullptr : found->second;
}

[[gnu::noinline]] Communicator* Communicators::look_up(MPI_Comm comm) {
  const Freeing* const freeing = Freeing::of(comm);
  Communicator* communicator = freeing == nullptr ? nullptr : freeing->kept;
  if (communicator == nullptr) {
    int found = 0;
    check_mpi(PMPI_Comm_get_attr(comm, key_, &communicator, &found), "MPI_Comm_get_attr");
    if (found == 0) {
      // MPI has freed it without deleting its attribute.
      if (latest_ != nullptr && latest_->handle_.load(std::memory_order_relaxed) == comm) let_go(*latest_);
      communicator = add(comm);
    }
  }
  if (communicator->size() == 0) return nullptr;
  if (freeing == nullptr) return latest_ = communicator;
  // Another thread may be given this handle before the Freeing has ended.
  latest_ = nullptr;
  communicator->handle_.store(comm, std::memory_order_relaxed);
  return communicator;
}

Communicator* Communicators::add(MPI_Comm comm) {
  drop_freed();
  // One that is not covered is remembered too, without ranks, since each of its calls will ask again.
  Membership membership = membership_of(comm, own_, topology_).value_or(Membership{});
  if (!membership.processes.empty() && membership.first_group == 0)
    membership.hierarchy = hierarchy_of(membership.processes);
  while (by_context_.contains(static_cast<ContextId>(next_context_))) ++next_context_;
  boost::intrusive_ptr<Communicator> communicator{
      new Communicator{*this, comm, static_cast<ContextId>(next_context_++), std::move(membership)}};
  communicator->read_name();
  communicator->free_is_seen_ = sees_every_free_ || comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF;
  if (communicator->size() == 1) communicator->stage_ = Communicator::Stage::ready;
  if (Freeing* freeing = Freeing::of(comm)) return freeing->kept = communicator.detach();
  check_mpi(PMPI_Comm_set_attr(comm, key_, communicator.get()), "MPI_Comm_set_attr");
  return communicator.detach();
}

HierarchyPtr Communicators::hierarchy_of(const std::vector<PeerId>& processes) {
  if (processes.size() != topology_.leaders.size() || !std::ranges::is_sorted(processes))
    return topology_.hierarchy_of(processes);
  if (!whole_hierarchy_) whole_hierarchy_ = topology_.hierarchy_of(processes);
  return whole_hierarchy_;
}

void Communicators::add_founding(MPI_Comm comm) {
  Communicator& founding = *add(comm);
  founding.stage_ = Communicator::Stage::ready;
  founding.free_is_seen_ = true;
}

[[gnu::noinline]] void Communicators::start_handshake(Communicator& communicator, Pool& pool,
                                                      Network& network) {
  if (communicator.broken) throw Error{*communicator.broken};
  if (communicator.is_inter()) Relay::prepare(communicator, pool, network);
  const int code = PMPI_Iallgather(
      &communicator.contexts_.back(), 1, MPI_UINT32_T, &communicator.contexts_[communicator.peers().first], 1,
      MPI_UINT32_T, communicator.handle_.load(std::memory_order_relaxed), &communicator.handshake_);
  if (code != MPI_SUCCESS) Relay::discard(communicator);
  check_mpi(code, "MPI_Iallgather");
  communicator.stage_ = Communicator::Stage::shaking_hands;
  intrusive_ptr_add_ref(&communicator);
  shaking_hands_.push_back(communicator);
}

/// An end with an error breaks the communicator. After any other error, the next poll can try again.
bool Communicators::allgather_has_ended(Communicator& communicator) try {
  int ended = 0;
  check_mpi(test_in_poll(&communicator.handshake_, &ended, MPI_STATUS_IGNORE), "MPI_Test");
  return ended != 0;
} catch (...) {
  if (communicator.handshake_ != MPI_REQUEST_NULL) throw;
  communicator.broken = current_error();
  Relay::discard(communicator);
  return true;
}

[[gnu::noinline]] boost::intrusive_ptr<Communicator> Communicators::poll_handshake(
    Queue<TaskState>& ready, const RelayStarter& start_relay) {
  using Stage = Communicator::Stage;
  Communicator& communicator = shaking_hands_.front();
  communicator.unlink();
  shaking_hands_.push_back(communicator);
  if (communicator.stage_ == Stage::shaking_hands && allgather_has_ended(communicator)) {
    if (communicator.relay_ == nullptr) {
      communicator.stage_ = Stage::relayed;
    } else {
      start_relay(communicator);
    }
  }
  if (communicator.stage_ != Stage::relayed) return nullptr;

  communicator.stage_ = communicator.broken ? Stage::broken : Stage::ready;
  communicator.unlink();
  ready.splice(ready.end(), communicator.awaiting_handshake);
  return {&communicator, false};  // with the handshake's reference
}

int Communicators::on_free(MPI_Comm comm, int /*key*/, void* attribute, void* /*state*/) {
  auto& communicator = *static_cast<Communicator*>(attribute);
  if (Freeing* freeing = Freeing::of(comm)) {
    communicator.handle_.store(MPI_COMM_NULL, std::memory_order_relaxed);
    freeing->kept = &communicator;
  } else {
    let_go(communicator);
  }
  return MPI_SUCCESS;
}

void Communicators::let_go(Communicator& communicator) noexcept {
  communicator.handle_.store(MPI_COMM_NULL, std::memory_order_relaxed);
  communicator.owner_.freed_.leave(communicator);
}

void Communicators::drop_freed() noexcept {
  freed_.collect([](Communicator& communicator) { intrusive_ptr_release(&communicator); });
}

void Communicators::drop_mail(Communicator& communicator) noexcept {
  warn_of_unanswered_mail(communicator);
  while (!communicator.mailboxes.empty()) mailroom_.remove(communicator.mailboxes.front());
}

/// MPI can neither cancel nor free a collective, so its buffer must outlive the engine.
void Communicators::abandon_handshake(Communicator& communicator) noexcept {
  struct Orphan {
    std::vector<ContextId> contexts;
    Orphan* older;
  };
  static Orphan* newest = nullptr;
  communicator.unlink();
  Relay::discard(communicator);
  auto* const orphan = new (std::nothrow) Orphan{{}, newest};
  // Without memory, the whole communicator is left to MPI.
  if (orphan == nullptr) return;
  orphan->contexts.swap(communicator.contexts_);
  newest = orphan;
  intrusive_ptr_release(&communicator);
}

void Communicators::take_attribute_back(Communicator& communicator) const noexcept {
  MPI_Comm handle = communicator.handle_.load(std::memory_order_relaxed);
  if (handle == MPI_COMM_NULL) return;
  if (!communicator.free_is_seen_) {
    Communicator* attribute = nullptr;
    int found = 0;
    if (PMPI_Comm_f2c(communicator.number_) != handle ||
        (PMPI_Comm_get_attr(handle, key_, &attribute, &found) == MPI_SUCCESS && attribute != &communicator))
      return let_go(communicator);
  }
  PMPI_Comm_delete_attr(handle, key_);
}

void Communicators::close() noexcept {
  while (shaking_hands()) abandon_handshake(shaking_hands_.front());
  for (const auto& [context, communicator] : by_context_) {
    drop_mail(*communicator);
    take_attribute_back(*communicator);
  }
  drop_freed();
  PMPI_Comm_free_keyval(&key_);
}

}  // namespace hnbc::detail
