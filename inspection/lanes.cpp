// The picture of all ranks: each has a lane, in which a task stands to the right of all that it waits for.
// Graphviz would not keep to lanes, so everything is placed here, in points from the top left.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>
#include <tuple>

#include "inspection/dot.hpp"
#include "inspection/drawing.hpp"

namespace hnbc::inspection {
namespace {

constexpr double box_height = 16;
constexpr double slot_height = 21;
constexpr double letter_width = 5;
constexpr double arrow_length = 5;
constexpr double margin = 7;
constexpr double node_heading = 20;
constexpr double key_line = 17;
constexpr double least_gap = 48;
constexpr double widest_gap = 400;
constexpr double least_width = 200;

struct Point {
  double x = 0;
  double y = 0;
};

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

class Lanes {
 public:
  Lanes(std::ostream& out, const Scenario& scenario) : out_{out}, scenario_{scenario} {
    for (std::uint32_t rank = 0; rank < plans_.size(); ++rank) {
      lanes_[rank].first_task = spots_.size();
      for (const Task& task : plans_[rank].tasks)
        spots_.push_back({&task, box_of(scenario, Rank{rank}, plans_[rank], task)});
    }
    choose_columns();
    for (std::uint32_t rank = 0; rank < plans_.size(); ++rank) choose_slots(rank);
    stack_lanes();
    spread_columns();
  }

  void write(const Picture& picture) {
    // This layout takes the places and curves as they are given. What comes later is painted on top.
    out_ << "  graph [layout=nop2 outputorder=nodesfirst]\n  node [fixedsize=true margin=0]\n";
    Key key{scenario_, picture};
    write_lanes();
    for (std::uint32_t task = 0; task < spots_.size(); ++task) write_task(task);
    for (std::uint32_t task = 0; task < spots_.size(); ++task) {
      for (const std::uint32_t later : joined_.successors(task))
        write_arrow(task, later,
                    "arrowhead=none " + key.style_of_wait(*spots_[task].task, *spots_[later].task));
    }
    for (const auto& [sender, receiver] : joined_.messages)
      write_arrow(sender, receiver,
                  message_style(seating_.level_between(joined_[sender].rank, joined_[receiver].rank)));
    for (const Level level : seating_.levels()) key.add(summary_of(level), level);
    const auto lines = static_cast<double>(key.lines().size());
    out_ << "  below_title [pos=\"" << Point{width_ / 2, -margin} << "\" shape=point style=invis]\n";
    out_ << "  key [pos=\"" << Point{width_ / 2, frames_.back().bottom + 2 * margin + lines * key_line / 2}
         << "\" fixedsize=false shape=plaintext style=solid fontsize=11 label=" << key.label() << "]\n";
  }

 private:
  struct Spot {
    const Task* task;
    Box box;
    std::uint32_t column = 0;
    std::uint32_t slot = 0;
  };
  struct Lane {
    std::uint32_t first_task = 0;
    std::uint32_t slots = 1;
    double top = 0;
  };
  struct Frame {
    double top;
    double bottom;  ///< of the last lane
  };
  struct Heading {
    std::string words;
    double top;
  };

  /// Calls `visit(later)` for each task that waits for this one or gets a message from it.
  void for_each_follower(std::uint32_t task, const auto& visit) const {
    for (const std::uint32_t later : joined_.successors(task)) visit(later);
    for (const std::uint32_t message : joined_.outlets(task)) visit(joined_.messages[message].receiver);
  }

  void choose_columns() {
    for (const std::uint32_t task : in_causal_order(joined_)) {
      const std::uint32_t next = spots_[task].column + 1;
      for_each_follower(
          task, [&](std::uint32_t later) { spots_[later].column = std::max(spots_[later].column, next); });
      lefts_.resize(std::max<std::size_t>(lefts_.size(), next));
      box_width_ = std::max(
          box_width_, std::round(letter_width * static_cast<double>(label_of(spots_[task].box).size()) + 8));
    }
  }

  /// The further the arrows that leave a column rise or fall, the more room they get.
  void spread_columns() {
    std::vector<double> gaps(lefts_.size(), least_gap);
    for (std::uint32_t task = 0; task < spots_.size(); ++task) {
      double& gap = gaps[spots_[task].column];
      for_each_follower(task, [&](std::uint32_t later) {
        gap = std::clamp(std::round(least_gap + 0.35 * std::abs(entry_of(later).y - entry_of(task).y)), gap,
                         widest_gap);
      });
    }
    double left = std::round(6 * static_cast<double>(name_of_lane(lanes_.size() - 1).size()) + 4 * margin);
    for (std::size_t column = 0; column < lefts_.size(); ++column) {
      lefts_[column] = left;
      left += box_width_ + gaps[column];
    }
    width_ = std::max(lefts_.back() + box_width_ + 2 * margin, least_width);
  }

  /// A column's tasks stand in the middle of their lane, in the order of the plan.
  void choose_slots(std::uint32_t rank) {
    Lane& lane = lanes_[rank];
    const std::span<Spot> spots = std::span{spots_}.subspan(lane.first_task, plans_[rank].tasks.size());
    std::map<std::uint32_t, std::uint32_t> heights;
    for (Spot& spot : spots) {
      spot.slot = heights[spot.column]++;
      lane.slots = std::max(lane.slots, spot.slot + 1);
    }
    for (Spot& spot : spots) spot.slot += (lane.slots - heights[spot.column]) / 2;
  }

  [[nodiscard]] std::string name_of_lane(std::uint32_t rank) const {
    const bool is_root = has_root(scenario_.question.collective) && Rank{rank} == scenario_.call.root;
    return (is_root ? "root " : "rank ") + std::to_string(rank);
  }

  /// Node by node, with a heading for each socket and cache.
  void stack_lanes() {
    std::vector<std::uint32_t> order(lanes_.size());
    std::iota(order.begin(), order.end(), 0);
    const Homes& nodes = seating_.homes(Level::node);
    std::ranges::sort(order, {}, [&](std::uint32_t rank) {
      return std::tuple{nodes[rank], seating_.homes(Level::cache)[rank], rank};
    });

    for (const std::uint32_t rank : order) {
      if (nodes[rank] == frames_.size()) {
        const double top = frames_.empty() ? 0 : frames_.back().bottom + 2 * margin;
        frames_.push_back({top, top + 2});
      }
      double& bottom = frames_.back().bottom;
      if (std::string words = heading_for(rank); headings_.empty() || headings_.back().words != words) {
        headings_.push_back({std::move(words), bottom});
        bottom += node_heading;
      }
      lanes_[rank].top = bottom;
      bottom += height_of(lanes_[rank]) + 3;
    }
  }

  void write_lanes() {
    for (std::size_t node = 0; node < frames_.size(); ++node) {
      const auto [top, bottom] = frames_[node];
      write_box("node" + std::to_string(node), {0, top}, {width_, bottom + margin - 3 - top},
                R"(label="" fillcolor="#eef1f5" color="#d0d7de")");
    }
    for (std::size_t heading = 0; heading < headings_.size(); ++heading) {
      write_box("heading" + std::to_string(heading), {2 * margin, headings_[heading].top},
                {width_ - 4 * margin, node_heading},
                left_aligned(headings_[heading].words) +
                    R"( fontsize=11 fontcolor="#57606a" shape=plaintext style=solid)");
    }
    for (std::uint32_t rank = 0; rank < lanes_.size(); ++rank) {
      write_box("rank" + std::to_string(rank), {margin, lanes_[rank].top},
                {width_ - 2 * margin, height_of(lanes_[rank])},
                left_aligned(name_of_lane(rank)) + " margin=0.1 style=filled fillcolor=white color=white");
    }
  }

  [[nodiscard]] std::string heading_for(std::uint32_t rank) const {
    Words domains{"node " + std::to_string(seating_.homes(Level::node)[rank])};
    for (const Level level : seating_.levels()) {
      if (level == Level::socket || level == Level::cache)
        domains.push_back(noun_for(level) + ' ' + std::to_string(seating_.homes(level)[rank]));
    }
    return joined(domains);
  }

  static std::string left_aligned(const std::string& words) { return "label=\"" + words + "\\l\""; }
  static double height_of(const Lane& lane) { return lane.slots * slot_height + 5; }

  /// The middle of a task's left edge.
  [[nodiscard]] Point entry_of(std::uint32_t task) const {
    return {lefts_[spots_[task].column],
            lanes_[index(joined_[task].rank)].top + 2.5 + (spots_[task].slot + 0.5) * slot_height};
  }

  [[nodiscard]] std::string name_of_task(std::uint32_t task) const {
    const std::size_t rank = index(joined_[task].rank);
    return 'r' + std::to_string(rank) + 't' + std::to_string(task - lanes_[rank].first_task);
  }

  void write_box(const std::string& name, Point corner, Point size, const std::string& attributes) {
    constexpr double inch = 72;
    out_ << "  " << name << " [pos=\"" << Point{corner.x + size.x / 2, corner.y + size.y / 2}
         << "\" width=" << size.x / inch << " height=" << size.y / inch << ' ' << attributes << "]\n";
  }

  void write_task(std::uint32_t task) {
    const Box& box = spots_[task].box;
    const Point entry = entry_of(task);
    write_box(name_of_task(task), {entry.x, entry.y - box_height / 2}, {box_width_, box_height},
              "fontsize=9 label=" + dot_string(label_of(box)) + ' ' + box.colours);
  }

  /// An arrow that passes columns runs level with its end, or if boxes are in the way, in the strip between
  /// two slots.
  void write_arrow(std::uint32_t from, std::uint32_t to, const std::string& style) {
    const Point end = entry_of(to);
    Point at{entry_of(from).x + box_width_, entry_of(from).y};
    out_ << "  " << name_of_task(from) << " -> " << name_of_task(to) << " [" << style << " pos=\"e," << end
         << ' ' << at;
    const auto curve_to = [&](Point next) {
      const double middle = (at.x + next.x) / 2;
      out_ << ' ' << Point{middle, at.y} << ' ' << Point{middle, next.y} << ' ' << next;
      at = next;
    };
    if (spots_[to].column > spots_[from].column + 1) {
      const double strip = end.y + (is_free_before(from, to) ? 0
                                    : at.y > end.y           ? slot_height / 2
                                                             : -slot_height / 2);
      curve_to({lefts_[spots_[from].column + 1], strip});
      curve_to({lefts_[spots_[to].column - 1] + box_width_, strip});
    }
    curve_to({end.x - arrow_length, end.y});
    out_ << "\"]\n";
  }

  /// Whether no box stands in the slot of `to`, in the columns between the two tasks.
  [[nodiscard]] bool is_free_before(std::uint32_t from, std::uint32_t to) const {
    const std::size_t rank = index(joined_[to].rank);
    return std::ranges::none_of(std::span{spots_}.subspan(lanes_[rank].first_task, plans_[rank].tasks.size()),
                                [&](const Spot& spot) {
                                  return spot.slot == spots_[to].slot && spot.column > spots_[from].column &&
                                         spot.column < spots_[to].column;
                                });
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
  std::vector<Lane> lanes_{plans_.size()};  ///< by rank
  std::vector<Spot> spots_;                 ///< by joined task
  std::vector<Frame> frames_;               ///< by node
  std::vector<Heading> headings_;
  std::vector<double> lefts_{0};  ///< by column
  double box_width_ = 44;
  double width_ = 0;
};

}  // namespace

void draw_lanes(std::ostream& out, const Scenario& scenario, const Picture& picture) {
  Lanes{out, scenario}.write(picture);
}

}  // namespace hnbc::inspection
