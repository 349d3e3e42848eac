#pragma once

#include <sched.h>

#include <chrono>

namespace hnbc::test {

/// Makes no call to hnbc or MPI for a while, as a rank that computes does. It varies the order of events;
/// no result may depend on how long it takes.
inline void stay_away(std::chrono::microseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) sched_yield();
}

}  // namespace hnbc::test
