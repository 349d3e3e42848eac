#include "device/loader_watch.hpp"

#include <dlfcn.h>

#include <utility>

namespace hnbc::detail {
namespace {

unsigned long long loads_so_far() {
  unsigned long long loads = 0;
  dl_iterate_phdr([](dl_phdr_info* first, std::size_t /*size*/,
                     void* out) { return *static_cast<unsigned long long*>(out) = first->dlpi_adds, 1; },
                  &loads);
  return loads;
}

link_map no_library{};

}  // namespace

link_map* const LoaderWatch::never_null = &no_library;

bool LoaderWatch::catch_up() noexcept {
  if (loads_so_far() == loads_) return false;
  give_up();
  marker_ = dlopen("libanl.so.1", RTLD_LAZY | RTLD_LOCAL);
  link_map* entry = nullptr;
  if (marker_ != nullptr && dlinfo(marker_, RTLD_DI_LINKMAP, &entry) == 0) link_ = &entry->l_next;
  loads_ = loads_so_far();
  return true;
}

void LoaderWatch::give_up() noexcept {
  link_ = &never_null;
  loads_ = 0;
  if (marker_ != nullptr) dlclose(std::exchange(marker_, nullptr));
}

}  // namespace hnbc::detail
