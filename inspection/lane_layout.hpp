// Where everything stands in the picture of all ranks, in points from the top left. Each rank has a lane, in
// which a task stands to the right of all that it waits for.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "inspection/seating.hpp"
#include "schedules/joined_plans.hpp"

namespace hnbc::inspection {

struct Point {
  double x = 0;
  double y = 0;
};

struct Rectangle {
  Point corner;
  Point size;
};

class LaneLayout {
 public:
  static constexpr double margin = 7;

  /// In letters.
  struct Longest {
    std::size_t label;  ///< of a task
    std::size_t name;   ///< of a lane
  };

  /// It stands above the lanes of a node, socket or cache.
  struct Heading {
    std::string words;
    Rectangle place;
  };

  /// An arrow curves from each point to the next, and its head leads from the last one to the tip.
  struct Route {
    std::vector<Point> points;
    Point tip;
  };

  LaneLayout(const JoinedPlans& plans, const Seating& seating, Longest longest);

  [[nodiscard]] double width() const { return width_; }
  /// Where the last lane ends.
  [[nodiscard]] double bottom() const { return frames_.back().bottom; }

  [[nodiscard]] Rectangle frame_of_node(std::uint32_t node) const;
  [[nodiscard]] const std::vector<Heading>& headings() const { return headings_; }
  [[nodiscard]] Rectangle lane_of(Rank rank) const;
  [[nodiscard]] Rectangle place_of(std::uint32_t task) const;
  [[nodiscard]] Route route_between(std::uint32_t from, std::uint32_t to) const;

 private:
  struct Spot {
    std::uint32_t column = 0;
    std::uint32_t slot = 0;
  };
  struct Lane {
    Blocks tasks{};
    std::uint32_t slots = 1;
    double top = 0;

    [[nodiscard]] double height() const;
  };
  struct Frame {
    double top;
    double bottom;  ///< of its last lane
  };

  void choose_columns();
  void choose_slots(Lane& lane);
  void stack_lanes(const Seating& seating);
  void spread_columns(double left);
  [[nodiscard]] const Lane& lane_with(std::uint32_t task) const { return lanes_[index(plans_[task].rank)]; }
  [[nodiscard]] Point entry_of(std::uint32_t task) const;
  [[nodiscard]] bool is_free_before(std::uint32_t from, std::uint32_t to) const;

  const JoinedPlans& plans_;
  const double box_width_;
  std::vector<Lane> lanes_;    ///< by rank
  std::vector<Spot> spots_;    ///< by task
  std::vector<Frame> frames_;  ///< by node
  std::vector<Heading> headings_;
  std::vector<double> lefts_{0};  ///< by column
  double width_ = 0;
};

}  // namespace hnbc::inspection
