#include "engine/communicators.hpp"

#include <algorithm>
#include <numeric>

#include "engine/mpi_support.hpp"

namespace hnbc::detail {
namespace {

class GroupOf {
 public:
  explicit GroupOf(MPI_Comm comm) { check_mpi(PMPI_Comm_group(comm, &group_), "MPI_Comm_group"); }
  GroupOf(const GroupOf&) = delete;
  GroupOf& operator=(const GroupOf&) = delete;
  ~GroupOf() { PMPI_Group_free(&group_); }

  [[nodiscard]] MPI_Group get() const { return group_; }

 private:
  MPI_Group group_ = MPI_GROUP_NULL;
};

/// The ranks of `comm` as `own` numbers them, if it has them all.
std::optional<std::vector<PeerId>> peers_of(MPI_Comm comm, MPI_Comm own) {
  std::vector<int> ranks(size_of(comm));
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> translated(ranks.size());
  check_mpi(PMPI_Group_translate_ranks(GroupOf{comm}.get(), static_cast<int>(ranks.size()), ranks.data(),
                                       GroupOf{own}.get(), translated.data()),
            "MPI_Group_translate_ranks");
  std::vector<PeerId> peers;
  peers.reserve(ranks.size());
  for (const int peer : translated) {
    if (peer == MPI_UNDEFINED) return std::nullopt;
    peers.push_back(static_cast<PeerId>(peer));
  }
  return peers;
}

}  // namespace

Communicator::Communicator(Communicators& owner, MPI_Comm handle, ContextId id, Rank own,
                           std::vector<PeerId> peers, bool one_node)
    : CommunicatorState{id, own},
      owner_{owner},
      handle_{handle},
      peers_{std::move(peers)},
      contexts_(peers_.size(), id),
      one_node_{one_node} {
  owner_.by_context_.emplace(id, this);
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
  Communicator* communicator = nullptr;
  int found = 0;
  check_mpi(PMPI_Comm_get_attr(comm, key_, &communicator, &found), "MPI_Comm_get_attr");
  if (found == 0) communicator = add(comm);
  return communicator->size() == 0 ? nullptr : latest_ = communicator;
}

Communicator* Communicators::add(MPI_Comm comm) {
  drop_freed();
  if (is_inter(comm))
    throw Error{Fault::communicator, "comm is an intercommunicator, which hnbc does not serve"};
  std::optional<std::vector<PeerId>> peers = peers_of(comm, own_);
  // One that is not covered is remembered too, without ranks, since each of its calls will ask again.
  if (!peers) peers.emplace();

  const PeerId leader = peers->empty() ? PeerId{} : topology_.leaders[index(peers->front())];
  const bool one_node =
      std::ranges::all_of(*peers, [&](PeerId peer) { return topology_.leaders[index(peer)] == leader; });
  while (by_context_.contains(static_cast<ContextId>(next_context_))) ++next_context_;
  boost::intrusive_ptr<Communicator> communicator{
      new Communicator{*this, comm, static_cast<ContextId>(next_context_++), static_cast<Rank>(rank_in(comm)),
                       std::move(*peers), one_node}};
  if (communicator->size() == 1) communicator->stage_ = Communicator::Stage::ready;
  check_mpi(PMPI_Comm_set_attr(comm, key_, communicator.get()), "MPI_Comm_set_attr");
  return communicator.detach();
}

void Communicators::add_founding(MPI_Comm comm) {
  if (!is_inter(comm)) add(comm)->stage_ = Communicator::Stage::ready;
}

[[gnu::noinline]] void Communicators::start_handshake(Communicator& communicator) {
  check_mpi(
      PMPI_Iallgather(&communicator.context, 1, MPI_UINT32_T, communicator.contexts_.data(), 1, MPI_UINT32_T,
                      communicator.handle_.load(std::memory_order_relaxed), &communicator.handshake_),
      "MPI_Iallgather");
  communicator.stage_ = Communicator::Stage::shaking_hands;
  intrusive_ptr_add_ref(&communicator);
  shaking_hands_.push_back(communicator);
}

[[gnu::noinline]] bool Communicators::poll_handshake(Queue<TaskState>& ready) {
  Communicator& communicator = shaking_hands_.front();
  int ended = 0;
  check_mpi(PMPI_Test(&communicator.handshake_, &ended, MPI_STATUS_IGNORE), "MPI_Test");
  communicator.unlink();
  if (ended == 0) return shaking_hands_.push_back(communicator), false;

  communicator.stage_ = Communicator::Stage::ready;
  ready.splice(ready.end(), communicator.awaiting_handshake);
  intrusive_ptr_release(&communicator);
  return true;
}

int Communicators::on_free(MPI_Comm /*comm*/, int /*key*/, void* attribute, void* /*state*/) {
  auto& communicator = *static_cast<Communicator*>(attribute);
  communicator.handle_.store(MPI_COMM_NULL, std::memory_order_relaxed);
  std::atomic<Communicator*>& freed = communicator.owner_.freed_;
  communicator.next_freed_ = freed.load(std::memory_order_relaxed);
  // Pairs with the acquire in drop_freed().
  while (!freed.compare_exchange_weak(communicator.next_freed_, &communicator, std::memory_order_release,
                                      std::memory_order_relaxed)) {
  }
  return MPI_SUCCESS;
}

void Communicators::drop_freed() noexcept {
  for (Communicator* next = freed_.exchange(nullptr, std::memory_order_acquire); next != nullptr;) {
    intrusive_ptr_release(std::exchange(next, next->next_freed_));
  }
}

void Communicators::drop_mail(Communicator& communicator) noexcept {
  while (!communicator.mailboxes.empty()) mailroom_.remove(communicator.mailboxes.front());
}

void Communicators::close() noexcept {
  for (const auto& [context, communicator] : by_context_) {
    drop_mail(*communicator);
    MPI_Comm handle = communicator->handle_.load(std::memory_order_relaxed);
    if (handle != MPI_COMM_NULL) PMPI_Comm_delete_attr(handle, key_);
  }
  drop_freed();
  PMPI_Comm_free_keyval(&key_);
}

}  // namespace hnbc::detail
