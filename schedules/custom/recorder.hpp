#pragma once

#include <boost/icl/interval_set.hpp>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hnbc/builder.hpp"
#include "hnbc/error.hpp"
#include "schedules/custom/script.hpp"

namespace hnbc::detail {

/// The upper half of a message's ordinal. The user's own messages have one, and so has each kind of call of a
/// collective, so they never meet. It is a hash of all that the ranks must agree on: where they do not, a
/// message finds no inlet, and the request fails.
enum class Lane : std::uint16_t {};

/// What stands behind hnbc::Builder: it checks the user's steps, and keeps them as a Script.
class Recorder {
 public:
  Recorder(const Recipe& recipe, const Premises& its_premises);

  [[nodiscard]] Script run() &&;

  /// Everything that `write()` adds is one step of the user's.
  template <class Write>
  void step(std::string_view verb, Write write) {
    begin_step(verb);
    write();
    end_step();
  }

  [[nodiscard]] hnbc::Region region_of(const Stretch& items) const;
  [[nodiscard]] Stretch stretch_of(const hnbc::Region& region) const;
  [[nodiscard]] Rank rank_of(int rank, hnbc::Fault fault = hnbc::Fault::argument) const;
  [[nodiscard]] std::vector<Rank> members_of(const hnbc::Group& group) const;
  void require_op() const;

  [[nodiscard]] Stretch new_scratch(std::size_t count);
  [[nodiscard]] BufferId new_buffer();

  void send(const Stretch& data, const std::vector<Rank>& to);
  void recv(const Stretch& into, Rank from);
  void fold(std::vector<Stretch> operands, const Stretch& into);
  void update(const Stretch& from, const Stretch& into, UpdateFunction function);
  void next_round();
  void await_round(int ago);

  /// Adds a built-in algorithm's steps, whose regions `place` puts in this script's buffers. `identity` is a
  /// hash of what the members must agree on.
  void splice(Schedule schedule, const std::function<Stretch(const Region&)>& place, std::uint32_t members,
              std::size_t identity);

  const Premises& premises;

 private:
  using MessageCounts = std::map<std::pair<Rank, Lane>, std::uint32_t>;

  void begin_step(std::string_view verb);
  void end_step();
  void check_no_step_failed() const;
  void check_regions(const Line& line) const;
  void add(Line line, Lane lane);
  [[nodiscard]] static Ordinal next_ordinal(MessageCounts& counts, Rank peer, Lane lane);

  const Recipe& recipe_;
  const std::uint64_t id_ = new_identity();
  const std::size_t identity_;  ///< a hash of the name and the size of an item
  const Lane own_lane_;
  Script script_;
  Author author_;  ///< it has a verb during a step, and after one that has failed
  std::vector<boost::icl::interval_set<std::size_t>> written_;  ///< by scratch buffer
  std::size_t scratch_bytes_ = 0;
  MessageCounts sent_;
  MessageCounts received_;
  std::deque<std::pair<Stretch, Author>> to_self_;  ///< copies of what this rank has sent itself
  std::vector<std::uint32_t> round_starts_{0};      ///< the first line of each of the user's rounds
  std::uint32_t round_ = 0;                         ///< counts those of the collectives too
  std::vector<std::uint32_t> awaited_;              ///< by the next step
  bool seals_ = false;                              ///< whether the next line does
};

/// For example "3 items".
[[nodiscard]] std::string count_of_items(std::size_t count);

}  // namespace hnbc::detail
