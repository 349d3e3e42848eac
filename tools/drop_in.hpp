#pragma once

#include <filesystem>

namespace hnbc::tools {

/// The libhnbc_mpi.so that was installed or built with this command. Throws if it is not there.
[[nodiscard]] std::filesystem::path find_drop_in();

}  // namespace hnbc::tools
