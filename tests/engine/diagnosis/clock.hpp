// This program has a steady clock of its own, which hnbc gets too. So its tests wait for no time to pass.

#pragma once

#include <chrono>

namespace hnbc::test {

/// Puts this process's clock forward.
void let_pass(std::chrono::seconds time);

}  // namespace hnbc::test
