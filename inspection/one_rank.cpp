// The picture of one rank: its tasks in full, and the ranks at the other ends of their messages. Graphviz
// lays it out.

#include <map>
#include <set>
#include <sstream>

#include "inspection/dot.hpp"
#include "inspection/drawing.hpp"
#include "schedules/plan_queries.hpp"

namespace hnbc::inspection {
namespace {

using Peers = std::map<Level, std::vector<std::uint32_t>>;

class RankPicture {
 public:
  RankPicture(const Scenario& scenario, const Picture& picture)
      : scenario_{scenario}, rank_{picture.rank.value()}, key_{scenario, picture} {}

  void write(std::ostream& out) {
    for (std::size_t task = 0; task < plan_.tasks.size(); ++task) add_task(task);
    if (plan_.tasks.empty()) body_ << "    idle [label=\"nothing to do\" shape=plaintext style=solid]\n";

    for (const Level level : used_) key_.add("messages " + scenario_.seating.way_of(level), level);
    if (!plan_.inlets.empty()) {
      const std::string sender = std::to_string(index(plan_.inlets.front().endpoint.peer));
      key_.add('r' + sender + " is the message from rank " + sender);
    }
    out << "  edge [tailport=e headport=w]\n  graph [rankdir=LR nodesep=0.12 ranksep=0.45]\n"
        << "  subgraph cluster_rank {\n"
        << "    graph [labelloc=b fontsize=11 color=white label=" << key_.label() << "]\n"
        << body_.str() << "  }\n";
  }

 private:
  void add_task(std::size_t number) {
    const Task& task = plan_.tasks[number];
    const std::string name = 't' + std::to_string(number);
    const Box box = box_of(scenario_, rank_, plan_, task);
    mark() << name << " [label=" << dot_string(box.verb + ' ' + box.size + '\n' + box.formula) << ' '
           << box.colours << "]\n";

    // Nothing in this rank's plan says when such a message comes, and most come last.
    if (has_inlet(task) && task.outlets.empty() && task.successors.empty())
      body_ << "    {rank=sink " << name << "}\n";
    if (!has_inlet(task) && task.edges.empty() && task.after.empty())
      body_ << "    {rank=min " << name << "}\n";

    Peers senders;
    Peers receivers;
    const auto note = [&](Peers& peers, const Port& port) {
      peers[scenario_.seating.level_between(rank_, port.endpoint.peer)].push_back(index(port.endpoint.peer));
    };
    for (const Source& source : task.sources) {
      if (source.inlet) note(senders, plan_.inlets[index(*source.inlet)]);
    }
    for (const OutletId outlet : task.outlets) note(receivers, plan_.outlets[index(outlet)]);
    for (const auto& [level, ranks] : senders) {
      const std::string peer = add_peers("from ", name, level, ranks);
      mark() << peer << " -> " << name << " [" << message_style(level) << "]\n";
    }
    for (const auto& [level, ranks] : receivers) {
      const std::string peer = add_peers("to ", name, level, ranks);
      mark() << name << " -> " << peer << " [" << message_style(level) << "]\n";
    }
    for (const TaskId later : task.successors)
      mark() << name << " -> t" << index(later) << " [weight=4 "
             << key_.style_of_wait(task, plan_.tasks[index(later)]) << "]\n";
  }

  /// Gives the name of their node.
  std::string add_peers(const std::string& direction, const std::string& task, Level level,
                        const std::vector<std::uint32_t>& ranks) {
    used_.insert(level);
    std::string name = task + direction.front() + std::to_string(index(level));
    // Graphviz reads no longer strings than 16 KiB, and nobody reads such a list.
    constexpr std::size_t longest_list = 60;
    const std::string list = names_of(ranks);
    mark() << name << " [label="
           << dot_string(direction + (list.size() <= longest_list ? list : counted(ranks.size(), "rank")))
           << " fillcolor=white height=0.25 " << message_style(level) << "]\n";
    return name;
  }

  /// Begins the statement of a box or an arrow.
  std::ostream& mark() {
    if (++marks_ > most_marks_of_one)
      refuse("the picture would have more than " + std::to_string(most_marks_of_one) +
             " boxes and arrows; take fewer --ranks");
    return body_ << "    ";
  }

  const Scenario& scenario_;
  const Rank rank_;
  Key key_;
  const Plan plan_ = scenario_.plan_of(rank_);
  std::ostringstream body_;
  std::size_t marks_ = 0;
  std::set<Level> used_;
};

}  // namespace

void draw_one_rank(std::ostream& out, const Scenario& scenario, const Picture& picture) {
  RankPicture{scenario, picture}.write(out);
}

}  // namespace hnbc::inspection
