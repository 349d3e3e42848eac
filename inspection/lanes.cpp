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
constexpr double letter_width = 5.6;
constexpr double arrow_length = 5;
constexpr double margin = 7;
constexpr double node_heading = 20;
constexpr double key_line = 17;
/// Few columns spread out to this, so that the messages between them are not steep.
constexpr double wanted_width = 860;

struct Point {
  double x = 0;
  double y = 0;
};

/// Graphviz counts upwards.
std::ostream& operator<<(std::ostream& out, Point point) {
  return out << std::lround(point.x) << ',' << -std::round(2 * point.y) / 2;
}

std::string label_of(const Box& box) { return box.action + (box.size.empty() ? "" : " · " + box.size); }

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
  }

  void write(const Picture& picture) {
    // This layout takes the places and curves as they are given. What comes later is painted on top.
    out_ << "  graph [layout=nop2 outputorder=nodesfirst]\n  node [fixedsize=true margin=0]\n";
    const double height = write_lanes();
    for (std::uint32_t task = 0; task < spots_.size(); ++task) write_task(task);
    for (std::uint32_t task = 0; task < spots_.size(); ++task) {
      for (const std::uint32_t later : joined_.successors(task))
        write_arrow(task, later, wait_style(*spots_[task].task, *spots_[later].task));
    }
    Words key;
    const std::vector<Level>& levels = seating_.levels();
    for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
      for (const auto& [sender, receiver] : joined_.messages) {
        if (seating_.level_between(joined_[sender].rank, joined_[receiver].rank) == *level)
          write_arrow(sender, receiver, message_style(*level));
      }
      key.insert(key.begin(), key_entry(*level, summary_of(*level)));
    }
    const double lines = static_cast<double>(key.size()) + (picture.title ? 2 : 1);
    out_ << "  key [pos=\"" << Point{width_ / 2, height + margin + lines * key_line / 2}
         << "\" fixedsize=false shape=plaintext style=solid fontsize=11 label="
         << key_of(scenario_, picture, key) << "]\n";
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

  void choose_columns() {
    std::uint32_t columns = 1;
    std::size_t letters = 0;
    for (const std::uint32_t task : in_causal_order(joined_)) {
      const auto follow = [&](std::uint32_t later) {
        spots_[later].column = std::max(spots_[later].column, spots_[task].column + 1);
      };
      for (const std::uint32_t later : joined_.successors(task)) follow(later);
      for (const std::uint32_t message : joined_.outlets(task)) follow(joined_.messages[message].receiver);
      columns = std::max(columns, spots_[task].column + 1);
      letters = std::max(letters, label_of(spots_[task].box).size());
    }
    for (std::uint32_t rank = 0; rank < plans_.size(); ++rank)
      indent_ = std::max(indent_, letter_width * static_cast<double>(name_of_lane(rank).size()) + 4 * margin);
    box_width_ = std::round(std::max(44.0, 0.92 * letter_width * static_cast<double>(letters) + 6));
    gap_ = std::round(
        std::clamp((wanted_width - indent_ - columns * box_width_) / std::max(columns - 1, 1U), 56.0, 420.0));
    width_ = std::max(left_of(columns) - gap_ + 2 * margin, 200.0);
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

  /// Node by node, with a heading for each node, socket and cache. Gives their height.
  double write_lanes() {
    std::vector<std::uint32_t> order(lanes_.size());
    std::iota(order.begin(), order.end(), 0);
    const auto home = [&](Level level, std::uint32_t rank) { return seating_.homes(level)[rank]; };
    std::ranges::sort(order, {}, [&](std::uint32_t rank) {
      return std::tuple{home(Level::node, rank), home(Level::cache, rank), rank};
    });

    double top = 0;
    for (auto first = order.begin(); first != order.end();) {
      const auto end = std::find_if(first, order.end(), [&](std::uint32_t rank) {
        return home(Level::node, rank) != home(Level::node, *first);
      });
      top = write_node({first, end}, top) + margin;
      first = end;
    }
    return top;
  }

  /// Gives its lower edge.
  double write_node(std::span<const std::uint32_t> ranks, double top) {
    std::vector<std::pair<std::string, double>> headings;
    double bottom = top + 2;
    for (const std::uint32_t rank : ranks) {
      if (std::string heading = heading_for(rank); headings.empty() || headings.back().first != heading) {
        headings.emplace_back(std::move(heading), bottom);
        bottom += node_heading;
      }
      lanes_[rank].top = bottom;
      bottom += height_of(lanes_[rank]) + 3;
    }
    bottom += margin - 3;

    write_box("node" + std::to_string(seating_.homes(Level::node)[ranks.front()]), {0, top},
              {width_, bottom - top}, R"(label="" fillcolor="#eef1f5" color="#d0d7de")");
    for (const auto& [heading, y] : headings)
      write_box("heading" + std::to_string(std::lround(y)), {2 * margin, y},
                {width_ - 4 * margin, node_heading},
                left_aligned(heading) + R"( fontsize=11 fontcolor="#57606a" shape=plaintext style=solid)");
    for (const std::uint32_t rank : ranks) {
      write_box("rank" + std::to_string(rank), {margin, lanes_[rank].top},
                {width_ - 2 * margin, height_of(lanes_[rank])},
                left_aligned(name_of_lane(rank)) + " margin=0.1 style=filled fillcolor=white color=white");
    }
    return bottom;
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
  [[nodiscard]] double left_of(std::uint32_t column) const { return indent_ + column * (box_width_ + gap_); }

  /// The middle of a task's left edge.
  [[nodiscard]] Point entry_of(std::uint32_t task) const {
    return {left_of(spots_[task].column),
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
      curve_to({at.x + gap_, strip});
      curve_to({end.x - gap_, strip});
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
  double indent_ = 0;                       ///< of the first column
  double box_width_ = 0;
  double gap_ = 0;  ///< between columns
  double width_ = 0;
};

}  // namespace

void draw_lanes(std::ostream& out, const Scenario& scenario, const Picture& picture) {
  Lanes{out, scenario}.write(picture);
}

}  // namespace hnbc::inspection
