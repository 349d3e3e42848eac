#include "tools/drop_in.hpp"

#include <stdexcept>

namespace hnbc::tools {

std::filesystem::path find_drop_in() {
  const std::filesystem::path here = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const char* relative : {HNBC_INSTALLED_DROP_IN, HNBC_BUILT_DROP_IN}) {
    if (exists(here / relative)) return (here / relative).lexically_normal();
  }
  throw std::runtime_error{"the drop-in is missing; it belongs at " +
                           (here / HNBC_INSTALLED_DROP_IN).lexically_normal().native()};
}

}  // namespace hnbc::tools
