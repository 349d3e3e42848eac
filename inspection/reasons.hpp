// Why a call gets its algorithm and no other, in lines for a user.

#pragma once

#include "inspection/scenario.hpp"
#include "inspection/words.hpp"

namespace hnbc::inspection {

/// What decided, and what a user may have expected to count.
[[nodiscard]] Words reasons_of(const Scenario& scenario);

/// What the same call gets at other sizes; nothing if the size does not count.
[[nodiscard]] Words sizes_of(const Scenario& scenario);

/// The collective's other algorithms: those that could be forced, and then why the rest could not.
[[nodiscard]] Words others_of(const Scenario& scenario);

}  // namespace hnbc::inspection
