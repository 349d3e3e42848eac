#include "interpose/shared_objects.hpp"

#include <link.h>

#include <span>

#include "interpose/symbols.hpp"

namespace hnbc::interpose {
namespace {

/// Whether `test` holds for any. It runs under the loader's lock.
template <class Test>
bool any_shared_object(Test test) {
  const auto visit = [](dl_phdr_info* object, std::size_t /*size*/, void* state) -> int {
    return (*static_cast<Test*>(state))(*object);
  };
  return dl_iterate_phdr(visit, &test) != 0;
}

std::string_view file_name(const dl_phdr_info& object) {
  const std::string_view path = object.dlpi_name;
  return path.substr(path.rfind('/') + 1);
}

bool holds(const dl_phdr_info& object, const void* address) {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - object.dlpi_addr;
  return std::ranges::any_of(std::span{object.dlpi_phdr, object.dlpi_phnum}, [&](const auto& segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  });
}

}  // namespace

std::vector<std::string> shared_objects_called(std::string_view prefix) {
  std::vector<std::string> paths;
  any_shared_object([&](const dl_phdr_info& object) {
    if (file_name(object).starts_with(prefix)) paths.emplace_back(object.dlpi_name);
    return false;
  });
  return paths;
}

std::string shared_object_of(const void* address) {
  std::string path;
  any_shared_object(
      [&](const dl_phdr_info& object) { return holds(object, address) && (path = object.dlpi_name, true); });
  return path;
}

bool Callers::is_in_mpi_or_hnbc(const void* address) noexcept {
  const void* const in_mpi = library_function<"PMPI_Init">();
  const void* const in_drop_in = reinterpret_cast<void*>(&is_in_mpi_or_hnbc);
  return any_shared_object([&](const dl_phdr_info& object) {
    // Open MPI's plug-ins begin with "mca_".
    return holds(object, address) &&
           (holds(object, in_mpi) || holds(object, in_drop_in) || file_name(object).starts_with("mca_") ||
            file_name(object).starts_with("libhnbc.so"));
  });
}

}  // namespace hnbc::interpose
