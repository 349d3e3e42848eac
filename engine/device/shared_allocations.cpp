#include "engine/device/shared_allocations.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

namespace hnbc::detail {
namespace {

bool may_wait_for_device() { return held_streams.load(std::memory_order_relaxed) == 0; }

}  // namespace

SharedAllocations::~SharedAllocations() {
  for (Mapping& mapping : mappings_) close(mapping);
}

void SharedAllocations::close(Mapping& mapping) noexcept {
  if (mapping.peer != nullptr) gpu_.close(mapping.here);
  mapping = {};
}

auto SharedAllocations::open(const Link& peer, const SharedAllocation& theirs) noexcept -> Mapping* {
  auto* found = std::ranges::find_if(mappings_, [&](const Mapping& mapping) {
    return mapping.peer == &peer && mapping.theirs.id == theirs.id;
  });
  if (found == mappings_.end()) {
    if (!may_wait_for_device()) return nullptr;
    // The peer has freed whatever it had at these addresses, and the driver maps nothing new over that.
    for (Mapping& old : mappings_) {
      if (old.peer == &peer && old.users == 0 && old.theirs.start < theirs.start + theirs.bytes &&
          theirs.start < old.theirs.start + old.theirs.bytes) {
        close(old);
      }
    }
    found = std::ranges::min_element(mappings_, {}, [](const Mapping& mapping) {
      return std::tuple{mapping.users, mapping.last_use};
    });
    if (found->users != 0) return nullptr;
    close(*found);
    const std::optional<Address> here = gpu_.open(theirs);
    if (!here) return nullptr;
    *found = {&peer, theirs, *here};
  }
  ++found->users;
  found->last_use = ++uses_;
  return found;
}

auto SharedAllocations::stash(std::size_t bytes) -> Stash* {
  if (bytes > most_stashed) return nullptr;
  Stash* best = nullptr;
  for (Stash& each : stashes_) {
    if (!each.in_use && each.bytes >= bytes && (best == nullptr || each.bytes < best->bytes)) best = &each;
  }
  if (best == nullptr) {
    // None is freed before the engine closes: peers have them open.
    best = std::ranges::find(stashes_, std::size_t{0}, &Stash::bytes);
    bytes = std::bit_ceil(bytes);
    if (best == stashes_.end() || stashed_ + bytes > most_stashed || !may_wait_for_device()) return nullptr;
    const std::optional<Address> start = gpu_.allocate(bytes);
    if (!start) return nullptr;
    *best = {*start, bytes};
    stashed_ += bytes;
  }
  best->in_use = true;
  return best;
}

}  // namespace hnbc::detail
