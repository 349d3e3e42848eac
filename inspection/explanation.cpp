#include <algorithm>
#include <iomanip>
#include <sstream>
#include <utility>

#include "inspection/inspection.hpp"
#include "inspection/reasons.hpp"
#include "inspection/scenario.hpp"
#include "inspection/words.hpp"

namespace hnbc::inspection {
namespace {

void write_entry(std::ostream& out, std::string heading, const Words& lines) {
  constexpr std::size_t longest_line = 88;
  for (std::string_view line : lines) {
    while (!line.empty()) {
      const std::size_t end =
          line.size() <= longest_line ? line.size() : std::min(line.rfind(' ', longest_line), line.size());
      out << std::left << std::setw(11) << std::exchange(heading, "") << line.substr(0, end) << '\n';
      line.remove_prefix(std::min(end + 1, line.size()));
    }
  }
}

void write_row(std::ostream& out, const Words& cells) {
  constexpr int widths[] = {17, 6, 10, 10, 19, 19};
  for (std::size_t cell = 0; cell < cells.size(); ++cell)
    out << (cell == 0 ? std::left : std::right) << std::setw(widths[cell]) << cells[cell];
  out << '\n';
}

void write_costs(std::ostream& out, const Scenario& scenario) {
  std::size_t most_tasks = 0;
  std::size_t most_scratch = 0;
  const JoinedPlans plans{scenario.call.ranks, [&](Rank rank) {
                            Plan plan = scenario.plan_of(rank);
                            std::size_t scratch = 0;
                            for (const Region& extent : plan.scratch)
                              scratch += scenario.bytes_of(rank, plan, extent);
                            most_tasks = std::max(most_tasks, plan.tasks.size());
                            most_scratch = std::max(most_scratch, scratch);
                            return plan;
                          }};
  write_entry(out, "a rank",
              {"has at most " + counted(most_tasks, "task") + " and " +
               (most_scratch == 0 ? "no" : rounded_bytes(most_scratch) + " of") + " scratch"});
  if (plans.messages.empty()) return write_entry(out, "messages", {"none"});

  out << '\n';
  write_row(out, {"level", "rounds", "messages", "bytes", "most sent", "most received"});
  const auto write_flow = [&](const std::string& way, std::optional<Level> level) {
    const Flow flow = scenario.flow_of(plans, level);
    const std::string by_one = " a " + noun_for(level.value_or(Level::rank));
    write_row(out,
              {way, std::to_string(flow.rounds), std::to_string(flow.messages), rounded_bytes(flow.bytes),
               rounded_bytes(flow.most_sent) + by_one, rounded_bytes(flow.most_received) + by_one});
  };
  for (const Level level : scenario.seating.levels()) write_flow(scenario.seating.way_of(level), level);
  if (scenario.seating.levels().size() > 1) write_flow("all", std::nullopt);
}

}  // namespace

std::string explain(const Question& question) {
  const Scenario scenario{question};
  std::ostringstream out;
  out << scenario.headline() << "\n\n";
  write_entry(out, "algorithm", {std::string{scenario.algorithm().name}});
  write_entry(out, "because", reasons_of(scenario));
  write_entry(out, "by size", sizes_of(scenario));
  write_entry(out, "others", others_of(scenario));
  if (scenario.call.ranks <= most_counted_ranks) {
    write_costs(out, scenario);
  } else {
    write_entry(out, "messages", {"are counted for at most " + counted(most_counted_ranks, "rank")});
  }
  return out.str();
}

}  // namespace hnbc::inspection
