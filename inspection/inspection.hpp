// Looks at schedules without running them. What cannot be answered is a std::invalid_argument whose message
// is for the user, and names the options of the `hnbc` command.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "schedules/tuning.hpp"

namespace hnbc::inspection {

inline constexpr std::uint32_t most_ranks = 1 << 16;
/// Beyond this many, explain() leaves out the messages, of which there may be a few for each pair of ranks.
inline constexpr std::uint32_t most_counted_ranks = 1024;
/// So that the bytes of all those messages add up within 64 bits.
inline constexpr std::size_t most_bytes = std::size_t{1} << 40;
inline constexpr std::size_t most_dimensions = 16;

/// Where the ranks run. Each domain shares its ranks out evenly among its parts.
struct Cluster {
  std::uint32_t ranks = 1;
  std::uint32_t nodes = 1;
  std::uint32_t sockets = 1;               ///< in a node
  std::uint32_t caches = 1;                ///< in a socket
  bool round_robin = false;                ///< ranks are dealt to the nodes in turn
  std::vector<std::uint32_t> node_list{};  ///< by rank, repeating; it takes the place of `nodes`
  bool crowded = false;
};

/// What the settings say about the choice of an algorithm.
struct Preferences {
  std::string required{};  ///< by an option, so it must apply
  std::string forced{};    ///< by HNBC_ALGORITHM, wherever it applies
  detail::Tuning tuning{};
  std::string tuning_file{};
  std::size_t longest_fused_element = SIZE_MAX;
  bool disabled = false;  ///< the drop-in leaves the collective to the MPI library
};

/// A call, as a user describes it.
struct Question {
  detail::Collective collective{};
  Cluster cluster{};
  std::size_t bytes = 8;                       ///< of the vector, or else of each block
  std::optional<std::size_t> element_bytes{};  ///< by default as much of 8 as divides the bytes
  std::optional<std::uint32_t> root{};
  bool in_place = false;
  bool non_commutative = false;
  bool reproducible = false;          ///< its bits must be the same on any layout
  std::string arithmetic{};           ///< "MPI_SUM on f16", if the user has named an op or a type
  detail::OpTraits op_traits{};       ///< what the engine makes of those two
  std::uint32_t first_group = 0;      ///< how many ranks that has, on an intercommunicator
  std::vector<std::uint32_t> grid{};  ///< of a neighbourhood collective; by default a line of all ranks
  bool periodic = false;
  Preferences preferences{};
};

/// Which algorithm the call gets, why, and what that sends at each level.
[[nodiscard]] std::string explain(const Question& question);

// How many boxes and arrows a picture may have. Graphviz has to find places only for those of one rank.
inline constexpr std::size_t most_marks_of_all = 10'000;
inline constexpr std::size_t most_marks_of_one = 1'000;
inline constexpr std::size_t longest_title = 1'000;

struct Picture {
  std::optional<std::uint32_t> rank{};  ///< all, if it is left out
  std::optional<std::string> title{};
};

/// The call's tasks and messages in the DOT language.
[[nodiscard]] std::string draw(const Question& question, const Picture& picture);

inline constexpr std::uint32_t most_verified_ranks = 256;
inline constexpr std::uint32_t most_draws = 1000;
inline constexpr std::uint32_t most_fragments = 64;

struct Sweep {
  detail::Algorithms algorithms{};
  std::vector<std::string> ranks{"1-17", "32"};  ///< numbers, and ranges of them
  std::optional<std::uint32_t> nodes{};          ///< in the place of random hierarchies
  std::uint32_t draws = 1;                       ///< of random hierarchies and graphs
  std::uint32_t fragments = 2;                   ///< in which each block streams
};

/// Verifies each algorithm on sample calls, and writes a line for it. Answers whether all are right.
[[nodiscard]] bool verify(const Sweep& sweep, std::ostream& out);

}  // namespace hnbc::inspection
