#pragma once

#include "schedules/plan.hpp"
#include "schedules/problem.hpp"
#include "schedules/schedule.hpp"

namespace hnbc::detail {

/// The plan that runs `schedule`. With Fusion::off, task i is step i.
Plan lower(const Schedule& schedule, Fusion fusion);

}  // namespace hnbc::detail
