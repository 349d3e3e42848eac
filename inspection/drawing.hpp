// What the pictures of one rank and of all have in common.

#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "inspection/scenario.hpp"
#include "inspection/words.hpp"

namespace hnbc::inspection {

/// A task, in words.
struct Box {
  std::string colours;  ///< as attributes
  std::string verb;
  std::string place;    ///< "out[2]", or only its blocks for a result that is in no buffer
  std::string size;     ///< "256 KiB"; empty in a barrier
  std::string formula;  ///< "out[2] = in[2] + r1", where r1 is the message from rank 1
};

[[nodiscard]] Box box_of(const Scenario& scenario, Rank rank, const Plan& plan, const Task& task);

/// "rank 3", "ranks 0, 2-5".
[[nodiscard]] std::string names_of(const std::vector<std::uint32_t>& ranks);

/// The attributes of a message's arrow.
[[nodiscard]] std::string message_style(Level level);

/// The key below a picture. It explains only the kinds of arrow that there are.
class Key {
 public:
  Key(const Scenario& scenario, const Picture& picture);

  /// The words are markup, so they must not hold a user's text.
  void add(const std::string& words, std::optional<Level> level = std::nullopt);
  /// The attributes of the arrow between two tasks of a rank, which the key then explains.
  [[nodiscard]] std::string style_of_wait(const Task& earlier, const Task& later);

  [[nodiscard]] Words lines() const;
  [[nodiscard]] std::string label() const;

 private:
  Words entries_;
  bool has_data_wait_ = false;
  bool has_other_wait_ = false;
};

/// Each writes the statements of a graph, or refuses one that is too large.
void draw_lanes(std::ostream& out, const Scenario& scenario, const Picture& picture);
void draw_one_rank(std::ostream& out, const Scenario& scenario, const Picture& picture);

}  // namespace hnbc::inspection
