#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "schedules/builder.hpp"
#include "schedules/lowering.hpp"
#include "schedules/verifier/verifier.hpp"

namespace hnbc::detail {

constexpr Region in(std::uint32_t first = 0, std::uint32_t count = 1) {
  return {BufferId::input, Side::input, first, count};
}

constexpr Region out(std::uint32_t first = 0, std::uint32_t count = 1) {
  return {BufferId::output, Side::output, first, count};
}

inline const Algorithm& named(Collective collective, std::string_view name) {
  if (const Algorithm* algorithm = find_named(algorithms_of(collective), name)) return *algorithm;
  throw std::invalid_argument{"no such algorithm"};
}

/// The schedule that `write(builder)` builds.
Schedule schedule_by(auto write) {
  Builder builder;
  write(builder);
  return std::move(builder).finish();
}

/// The plans that `write(builder, group)` builds for each of `ranks` ranks.
std::vector<Plan> plans_by(std::uint32_t ranks, Fusion fusion, auto write) {
  std::vector<Plan> plans;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    plans.push_back(lower(schedule_by([&](Builder& b) { write(b, Group{ranks, Rank{rank}}); }), fusion));
  }
  return plans;
}

/// The plans, for vectors that are cut into `pieces` on both sides.
inline std::vector<Plan> split_into(std::uint32_t pieces, std::vector<Plan> plans) {
  for (Plan& plan : plans) plan.split.fill(pieces);
  return plans;
}

}  // namespace hnbc::detail
