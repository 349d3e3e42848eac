#pragma once

#include <memory>
#include <vector>

#include "engine/transport/messages.hpp"
#include "engine/transport/shared_memory.hpp"

namespace hnbc::detail {

/// A link to every other process of an engine: shared memory on its node, and MPI messages beyond.
class Network {
 public:
  /// Either transport is null if no pair of processes needs it.
  Network(std::size_t peers, std::unique_ptr<SharedMemory> shared_memory, std::unique_ptr<Messages> messages)
      : shared_memory_{std::move(shared_memory)}, messages_{std::move(messages)}, links_(peers) {
    if (!shared_memory_) return;
    for (const auto& link : shared_memory_->links()) links_[index(link->peer())] = link.get();
  }

  [[nodiscard]] Link& link(PeerId peer) {
    Link*& link = links_[index(peer)];
    if (link == nullptr) [[unlikely]]
      link = &messages_->link(peer);
    return *link;
  }

  bool poll_node(Receiver& receiver) { return shared_memory_ && shared_memory_->poll(receiver); }

  /// A poll of MPI may cost a system call, so for a `request` that stays on this node most are left out.
  bool poll_beyond_node(Receiver& receiver, const ScheduledRequest* request) {
    if (!messages_ || (request != nullptr && !request->program->leaves_node && ++left_out_ % 16 != 0))
      return false;
    return messages_->poll(receiver);
  }

  [[nodiscard]] bool is_on_node(PeerId peer) const {
    return links_[index(peer)] != nullptr && !links_[index(peer)]->hauls();
  }

  void poll_transfers(Receiver& receiver) {
    if (messages_) messages_->poll_transfers(receiver);
  }

  [[nodiscard]] bool has_lost_a_message() const { return messages_ && messages_->has_lost_one(); }

  /// For a notice whose link has thrown, which no link in shared memory does.
  void notify_without_memory(PeerId peer, const Label& label, const Payload& payload) noexcept {
    messages_->notify_without_memory(peer, label, payload);
  }

  void disown(ScheduledRequest& owner, Messages::Part part) noexcept {
    if (messages_) messages_->disown(owner, part);
  }
  /// Of the sends that keep a request unfinished.
  [[nodiscard]] std::vector<PeerId> receivers_of(const ScheduledRequest& owner) const {
    return messages_ ? messages_->receivers_of(owner) : std::vector<PeerId>{};
  }

  [[nodiscard]] int single_copy_refusal() const {
    return shared_memory_ ? shared_memory_->single_copy_refusal() : 0;
  }

  /// Ends all use of the links, and gives up the transport that must outlive the engine, if there is one.
  [[nodiscard]] std::unique_ptr<Messages> close() {
    shared_memory_.reset();
    return std::move(messages_);
  }

 private:
  std::unique_ptr<SharedMemory> shared_memory_;
  std::unique_ptr<Messages> messages_;
  std::vector<Link*> links_;
  std::uint32_t left_out_ = -16U;  // wraps early, so that tests cross it
};

}  // namespace hnbc::detail
