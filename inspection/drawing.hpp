// What the pictures of one rank and of all have in common.

#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "inspection/scenario.hpp"
#include "inspection/words.hpp"

namespace hnbc::inspection {

/// A task, in words.
struct Box {
  std::string colours;  ///< as attributes
  std::string action;   ///< "fold out[2]"
  std::string size;     ///< "256 KiB"; empty in a barrier
  std::string formula;  ///< "out[2] = in[2] + r1", where r1 is the message from rank 1
};

[[nodiscard]] Box box_of(const Scenario& scenario, Rank rank, const Plan& plan, const Task& task);

/// "rank 3", "ranks 0, 2-5".
[[nodiscard]] std::string names_of(const std::vector<std::uint32_t>& ranks);

/// The attributes of a message's arrow.
[[nodiscard]] std::string message_style(Level level);
/// Those of the arrow between two tasks of a rank: solid if the later one reads what the earlier one writes.
[[nodiscard]] std::string wait_style(const Task& earlier, const Task& later);

/// One entry of the key below a picture.
[[nodiscard]] std::string key_entry(Level level, const std::string& words);
/// The key as a label. Its entries are markup, so none may hold a user's text.
[[nodiscard]] std::string key_of(const Scenario& scenario, const Picture& picture, const Words& entries);

/// Each writes the statements of a graph, or refuses one that is too large.
void draw_lanes(std::ostream& out, const Scenario& scenario, const Picture& picture);
void draw_one_rank(std::ostream& out, const Scenario& scenario, const Picture& picture);

}  // namespace hnbc::inspection
