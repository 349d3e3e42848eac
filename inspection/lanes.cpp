// The picture of all ranks, in DOT. Graphviz would not keep to lanes, so it is given every place and curve.

#include <algorithm>
#include <cmath>

#include "inspection/dot.hpp"
#include "inspection/drawing.hpp"
#include "inspection/lane_layout.hpp"

namespace hnbc::inspection {
namespace {

/// Graphviz counts upwards.
std::ostream& operator<<(std::ostream& out, Point point) {
  return out << std::lround(point.x) << ',' << -std::round(2 * point.y) / 2;
}

std::string label_of(const Box& box) {
  return box.verb + (box.place.empty() ? "" : ' ' + box.place) + (box.size.empty() ? "" : " · " + box.size);
}

std::vector<Plan> plans_to_draw(const Scenario& scenario) {
  std::vector<Plan> plans;
  std::size_t marks = scenario.call.ranks;
  while (marks <= most_marks_of_all) {
    if (plans.size() == scenario.call.ranks) return plans;
    for (const Task& task : plans.emplace_back(scenario.plan_of(static_cast<Rank>(plans.size()))).tasks)
      marks += 1 + task.outlets.size() + task.successors.size();
  }
  refuse("the picture would have more than " + std::to_string(most_marks_of_all) +
         " boxes and arrows; take fewer --ranks, or draw one with --rank");
}

std::string left_aligned(const std::string& words) { return "label=\"" + words + "\\l\""; }

class Lanes {
 public:
  Lanes(std::ostream& out, const Scenario& scenario) : out_{out}, scenario_{scenario} {}

  void write(const Picture& picture) {
    // This layout takes the places and curves as they are given. What comes later is painted on top.
    out_ << "  graph [layout=nop2 outputorder=nodesfirst]\n  node [fixedsize=true margin=0]\n";
    Key key{scenario_, picture};
    write_lanes();
    for (std::uint32_t task = 0; task < tasks_.size(); ++task) {
      const Box& box = tasks_[task].box;
      write_box(tasks_[task].name, layout_.place_of(task),
                "fontsize=9 label=" + dot_string(label_of(box)) + ' ' + box.colours);
    }
    for (std::uint32_t task = 0; task < tasks_.size(); ++task) {
      for (const std::uint32_t later : joined_.successors(task))
        write_arrow(task, later,
                    "arrowhead=none " + key.style_of_wait(*tasks_[task].task, *tasks_[later].task));
    }
    for (const auto& [sender, receiver] : joined_.messages)
      write_arrow(sender, receiver,
                  message_style(seating_.level_between(joined_[sender].rank, joined_[receiver].rank)));
    for (const Level level : seating_.levels()) key.add(summary_of(level), level);
    write_key(key);
  }

 private:
  struct Drawn {
    const Task* task;
    std::string name;  ///< of its node in the graph
    Box box;
  };

  [[nodiscard]] std::vector<Drawn> tasks_to_draw() const {
    std::vector<Drawn> all;
    for (std::uint32_t rank = 0; rank < plans_.size(); ++rank) {
      const Plan& plan = plans_[rank];
      for (std::size_t task = 0; task < plan.tasks.size(); ++task) {
        all.push_back({&plan.tasks[task], 'r' + std::to_string(rank) + 't' + std::to_string(task),
                       box_of(scenario_, Rank{rank}, plan, plan.tasks[task])});
      }
    }
    return all;
  }

  [[nodiscard]] LaneLayout::Longest longest_words() const {
    LaneLayout::Longest longest{.label = 0, .name = name_of_lane(plans_.size() - 1).size()};
    for (const Drawn& drawn : tasks_) longest.label = std::max(longest.label, label_of(drawn.box).size());
    return longest;
  }

  [[nodiscard]] std::string name_of_lane(std::uint32_t rank) const {
    const bool is_root = has_root(scenario_.question.collective) && Rank{rank} == scenario_.call.root;
    return (is_root ? "root " : "rank ") + std::to_string(rank);
  }

  void write_lanes() {
    for (std::uint32_t node = 0; node < seating_.count(Level::node); ++node) {
      write_box("node" + std::to_string(node), layout_.frame_of_node(node),
                R"(label="" fillcolor="#eef1f5" color="#d0d7de")");
    }
    for (std::size_t heading = 0; heading < layout_.headings().size(); ++heading) {
      const auto& [words, place] = layout_.headings()[heading];
      write_box("heading" + std::to_string(heading), place,
                left_aligned(words) + R"( fontsize=11 fontcolor="#57606a" shape=plaintext style=solid)");
    }
    for (std::uint32_t rank = 0; rank < plans_.size(); ++rank) {
      write_box("rank" + std::to_string(rank), layout_.lane_of(Rank{rank}),
                left_aligned(name_of_lane(rank)) + " margin=0.1 style=filled fillcolor=white color=white");
    }
  }

  void write_box(const std::string& name, const Rectangle& place, const std::string& attributes) {
    constexpr double inch = 72;
    const auto& [corner, size] = place;
    out_ << "  " << name << " [pos=\"" << Point{corner.x + size.x / 2, corner.y + size.y / 2}
         << "\" width=" << size.x / inch << " height=" << size.y / inch << ' ' << attributes << "]\n";
  }

  void write_arrow(std::uint32_t from, std::uint32_t to, const std::string& style) {
    const auto [points, tip] = layout_.route_between(from, to);
    out_ << "  " << tasks_[from].name << " -> " << tasks_[to].name << " [" << style << " pos=\"e," << tip
         << ' ' << points.front();
    for (std::size_t i = 1; i < points.size(); ++i) {
      const double middle = (points[i - 1].x + points[i].x) / 2;
      out_ << ' ' << Point{middle, points[i - 1].y} << ' ' << Point{middle, points[i].y} << ' ' << points[i];
    }
    out_ << "\"]\n";
  }

  void write_key(const Key& key) {
    constexpr double line_height = 17;
    const double middle = layout_.width() / 2;
    const double height = static_cast<double>(key.lines().size()) * line_height;
    out_ << "  below_title [pos=\"" << Point{middle, -LaneLayout::margin} << "\" shape=point style=invis]\n";
    out_ << "  key [pos=\"" << Point{middle, layout_.bottom() + 2 * LaneLayout::margin + height / 2}
         << "\" fixedsize=false shape=plaintext style=solid fontsize=11 label=" << key.label() << "]\n";
  }

  [[nodiscard]] std::string summary_of(Level level) const {
    const Flow flow = scenario_.flow_of(joined_, level);
    const bool has_data = scenario_.question.collective != Collective::barrier;
    return seating_.way_of(level) + ": " + counted(flow.messages, "message") + " in " +
           counted(flow.rounds, "round") + (has_data ? ", " + rounded_bytes(flow.bytes) : "");
  }

  std::ostream& out_;
  const Scenario& scenario_;
  const Seating& seating_ = scenario_.seating;
  const std::vector<Plan> plans_ = plans_to_draw(scenario_);
  const JoinedPlans joined_{scenario_.call.ranks, [this](Rank rank) { return plans_[index(rank)]; }};
  const std::vector<Drawn> tasks_ = tasks_to_draw();  ///< as `joined_` numbers them
  const LaneLayout layout_{joined_, seating_, longest_words()};
};

}  // namespace

void draw_lanes(std::ostream& out, const Scenario& scenario, const Picture& picture) {
  Lanes{out, scenario}.write(picture);
}

}  // namespace hnbc::inspection
