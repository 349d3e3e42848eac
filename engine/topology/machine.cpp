#include "engine/topology/machine.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string>
#include <vector>

#include "hnbc/error.hpp"

namespace hnbc::detail {
namespace {

void check_hwloc(int code, const char* call) {
  if (code != 0) throw Error{Fault::system, std::string{call} + " failed: " + std::strerror(errno)};
}

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap bitmap_of(const Processors& processors) {
  Bitmap bitmap{hwloc_bitmap_alloc(), hwloc_bitmap_free};
  if (!bitmap) throw std::bad_alloc{};
  for (unsigned processor = 0; processor < processors.size(); ++processor) {
    if (processors[processor] && hwloc_bitmap_set(bitmap.get(), processor) != 0) throw std::bad_alloc{};
  }
  return bitmap;
}

/// Every engine's set-up waits for this, and most of what hwloc can find takes a file or more for each core.
void leave_out_the_unused(hwloc_topology_t topology) {
  hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  for (const hwloc_obj_type_t type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE})
    hwloc_topology_set_type_filter(topology, type, HWLOC_TYPE_FILTER_KEEP_ALL);
  // A NUMA node that is only a part of a socket hangs from a group.
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);

  // Ranks in different cgroups must number the caches alike.
  unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
  // The x86 backend would move this thread across all processors to learn what Linux already tells.
  flags |= HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING;
#if HWLOC_API_VERSION >= 0x00020800
  flags |=
      HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS | HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS;
#endif
  hwloc_topology_set_flags(topology, flags);
}

bool is_home(const hwloc_obj& object) {
  return object.type == HWLOC_OBJ_PACKAGE || object.type == HWLOC_OBJ_L3CACHE || object.memory_arity != 0;
}

std::array<std::uint32_t, Placement::levels> homes_around(hwloc_obj_t innermost) {
  std::vector<std::uint32_t> inside_out;
  for (hwloc_obj_t around = innermost; around != nullptr && around->parent != nullptr;
       around = around->parent) {
    if (is_home(*around))
      inside_out.push_back(static_cast<std::uint32_t>(around->depth) << 16 | around->logical_index);
  }
  std::array<std::uint32_t, Placement::levels> homes{};
  std::copy_n(inside_out.rbegin(), std::min(inside_out.size(), homes.size()), homes.begin());
  return homes;
}

/// The first of the `free` processors in the smallest object around `from` that has one which `suits`.
template <class Suits>
hwloc_obj_t nearest_processor(hwloc_topology_t topology, hwloc_obj_t from, hwloc_const_bitmap_t free,
                              Suits suits) {
  for (hwloc_obj_t around = from; around != nullptr; around = around->parent) {
    for (hwloc_obj_t processor = nullptr;
         (processor = hwloc_get_next_obj_inside_cpuset_by_type(topology, around->cpuset, HWLOC_OBJ_PU,
                                                               processor)) != nullptr;) {
      if (hwloc_bitmap_isset(free, processor->os_index) != 0 && suits(processor)) return processor;
    }
  }
  return nullptr;
}

}  // namespace

Machine::Machine(Detail detail) : topology_{nullptr, hwloc_topology_destroy} {
  hwloc_topology_t topology = nullptr;
  check_hwloc(hwloc_topology_init(&topology), "hwloc_topology_init");
  topology_.reset(topology);
  leave_out_the_unused(topology);
  if (detail == Detail::cores)
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
  check_hwloc(hwloc_topology_load(topology), "hwloc_topology_load");
}

const Machine& Machine::shared() {
  static const Machine machine;
  return machine;
}

Processors Machine::binding() const {
  const Bitmap allowed = bitmap_of({});
  check_hwloc(hwloc_get_cpubind(topology_.get(), allowed.get(), HWLOC_CPUBIND_THREAD), "hwloc_get_cpubind");
  Processors processors;
  for (unsigned processor = 0; processor < processors.size(); ++processor)
    processors[processor] = hwloc_bitmap_isset(allowed.get(), processor) != 0;
  return processors;
}

Placement Machine::placement_on(const Processors& processors) const {
  const Bitmap allowed = bitmap_of(processors);
  hwloc_obj_t innermost = hwloc_get_obj_covering_cpuset(topology_.get(), allowed.get());
  Placement placement{processors, homes_around(innermost)};
  for (hwloc_obj_t around = innermost; around != nullptr; around = around->parent) {
    if (hwloc_obj_type_is_dcache(around->type) != 0)
      placement.last_level_cache = static_cast<std::int32_t>(around->logical_index);
  }
  const auto first = static_cast<unsigned>(hwloc_bitmap_first(allowed.get()));
  for (hwloc_obj_t above = hwloc_get_pu_obj_by_os_index(topology_.get(), first); above != nullptr;
       above = above->parent) {
    if (hwloc_obj_type_is_dcache(above->type) != 0) placement.cache_bytes = above->attr->cache.size;
  }
  return placement;
}

ThreadPlace Machine::place_thread(std::span<const Processors> ranks, std::size_t own) const {
  hwloc_topology_t topology = topology_.get();
  const auto has_room = [&](const Processors& rank) {
    const auto sharers =
        std::ranges::count_if(ranks, [&](const Processors& other) { return (rank & other).any(); });
    return rank.count() >= 2 * static_cast<std::size_t>(sharers);
  };
  Processors taken;
  for (const Processors& rank : ranks) taken |= rank;
  const Bitmap free = bitmap_of(taken);
  if (hwloc_bitmap_andnot(free.get(), hwloc_topology_get_allowed_cpuset(topology), free.get()) != 0)
    throw std::bad_alloc{};

  // All ranks work out the choices of those before them.
  for (std::size_t rank = 0; rank <= own; ++rank) {
    hwloc_obj_t home = hwloc_get_obj_covering_cpuset(topology, bitmap_of(ranks[rank]).get());
    if (home == nullptr) continue;
    hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, home);
    if (home->type == HWLOC_OBJ_PACKAGE) package = home;
    const auto is_an_idle_core_nearby = [&](hwloc_obj_t processor) {
      hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, processor);
      return (core == nullptr || hwloc_bitmap_isincluded(core->cpuset, free.get()) != 0) &&
             (package == nullptr || hwloc_bitmap_isincluded(processor->cpuset, package->cpuset) != 0);
    };
    hwloc_obj_t chosen = nearest_processor(topology, home, free.get(), is_an_idle_core_nearby);
    if (chosen == nullptr && !has_room(ranks[rank]))
      chosen = nearest_processor(topology, home, free.get(), [](hwloc_obj_t /*any*/) { return true; });
    if (chosen == nullptr) continue;
    if (rank == own) return {chosen->os_index, true};
    hwloc_bitmap_clr(free.get(), chosen->os_index);
  }
  return {std::nullopt, has_room(ranks[own])};
}

void Machine::bind_thread(unsigned processor) const noexcept {
  hwloc_set_cpubind(topology_.get(), hwloc_get_pu_obj_by_os_index(topology_.get(), processor)->cpuset,
                    HWLOC_CPUBIND_THREAD);
}

bool Machine::keep_near(const Processors& processors, std::span<std::byte> pages) const {
  const Bitmap nodes = bitmap_of({});
  hwloc_cpuset_to_nodeset(topology_.get(), bitmap_of(processors).get(), nodes.get());
  if (hwloc_bitmap_isequal(nodes.get(), hwloc_topology_get_topology_nodeset(topology_.get())) != 0)
    return false;
  // Without HWLOC_MEMBIND_STRICT, Linux takes another node when these are full.
  return hwloc_set_area_membind(topology_.get(), pages.data(), pages.size(), nodes.get(), HWLOC_MEMBIND_BIND,
                                HWLOC_MEMBIND_BYNODESET) == 0;
}

}  // namespace hnbc::detail
