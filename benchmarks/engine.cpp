// What the engine costs when it has nothing to do.

#include <benchmark/benchmark.h>

#include "harness.hpp"

namespace hnbc::bench {

void add_engine_races() {
  constexpr int polls = 10'000;
  const auto idle_polls = [] {
    Engine& engine = world_engine();
    for (int poll = 0; poll < polls; ++poll) benchmark::DoNotOptimize(engine.poll());
  };
  add_race(
      "idle", "poll",
      [=] {
        return Job{.contenders = {{"hnbc", idle_polls}}};
      },
      polls);
}

}  // namespace hnbc::bench
