#include "inspection/drawing.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "inspection/dot.hpp"
#include "schedules/plan_queries.hpp"

namespace hnbc::inspection {
namespace {

/// By Level. They differ in width too, for those who cannot tell the colours apart.
constexpr std::array level_colours{"#d1342f", "#8a4fc7", "#0f9488", "#4a86c8"};
constexpr std::array level_widths{"2", "1.5", "1.2", "0.8"};

constexpr const char* wait_colour = "#6b737d";

std::string in_colour(const std::string& colour, const std::string& words) {
  return "<font color=\"" + colour + "\">" + words + "</font>";
}

struct Kind {
  const char* verb;
  const char* fill;
  const char* border;
};

Kind kind_of(const Task& task) {
  if (task.sources.size() > 1) return {"fold", "#ffe2a8", "#c98a10"};
  if (has_inlet(task))
    return task.outlets.empty() ? Kind{"recv", "#d3f0d6", "#4c9a57"} : Kind{"relay", "#e6dcf7", "#8566b8"};
  return task.store ? Kind{"copy", "#e9ebee", "#868e98"} : Kind{"send", "#d8e8fa", "#4a86c8"};
}

std::string blocks_in_words(const Scenario& scenario, const Plan& plan, const Region& region) {
  if (scenario.has_vector() && plan.split[index(region.shape)] == 1) return "";
  return '[' + std::to_string(region.first) +
         (region.count == 1 ? "" : '-' + std::to_string(region.end() - 1)) + ']';
}

std::string buffer_in_words(BufferId buffer) {
  if (is_scratch(buffer)) return "tmp" + std::to_string(scratch_number(buffer));
  return buffer == BufferId::input ? "in" : "out";
}

std::string subject_of(const Scenario& scenario, const Picture& picture) {
  return (picture.rank ? "rank " + std::to_string(*picture.rank) + " in " : "") + scenario.headline() + ": " +
         std::string{scenario.algorithm().name};
}

}  // namespace

Box box_of(const Scenario& scenario, Rank rank, const Plan& plan, const Task& task) {
  const auto in_words = [&](const Region& region) {
    return buffer_in_words(region.buffer) + blocks_in_words(scenario, plan, region);
  };
  constexpr std::size_t operands_in_a_line = 8;
  std::string formula = task.store ? in_words(*task.store) + " = " : "";
  for (std::size_t i = 0; i < task.sources.size(); ++i) {
    const auto& [inlet, region] = task.sources[i];
    if (i != 0) formula += i % operands_in_a_line == 0 ? "\n+ " : " + ";
    formula +=
        inlet ? 'r' + std::to_string(index(plan.inlets[index(*inlet)].endpoint.peer)) : in_words(region);
  }

  const auto [verb, fill, border] = kind_of(task);
  const Region& first = task.sources.front().region;
  const std::string place = task.store ? in_words(*task.store)
                            : task.sources.size() == 1 && !has_inlet(task)
                                ? in_words(first)
                                : blocks_in_words(scenario, plan, first);
  return {.colours = std::string{"fillcolor=\""} + fill + "\" color=\"" + border + '"',
          .verb = verb,
          .place = place,
          .size = scenario.question.collective == Collective::barrier
                      ? ""
                      : rounded_bytes(scenario.bytes_of(rank, plan, first)),
          .formula = formula};
}

std::string names_of(const std::vector<std::uint32_t>& ranks) {
  return (std::ranges::min(ranks) == std::ranges::max(ranks) ? "rank " : "ranks ") + ranges_of(ranks);
}

std::string message_style(Level level) {
  return std::string{"color=\""} + level_colours[index(level)] + "\" penwidth=" + level_widths[index(level)];
}

Key::Key(const Scenario& scenario, const Picture& picture) {
  if (picture.title) add(subject_of(scenario, picture));
}

void Key::add(const std::string& words, std::optional<Level> level) {
  entries_.push_back(level ? in_colour(level_colours[index(*level)], words) : words);
}

std::string Key::style_of_wait(const Task& earlier, const Task& later) {
  const auto is_written = [&](const Region& read) { return earlier.store && earlier.store->overlaps(read); };
  const bool passes_data = std::ranges::any_of(reads_of(later), is_written);
  (passes_data ? has_data_wait_ : has_other_wait_) = true;
  return passes_data ? "style=solid" : "style=dashed";
}

Words Key::lines() const {
  Words all = entries_;
  if (has_data_wait_)
    all.push_back(in_colour(wait_colour, "grey: a task reads what another of its rank wrote"));
  if (has_other_wait_)
    all.push_back(in_colour(wait_colour, "dashed: a task only waits for another of its rank"));
  return all;
}

std::string Key::label() const {
  if (lines().empty()) return R"("")";
  return R"(<<table border="0" cellpadding="1"><tr><td>)" + joined(lines(), "</td></tr><tr><td>") +
         "</td></tr></table>>";
}

std::string draw(const Question& question, const Picture& picture) {
  const Scenario scenario{question};
  check_range("--rank", picture.rank.value_or(0), 0, question.cluster.ranks - 1, "there are no more ranks");
  const std::string title = picture.title.value_or(subject_of(scenario, picture));
  check_range("the length of --title", title.size(), 0, longest_title);

  std::ostringstream out;
  out << "digraph hnbc {\n"
      << "  graph [label=" << dot_string(title)
      << " labelloc=t fontsize=16 fontname=\"Helvetica,Arial,sans-serif\" fontcolor=\"#1f2328\" "
         "bgcolor=white pad=0.2]\n"
      << "  node [shape=box style=\"rounded,filled\" penwidth=0.8 fontsize=10 "
         "fontname=\"Helvetica,Arial,sans-serif\" fontcolor=\"#1f2328\"]\n"
      << "  edge [color=\"" << wait_colour << "\" penwidth=0.8 arrowsize=0.5]\n";
  (picture.rank ? draw_one_rank : draw_lanes)(out, scenario, picture);
  out << "}\n";
  return out.str();
}

}  // namespace hnbc::inspection
