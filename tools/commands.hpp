// The subcommands. Each gives the exit status, or throws an exception whose message is for the user.

#pragma once

#include <string>
#include <vector>

namespace hnbc::tools {

/// Becomes the program, with the drop-in preloaded.
[[nodiscard]] int run(std::vector<std::string> command);

/// Says what works on this host, and why not.
[[nodiscard]] int doctor();

}  // namespace hnbc::tools
