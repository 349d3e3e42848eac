#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "schedules/group.hpp"
#include "schedules/hazards.hpp"
#include "schedules/schedule.hpp"

namespace hnbc::detail {

/// Takes one rank's steps from an algorithm. They mean what they would if they ran one after another, with
/// sends that never wait, and then run in any order that their regions allow. The nth send from one rank to
/// another meets the nth recv. A step that writes a region returns it.
///
/// The builder trusts its caller: it is the verifier that checks algorithms.
class Builder {
 public:
  explicit Builder(std::uint32_t split = 1) { schedule_.split = split; }

  /// A new scratch buffer with the blocks of `model`. It costs nothing if fusion leaves it unused.
  Region scratch_like(Region model);

  void send(Region data, Rank to);

  /// One step that sends `data` to every member of `group` but this rank.
  void send(Region data, const Group& group);

  Region recv(Region into, Rank from);

  /// Folds `operands` from the left. `into` may be one of them, but may overlap none in part.
  Region op(std::vector<Region> operands, Region into);

  /// Adds no step if the two regions are the same.
  Region copy(Region data, Region into);

  void next_round() { ++round_; }

  Schedule finish() && { return std::move(schedule_); }

 private:
  using MessageCounts = std::unordered_map<Rank, std::uint32_t>;

  static Endpoint next_message(MessageCounts& counts, Rank peer) { return {peer, Ordinal{counts[peer]++}}; }
  void add(Step step);

  Schedule schedule_;
  Hazards hazards_;
  MessageCounts sent_;
  MessageCounts received_;
  std::uint32_t round_ = 0;
};

}  // namespace hnbc::detail
