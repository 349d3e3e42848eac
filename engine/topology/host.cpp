#include "engine/topology/host.hpp"

#include <hwloc.h>
#include <sys/utsname.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <string>

#include "hnbc/error.hpp"

namespace hnbc::detail {
namespace {

void check_hwloc(int code, const char* call) {
  if (code != 0) throw Error{Fault::system, std::string{call} + " failed: " + std::strerror(errno)};
}

using Machine = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Machine load_machine() {
  hwloc_topology_t topology = nullptr;
  check_hwloc(hwloc_topology_init(&topology), "hwloc_topology_init");
  Machine machine{topology, hwloc_topology_destroy};
  // Ranks in different cgroups must number the caches alike. The x86 backend would move this thread
  // across all processors to learn what Linux already tells.
  hwloc_topology_set_flags(topology,
                           HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  check_hwloc(hwloc_topology_load(topology), "hwloc_topology_load");
  return machine;
}

}  // namespace

HostId this_host() {
  utsname system{};
  uname(&system);
  std::string boot;
  std::ifstream{"/proc/sys/kernel/random/boot_id"} >> boot;
  return static_cast<HostId>(std::hash<std::string>{}(std::string{system.nodename} + ' ' + boot));
}

Placement this_placement() {
  static const Machine machine = load_machine();
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> allowed{hwloc_bitmap_alloc(),
                                                                              hwloc_bitmap_free};
  if (!allowed) throw std::bad_alloc{};
  check_hwloc(hwloc_get_cpubind(machine.get(), allowed.get(), HWLOC_CPUBIND_THREAD), "hwloc_get_cpubind");

  Placement placement;
  for (unsigned processor = 0; processor < placement.processors.size(); ++processor) {
    placement.processors[processor] = hwloc_bitmap_isset(allowed.get(), processor) != 0;
  }
  for (hwloc_obj_t around = hwloc_get_obj_covering_cpuset(machine.get(), allowed.get()); around != nullptr;
       around = around->parent) {
    if (hwloc_obj_type_is_dcache(around->type) != 0)
      placement.last_level_cache = static_cast<std::int32_t>(around->logical_index);
  }
  for (hwloc_obj_t above = hwloc_get_pu_obj_by_os_index(
           machine.get(), static_cast<unsigned>(hwloc_bitmap_first(allowed.get())));
       above != nullptr; above = above->parent) {
    if (hwloc_obj_type_is_dcache(above->type) != 0) placement.cache_bytes = above->attr->cache.size;
  }
  return placement;
}

}  // namespace hnbc::detail
