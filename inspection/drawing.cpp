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
  // A result that is only passed on is in no buffer.
  const std::string place = task.store ? in_words(*task.store)
                            : task.sources.size() == 1 && !has_inlet(task)
                                ? in_words(first)
                                : blocks_in_words(scenario, plan, first);
  return {.colours = std::string{"fillcolor=\""} + fill + "\" color=\"" + border + '"',
          .action = verb + (place.empty() ? "" : ' ' + place),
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

std::string wait_style(const Task& earlier, const Task& later) {
  const auto is_written = [&](const Region& read) { return earlier.store && earlier.store->overlaps(read); };
  return std::ranges::any_of(reads_of(later), is_written) ? "style=solid" : "style=dashed";
}

std::string key_entry(Level level, const std::string& words) {
  return std::string{"<font color=\""} + level_colours[index(level)] + "\">" + words + "</font>";
}

std::string key_of(const Scenario& scenario, const Picture& picture, const Words& entries) {
  std::string rows = picture.title ? "<tr><td>" + subject_of(scenario, picture) + "</td></tr>" : "";
  for (const std::string& entry : entries) rows += "<tr><td>" + entry + "</td></tr>";
  return "<<table border=\"0\" cellpadding=\"1\">" + rows +
         "<tr><td><font color=\"#6b737d\">within a rank: its data, or dashed, only the "
         "order</font></td></tr></table>>";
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
      << "  edge [color=\"#6b737d\" penwidth=0.8 arrowsize=0.5]\n";
  (picture.rank ? draw_one_rank : draw_lanes)(out, scenario, picture);
  out << "}\n";
  return out.str();
}

}  // namespace hnbc::inspection
