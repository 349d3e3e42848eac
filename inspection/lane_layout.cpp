#include "inspection/lane_layout.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "inspection/words.hpp"
#include "schedules/traffic.hpp"

namespace hnbc::inspection {
namespace {

constexpr double box_height = 16;
constexpr double narrowest_box = 44;
constexpr double slot_height = 21;
constexpr double label_letter = 5;
constexpr double name_letter = 6;
constexpr double arrow_length = 5;
constexpr double heading_height = 20;
constexpr double least_gap = 48;
constexpr double widest_gap = 400;
constexpr double least_width = 200;

std::string heading_for(const Seating& seating, std::uint32_t rank) {
  Words domains{"node " + std::to_string(seating.homes(Level::node)[rank])};
  for (const Level level : seating.levels()) {
    if (level == Level::socket || level == Level::cache)
      domains.push_back(noun_for(level) + ' ' + std::to_string(seating.homes(level)[rank]));
  }
  return joined(domains);
}

}  // namespace

LaneLayout::LaneLayout(const JoinedPlans& plans, const Seating& seating, Longest longest)
    : plans_{plans},
      box_width_{std::max(narrowest_box, label_letter * static_cast<double>(longest.label) + 8)},
      lanes_(seating.count(Level::rank)),
      spots_(plans.size()) {
  for (std::uint32_t task = 0; task < plans.size(); ++task) {
    Blocks& tasks = lanes_[index(plans[task].rank)].tasks;
    if (tasks.count++ == 0) tasks.first = task;
  }
  choose_columns();
  for (Lane& lane : lanes_) choose_slots(lane);
  stack_lanes(seating);
  spread_columns(name_letter * static_cast<double>(longest.name) + 4 * margin);
  for (Heading& heading : headings_) heading.place.size.x = width_ - 4 * margin;
}

double LaneLayout::Lane::height() const { return slots * slot_height + 5; }

void LaneLayout::choose_columns() {
  for (const std::uint32_t task : in_causal_order(plans_)) {
    const std::uint32_t next = spots_[task].column + 1;
    plans_.for_each_follower(
        task, [&](std::uint32_t later) { spots_[later].column = std::max(spots_[later].column, next); });
    lefts_.resize(std::max<std::size_t>(lefts_.size(), next));
  }
}

/// A column's tasks stand in the middle of their lane, in the order of the plan.
void LaneLayout::choose_slots(Lane& lane) {
  const std::span<Spot> spots = std::span{spots_}.subspan(lane.tasks.first, lane.tasks.count);
  std::map<std::uint32_t, std::uint32_t> heights;
  for (Spot& spot : spots) {
    spot.slot = heights[spot.column]++;
    lane.slots = std::max(lane.slots, spot.slot + 1);
  }
  for (Spot& spot : spots) spot.slot += (lane.slots - heights[spot.column]) / 2;
}

/// Node by node, with a heading for each socket and cache.
void LaneLayout::stack_lanes(const Seating& seating) {
  std::vector<std::uint32_t> order(lanes_.size());
  std::iota(order.begin(), order.end(), 0);
  const Homes& nodes = seating.homes(Level::node);
  std::ranges::sort(order, {}, [&](std::uint32_t rank) {
    return std::tuple{nodes[rank], seating.homes(Level::cache)[rank], rank};
  });

  for (const std::uint32_t rank : order) {
    if (nodes[rank] == frames_.size()) {
      const double top = frames_.empty() ? 0 : frames_.back().bottom + 2 * margin;
      frames_.push_back({top, top + 2});
    }
    double& end = frames_.back().bottom;
    if (std::string words = heading_for(seating, rank);
        headings_.empty() || headings_.back().words != words) {
      headings_.push_back({std::move(words), {{2 * margin, end}, {0, heading_height}}});
      end += heading_height;
    }
    lanes_[rank].top = end;
    end += lanes_[rank].height() + 3;
  }
}

/// The further the arrows that leave a column rise or fall, the more room they get.
void LaneLayout::spread_columns(double left) {
  std::vector<double> gaps(lefts_.size(), least_gap);
  for (std::uint32_t task = 0; task < spots_.size(); ++task) {
    double& gap = gaps[spots_[task].column];
    plans_.for_each_follower(task, [&](std::uint32_t later) {
      const double rise = std::abs(entry_of(later).y - entry_of(task).y);
      gap = std::clamp(std::round(least_gap + 0.35 * rise), gap, widest_gap);
    });
  }
  for (std::size_t column = 0; column < lefts_.size(); ++column) {
    lefts_[column] = left;
    left += box_width_ + gaps[column];
  }
  width_ = std::max(lefts_.back() + box_width_ + 2 * margin, least_width);
}

Rectangle LaneLayout::frame_of_node(std::uint32_t node) const {
  const Frame& frame = frames_[node];
  return {{0, frame.top}, {width_, frame.bottom + margin - 3 - frame.top}};
}

Rectangle LaneLayout::lane_of(Rank rank) const {
  const Lane& lane = lanes_[index(rank)];
  return {{margin, lane.top}, {width_ - 2 * margin, lane.height()}};
}

/// The middle of a task's left edge.
Point LaneLayout::entry_of(std::uint32_t task) const {
  return {lefts_[spots_[task].column], lane_with(task).top + 2.5 + (spots_[task].slot + 0.5) * slot_height};
}

Rectangle LaneLayout::place_of(std::uint32_t task) const {
  const Point entry = entry_of(task);
  return {{entry.x, entry.y - box_height / 2}, {box_width_, box_height}};
}

/// Whether no box stands in the slot of `to`, in the columns between the two tasks.
bool LaneLayout::is_free_before(std::uint32_t from, std::uint32_t to) const {
  const Blocks tasks = lane_with(to).tasks;
  const auto is_in_the_way = [&](const Spot& spot) {
    return spot.slot == spots_[to].slot && spot.column > spots_[from].column &&
           spot.column < spots_[to].column;
  };
  return std::ranges::none_of(std::span{spots_}.subspan(tasks.first, tasks.count), is_in_the_way);
}

/// An arrow that passes columns runs level with its end, or if boxes are in the way, in the strip between two
/// slots.
LaneLayout::Route LaneLayout::route_between(std::uint32_t from, std::uint32_t to) const {
  const Point start{entry_of(from).x + box_width_, entry_of(from).y};
  Route route{{start}, entry_of(to)};
  if (spots_[to].column > spots_[from].column + 1) {
    double strip = route.tip.y;
    if (!is_free_before(from, to)) strip += start.y > strip ? slot_height / 2 : -slot_height / 2;
    route.points.push_back({lefts_[spots_[from].column + 1], strip});
    route.points.push_back({lefts_[spots_[to].column - 1] + box_width_, strip});
  }
  route.points.push_back({route.tip.x - arrow_length, route.tip.y});
  return route;
}

}  // namespace hnbc::inspection
