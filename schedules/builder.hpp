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
  explicit Builder(Pieces split = uncut) { schedule_.split = split; }

  /// A new scratch buffer with the blocks of `model`. It costs nothing if fusion leaves it unused.
  Region scratch_like(Region model);

  /// A new scratch buffer of `count` blocks like `block`, whose side must have only blocks of one length.
  Region scratch_row(Region block, std::uint32_t count);

  void send(Region data, Rank to);

  /// One step that sends `data` to every member of `group` but this rank.
  void send(Region data, const Group& group);

  Region recv(Region into, Rank from);

  /// Folds `operands` from the left. `into` may be one of them, but may overlap none in part.
  Region op(std::vector<Region> operands, Region into, Completes completes = Completes::nothing);

  /// Adds no step if the two regions are the same.
  Region copy(Region data, Region into);

  void next_round() { round_starts_.push_back(schedule_.steps.size()); }

  /// Holds the next step back until the round `ago` before this one is wholly done, if there was one.
  void await_round(std::uint32_t ago);

  /// Holds the next step back until all steps so far are wholly done.
  void await_all() { await_steps(0, schedule_.steps.size()); }

  /// The same for the steps from `first` up to `end`.
  void await_steps(std::uint32_t first, std::uint32_t end);

  /// For a caller who numbers the messages itself. The builder fills in the step's round and what it follows.
  void add(Step step);

  Schedule finish() && { return std::move(schedule_); }

 private:
  using MessageCounts = std::unordered_map<Rank, std::uint32_t>;

  static Endpoint next_message(MessageCounts& counts, Rank peer) { return {peer, Ordinal{counts[peer]++}}; }

  Schedule schedule_;
  Hazards hazards_;
  MessageCounts sent_;
  MessageCounts received_;
  std::vector<std::uint32_t> round_starts_{0};  ///< the first step of each round
  std::vector<std::uint32_t> awaited_;          ///< by the next step
};

/// For an op whose result has the operands of all of `group`, if `is_last`.
inline Completes completes_all_of(const Group& group, bool is_last = true) {
  if (!is_last) return Completes::nothing;
  return group.has_self() ? Completes::own_group : Completes::other_group;
}

/// The two usual signatures of an algorithm, for those that take another as a parameter.
using Rootless = void (*)(Builder&, const Group&, Region input, Region output);
using Rooted = void (*)(Builder&, const Group&, Rank root, Region input, Region output);

}  // namespace hnbc::detail
