// The clock, the processors and the kernel's scheduler, as the ranks of a job see them.

#include <hwloc.h>

#include <ctime>

#include "fake_mpi.hpp"

namespace hnbc::test {

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

// std::chrono::steady_clock::now(), which GoogleTest calls too.
extern "C" std::int64_t __real__ZNSt6chrono3_V212steady_clock3nowEv();
STAND_IN(std::int64_t, _ZNSt6chrono3_V212steady_clock3nowEv, ()) {
  if (!in_job()) return __real__ZNSt6chrono3_V212steady_clock3nowEv();
  return current_time().time_since_epoch().count();
}

STAND_IN(int, sched_yield, ()) { return give_way(), 0; }

STAND_IN(int, nanosleep, (const timespec*, timespec*)) { return give_way(), 0; }

STAND_IN(int, hwloc_get_cpubind, (hwloc_topology_t, hwloc_cpuset_t processors, int)) {
  const Binding binding = current_job().bindings.empty() ? Binding{} : current_job().bindings[current_rank()];
  return hwloc_bitmap_set_range(processors, binding.first,
                                static_cast<int>(binding.first + binding.count - 1));
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace hnbc::test
