// What MPI says that each collective does, in plain C++.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ostream>
#include <span>
#include <string_view>
#include <vector>

#include "hnbc/collective.hpp"
#include "support/words.hpp"
#include "venue.hpp"

namespace hnbc::test {

using detail::Collective;

/// Whose data a rank gets.
enum class Flow : std::uint8_t { none, from_root, to_root, among_all, from_earlier, up_to_self, along_edges };
/// Whether a rank sends the same to all, or to each its own block.
enum class Sends : bool { one_block, a_block_each };
/// Whether what arrives is kept side by side.
enum class Arrivals : bool { kept, folded };
/// How a call describes a buffer of several blocks.
enum class Cut : std::uint8_t { equal, counted, typed };

struct Rule {
  Collective collective;
  std::string_view name;
  Flow flow;
  Sends sends = Sends::one_block;
  Arrivals arrivals = Arrivals::kept;
  Cut cut = Cut::equal;

  [[nodiscard]] bool folds() const { return arrivals == Arrivals::folded; }
  [[nodiscard]] bool is_rooted() const { return flow == Flow::from_root || flow == Flow::to_root; }
  [[nodiscard]] bool is_defined_on(const Venue& venue) const;
  [[nodiscard]] Cut send_cut() const { return sends == Sends::a_block_each ? cut : Cut::equal; }
  [[nodiscard]] Cut receive_cut() const { return folds() || flow == Flow::from_root ? Cut::equal : cut; }
};

[[nodiscard]] std::span<const Rule> rules();
[[nodiscard]] const Rule& rule_of(Collective collective);

/// How the lengths of a v or w collective's blocks vary.
enum class Spread : std::uint8_t { even, uneven, mostly_empty };
/// A sum, or compose() in one of its two forms.
enum class OpForm : std::uint8_t { predefined, callable, borrowed };

/// One call of a collective, as all ranks know it.
struct Scenario {
  Collective collective;
  std::size_t items = 5;  ///< in a block, or in the longest one
  int root = 0;           ///< a member
  bool in_place = false;  ///< on the ranks where MPI allows it
  bool persistent = false;
  Spread spread = Spread::uneven;
  OpForm op = OpForm::predefined;
  std::size_t item_words = 1;
  bool datatypes = false;  ///< random ones, that differ between ranks and between buffers
  std::uint64_t seed = 0;

  friend std::ostream& operator<<(std::ostream& out, const Scenario& scenario);
};

/// A block of a receive buffer: the fold of the same words of some members' inputs. With no members,
/// it stays as it was.
struct Origin {
  std::vector<int> members;
  std::size_t first_word;
  std::size_t words;
};

class Model {
 public:
  Model(const Scenario& scenario, const Venue& venue) : scenario_{scenario}, venue_{venue} {}

  /// The words in each block that a member sends. Nothing if MPI ignores its send buffer.
  [[nodiscard]] std::optional<std::vector<std::size_t>> sent_by(int member) const;
  /// The blocks that this process receives. Nothing if MPI ignores its receive buffer.
  [[nodiscard]] std::optional<std::vector<Origin>> received() const;
  /// What such a block holds in the end, if every member's blocks are input_of(member, ..., salt) in a row.
  [[nodiscard]] Words content(const Origin& origin, Word salt) const;

 private:
  [[nodiscard]] std::size_t block_words(int member, int block) const;
  [[nodiscard]] std::vector<std::size_t> shares_of_group(int member) const;
  [[nodiscard]] Origin block_of(int sender, int block) const;
  [[nodiscard]] std::vector<int> senders() const;

  const Scenario& scenario_;
  const Venue& venue_;
  const Rule& rule_ = rule_of(scenario_.collective);
};

}  // namespace hnbc::test
